#pragma once

#include <span>
#include <vector>

#include "sources.hpp"

namespace lamina::detail {

/// The copies that carry `sources`. Neighbours that follow each other in one pinned range become one copy.
[[nodiscard]] std::vector<ArrayCopy> batch_copies(std::span<const Source> sources, VoxelType type);

}  // namespace lamina::detail
