#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "batch/cohort.hpp"

namespace lamina::cli {

/// The outcome of rendering one series, or of a study that could not be opened: one row of results.csv.
struct SeriesResult {
  /// -1 for the whole study, or for a file that could not be listed.
  int series = -1;
  std::string description;
  std::string modality;
  /// Columns, rows and slices.
  std::array<int, 3> size{};
  /// The picture's file in the output folder; empty after an error.
  std::string picture;
  /// The checksum of the picture's file. Empty in Lamina 1.0's records.
  std::string checksum;
  std::string error;
  std::vector<std::string> warnings;
  double load_ms = 0;
  double render_ms = 0;
  /// The rows of statistics.csv, without the study's columns. Unset without labels, and in Lamina 1.0's records.
  std::optional<std::vector<std::string>> statistics;
  /// The files of the labels' meshes, within the gallery's surfaces/.
  std::vector<std::string> surfaces;

  [[nodiscard]] std::string_view status() const {
    return !error.empty() ? "error" : warnings.empty() ? "ok" : "warning";
  }
};

/// The checkpoint of one study, which lets a later run skip it. Each is a JSON file of its own, written atomically
/// after the pictures. So a run may be killed at any moment, and processes share no file.
struct StudyRecord {
  /// A hash of the study's files and of the flags.
  std::string fingerprint;
  std::vector<SeriesResult> results;
  /// A hash of the files of the mask and the overlays. Empty in Lamina 1.0's records.
  std::string layers_fingerprint;
};

/// Returns nothing if the record is missing or unreadable; the study is then rendered again.
[[nodiscard]] std::optional<StudyRecord> read_record(const std::filesystem::path& output, const Study& study);
/// Throws `FileError`.
void write_record(const std::filesystem::path& output, const Study& study, const StudyRecord& record);
/// Gives the study's record and pictures their present names, if they have those of Lamina 1.0.
void rename_old_files(const std::filesystem::path& output, const Study& study);

}  // namespace lamina::cli
