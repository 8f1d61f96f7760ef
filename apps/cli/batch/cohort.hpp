#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "options/input_flags.hpp"

namespace lamina::cli {

/// One scan folder, file or URL of a cohort, which is the set of inputs of `lamina batch`. Each study is opened
/// separately, since anonymised patients often share their UIDs.
struct Study {
  /// The path or URL, as it would be typed for INPUT.
  std::string input;
  /// The name in messages and reports.
  std::string title;
  /// The base name of the study's output files: unique in the cohort, and printable UTF-8.
  std::string stem;
  /// The study's files, if it shares a folder with other studies; otherwise empty.
  std::vector<std::filesystem::path> files;
  /// For a DICOM series in a shared folder: the folder's catalog, and the study's indices in that catalog.
  std::optional<Catalog> catalog;
  std::vector<int> series;
  /// The stem that Lamina 1.0 used, if it differs.
  std::string old_stem;
  /// What "{case}" stands for: the name of its file or folder, without extensions.
  std::string case_name;
  /// Whether the cohort has other studies too.
  bool has_others = false;
};

/// Lists the entries of a folder (except galleries), the lines of a .txt file, or the matches of a DICOMweb search
/// or of a path with "{case}".
/// Every process gets the same order. Throws `FileError` if there is no study.
[[nodiscard]] std::vector<Study> list_studies(const InputChoice& cohort, const std::filesystem::path& output);

/// Whether the name is that of a whole-volume format, such as .nii.gz or .nrrd.
[[nodiscard]] bool has_volume_extension(const std::filesystem::path& path);

/// The study's files and folders, sorted, without those of any gallery in it.
[[nodiscard]] std::vector<std::filesystem::path> paths_of(const Study& study);

/// A hash of the study's file names, sizes and times. It changes when any file is added, removed or written.
[[nodiscard]] std::string fingerprint_of(const Study& study);

}  // namespace lamina::cli
