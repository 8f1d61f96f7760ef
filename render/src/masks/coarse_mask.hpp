#pragma once

#include <string>

#include "lamina/detail/derived_geometry.hpp"
#include "lamina/stack.hpp"

namespace lamina::detail {

/// An all-zero mask that covers a stack, with one voxel for every `columns` x `rows` voxels of that stack.
inline Stack allocate_coarse_mask(const Placement& placement, const std::string& frame_of_reference, int columns,
                                  int rows) {
  const auto [width, height, depth] = placement.extent();
  return Stack::allocate(VoxelType::uint8, {(width + columns - 1) / columns, (height + rows - 1) / rows, depth},
                         binned_by(placement.geometry(), columns, rows), {.frame_of_reference = frame_of_reference});
}

}  // namespace lamina::detail
