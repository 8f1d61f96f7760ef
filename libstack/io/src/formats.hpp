#pragma once

#include <filesystem>
#include <string_view>

#include "series.hpp"

// The formats that hold a series in one file. Each `is_` function judges the first bytes of a file. Each `open_`
// function takes an absolute path, reads the header, and throws `FileError` or `Unsupported`.
namespace lamina::detail {

/// Looks inside gzip.
[[nodiscard]] bool is_nifti(std::string_view head);
[[nodiscard]] Series open_nifti(const std::filesystem::path& path, std::string_view head);

[[nodiscard]] bool is_nrrd(std::string_view head);
[[nodiscard]] Series open_nrrd(const std::filesystem::path& path);

[[nodiscard]] bool is_metaimage(std::string_view head);
[[nodiscard]] Series open_metaimage(const std::filesystem::path& path);

}  // namespace lamina::detail
