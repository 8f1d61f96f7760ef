#pragma once

#include "lamina/camera.hpp"

namespace lamina::detail {

/// The tangent of half the vertical field of view, before any zoom.
[[nodiscard]] double half_view_tangent(const Camera& camera);
/// The longest of the volume's diagonals.
[[nodiscard]] double diagonal_mm(const Placement& placement);

}  // namespace lamina::detail
