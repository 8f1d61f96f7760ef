#pragma once

#include <filesystem>
#include <string>

#include "lamina/detail/file_hasher.hpp"
#include "lamina/io.hpp"

// RT structure sets have no voxels, so a `Catalog` skips them, but the viewer lists them as series.
namespace lamina::detail {

/// Describes a structure set as a series of no size.
[[nodiscard]] SeriesInfo structure_set_info(const std::filesystem::path& file);
[[nodiscard]] std::string structure_set_id(const std::filesystem::path& file, FileHasher& hasher);

}  // namespace lamina::detail
