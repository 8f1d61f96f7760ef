#pragma once

#include "lamina/stack.hpp"

namespace lamina::detail {

/// Makes one voxel of each box of `factor` voxels, which is 1 or 2 along each axis: their mean, or of labels the
/// commonest. A box at an odd edge has fewer. The result has no geometry, and the stack no colour voxels.
[[nodiscard]] Stack downsampled(const Stack& stack, Index factor, bool is_label_map, int threads);

}  // namespace lamina::detail
