#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lamina/detail/file_hasher.hpp"
#include "lamina/io.hpp"

// Finds RT structure sets. They have no voxels, so a `Catalog` skips them, but the viewer lists them as series.
namespace lamina::detail {

/// Those among a catalog's skipped files, as absolute paths. It does not look into zip archives.
[[nodiscard]] std::vector<std::filesystem::path> structure_sets_in(const Catalog& catalog);

/// The file itself, or those in a folder and its subfolders, in order. For a path that has no image to make a catalog.
[[nodiscard]] std::vector<std::filesystem::path> structure_sets_at(const std::filesystem::path& path);

/// Describes a structure set as a series of no size.
[[nodiscard]] SeriesInfo structure_set_info(const std::filesystem::path& file);
[[nodiscard]] std::string structure_set_id(const std::filesystem::path& file, FileHasher& hasher);

}  // namespace lamina::detail
