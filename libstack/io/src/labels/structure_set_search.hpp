#pragma once

#include <filesystem>
#include <optional>

#include "files/source.hpp"

namespace lamina::detail {

/// The RT structure set at `path`, which may be the only file of a zip archive there. Unset for anything else.
[[nodiscard]] std::optional<FileSource> only_structure_set_at(const std::filesystem::path& path);

}  // namespace lamina::detail
