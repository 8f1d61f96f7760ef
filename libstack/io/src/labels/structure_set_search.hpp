#pragma once

#include <filesystem>
#include <optional>

#include "files/source.hpp"

namespace lamina::detail {

/// The file for which `is_structure_set(path)` is true.
[[nodiscard]] std::optional<FileSource> only_structure_set_at(const std::filesystem::path& path);

}  // namespace lamina::detail
