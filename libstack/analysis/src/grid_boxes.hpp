// Boxes of a stack's voxels, on grids that may be tilted or uneven.
#pragma once

#include <optional>
#include <span>

#include "lamina/placement.hpp"

namespace lamina::detail {

/// The voxels that come within `radius_mm` of the points or of any line between them; it may hold more, or be empty.
[[nodiscard]] Box box_around(const Placement& grid, std::span<const Vec3> points_mm, double radius_mm);

/// The least box that holds both. An empty box adds nothing.
[[nodiscard]] Box enclosing_box(const Box& one, const Box& other);
/// The voxels that are in both.
[[nodiscard]] Box shared_box(const Box& one, const Box& other);
/// The box with `margin` more voxels on each side, as far as `whole` reaches. An empty box stays empty.
[[nodiscard]] Box widened_box(const Box& box, Index margin, Extent whole);

/// The geometry of a box that is not empty. On an uneven grid, its two outer slices at each end may get another
/// thickness than they have in the whole.
[[nodiscard]] Geometry geometry_of_box(const Placement& grid, const Box& box);

/// The index in `whole` of the first voxel of `part`, if `part` is a box of it and covers no other voxel's centre.
[[nodiscard]] std::optional<Index> place_of_box(const Placement& part, const Placement& whole);

}  // namespace lamina::detail
