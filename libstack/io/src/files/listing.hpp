#pragma once

#include <filesystem>
#include <vector>

#include "discovery.hpp"
#include "files/source.hpp"

namespace lamina::detail {

/// Lists a folder's files in order, without junk such as .DS_Store and without subfolders that `lamina batch` wrote.
/// A Zarr store is listed as one of its metadata files, here and in an archive.
/// Adds the folders that it cannot enter to `found.refused`. Throws `Unsupported` past a limit, and `Cancelled`.
[[nodiscard]] std::vector<FileSource> list_folder(const std::filesystem::path& root, bool with_subfolders, IoJob& job,
                                                  DiscoveryResult& found);

/// Lists a zip archive's files, without such junk. Throws `FileError` or `Unsupported`.
[[nodiscard]] std::vector<FileSource> list_archive(const FileSource& source);

}  // namespace lamina::detail
