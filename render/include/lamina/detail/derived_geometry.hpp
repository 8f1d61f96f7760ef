// Geometries that follow from another. The renderer and alignment share them, so that both put a voxel in one place.
#pragma once

#include <optional>

#include "lamina/placement.hpp"
#include "lamina/rigid_transform.hpp"

namespace lamina::detail {

[[nodiscard]] inline Geometry moved_by(Geometry geometry, const std::optional<RigidTransform>& transform) {
  if (!transform) return geometry;
  geometry.origin_mm = transform->apply(geometry.origin_mm);
  for (Vec3* axis : {&geometry.x_axis, &geometry.y_axis}) *axis = transform->rotate(*axis);
  if (geometry.z_axis) geometry.z_axis = transform->rotate(*geometry.z_axis);
  for (Vec3& position : geometry.slice_positions_mm) position = transform->apply(position);
  return geometry;
}

/// The geometry after each block of `columns` x `rows` voxels of a slice has become one voxel.
[[nodiscard]] inline Geometry binned_by(Geometry geometry, int columns, int rows) {
  const Vec3 shift_mm = geometry.x_axis * (geometry.spacing_mm.x * (columns - 1) / 2) +
                        geometry.y_axis * (geometry.spacing_mm.y * (rows - 1) / 2);
  geometry.spacing_mm.x *= columns;
  geometry.spacing_mm.y *= rows;
  return moved_by(geometry, RigidTransform{.translation_mm = shift_mm});
}

}  // namespace lamina::detail
