#pragma once

#include "lamina/stack.hpp"

namespace lamina::detail {

/// The label map with three or five slices for each of its own, so that it has no terraces in 3D. The middle one is the
/// slice itself. In the others, each voxel has the label of one of the two slices that it lies between, by which of
/// their outlines is nearer: shape-based interpolation.
///
/// Returns `map` itself if its slices are thin against its pixels or against `pixel_mm`, the picture's, and if the
/// result would be very large.
[[nodiscard]] Stack with_interpolated_slices(const Stack& map, double pixel_mm);

}  // namespace lamina::detail
