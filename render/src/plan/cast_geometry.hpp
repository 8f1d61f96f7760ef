#pragma once

#include <array>

#include "lamina/scene.hpp"
#include "ray/cast.hpp"

// Converts a resolved scene's camera and cuts to the main stack's grid. `placement` is the main stack's.
namespace lamina::detail {

/// `center_mm` is the middle of the volumes.
[[nodiscard]] ray::RaySource camera_source(const Scene& scene, const Placement& placement, const Vec3& center_mm);
[[nodiscard]] ray::RaySource xray_source(const Scene& scene, const XrayPose& pose, const Placement& placement,
                                         const Vec3& center_mm);
[[nodiscard]] ray::Cuts make_cuts(const Scene& scene, const Placement& placement);

/// Takes the grid of `from` to that of `to`. Unset if they are one grid.
[[nodiscard]] std::optional<ray::Affine> map_between(const Placement& from, const Placement& to);

/// The most units of a grid that a length of 1 mm can cross, along each axis.
[[nodiscard]] Vec3 units_per_mm(const Placement& placement);

[[nodiscard]] std::array<Vec3, 8> box_corners(const Vec3& low, const Vec3& high);

}  // namespace lamina::detail
