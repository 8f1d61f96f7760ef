#pragma once

#include <span>
#include <vector>

#include "lamina/camera.hpp"
#include "lamina/snapshot.hpp"

namespace lamina::viewer {

/// Straight pieces of line as x1, y1, x2, y2, in shares of a picture's width and height from its top left.
using Segments = std::vector<double>;

/// For each level, the lines along which the stack's interpolated values have that level, in the plane of a slice. They
/// end at the stack's faces. `camera` must be `fitted`. Throws `Unsupported` for colour voxels.
[[nodiscard]] std::vector<Segments> trace_isolines(const Snapshot& snapshot, const Camera& camera, Size size,
                                                   std::span<const double> levels);

}  // namespace lamina::viewer
