#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "lamina/stack.hpp"

namespace lamina {

inline constexpr std::size_t max_lasso_points = 4096;

/// A loop drawn on a picture, which cuts through the whole depth of the volume.
struct Lasso {
  /// From 3 to `max_lasso_points` corners, each anywhere on its ray. The loop closes itself and may cross itself.
  std::vector<Vec3> outline_mm;
  /// The direction in which the camera looked.
  Vec3 direction{0, 1, 0};
  /// The camera's position; unset if its rays were parallel. What is behind the camera counts as outside the loop.
  std::optional<Vec3> eye_mm;
  /// Cuts away what is outside the loop instead.
  bool keep_inside = false;
};

/// A mask for `Layers::mask` that hides what the lasso cuts away, and what the mask `earlier` hides. The result has
/// `uint8` voxels of 1 or 0 on the stack's grid. For a stack of over 2^27 voxels, or one that is wider than a slice can
/// be, the mask's voxels are larger. The loop is followed to a 2048th of its size.
///
/// Safe to call from any thread; `threads` is the most to use, or 0 for `usable_cores()`. Throws `InvalidArgument` for
/// a lasso that is not valid or a mask of another type.
[[nodiscard]] Stack lasso_mask(const Stack& stack, const Lasso& lasso, const std::optional<Stack>& earlier = {},
                               int threads = 0);

}  // namespace lamina
