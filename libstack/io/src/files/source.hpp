#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "files/file_version.hpp"
#include "lamina/error.hpp"

namespace lamina::detail {

class ZipArchive;

/// A file on a disk, in a zip archive, or in memory.
struct FileSource {
  /// Absolute, so that a catalog outlasts a change of the working folder. A file in an archive has the archive's path
  /// followed by its own name, as in /scans/a.zip/ct/1.dcm.
  std::filesystem::path path;
  std::shared_ptr<const ZipArchive> archive;
  std::shared_ptr<const std::string> bytes;
  /// If set, a header may name only files in this folder.
  std::shared_ptr<const std::filesystem::path> allowed_folder;
  /// Copies of a source share this. Read a header while the source's first `InputFile` is open: each later `InputFile`
  /// then throws if that header has changed.
  std::shared_ptr<FileVersion> version = std::make_shared<FileVersion>();

  /// The file that a header names. From inside an archive, nothing outside it can be named. Throws `FileError` for a
  /// header in memory, as one from a server must not name a file on this machine.
  [[nodiscard]] FileSource beside(const std::filesystem::path& name) const {
    if (bytes) throw FileError("keeps its voxels in another file, which did not come with it");
    return {path.parent_path() / name, archive};
  }
  [[nodiscard]] bool is_on_disk() const { return !archive && !bytes; }
  /// Whether a header in this file may name `other`; see `allowed_folder`.
  [[nodiscard]] bool may_name(const FileSource& other) const {
    if (!allowed_folder) return true;
    std::error_code error;
    const std::filesystem::path place = weakly_canonical(other.path, error).lexically_relative(*allowed_folder);
    return !error && !place.empty() && *place.begin() != "..";
  }
};

}  // namespace lamina::detail
