#pragma once

#include "lamina/stack.hpp"

namespace lamina::detail {

/// Shrinks a stack by `factor`, which is 1 or 2 along each axis. Each new voxel is the mean of those that it replaces,
/// or in a label map the commonest of them. The stack must not have colour voxels. The result has no geometry.
[[nodiscard]] Stack downsampled(const Stack& stack, Index factor, bool is_label_map, int threads);

}  // namespace lamina::detail
