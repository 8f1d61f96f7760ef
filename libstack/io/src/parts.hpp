#pragma once

#include <span>
#include <vector>

#include "lamina/pyramid.hpp"

// Levels and boxes of a series.
namespace lamina::detail {

/// Throws `InvalidArgument` unless the box has a voxel, and lies inside.
void check_box_in(const Box& box, Extent extent);
/// Throws `InvalidArgument` unless the part lies in one of the levels.
void check_part(std::span<const Level> levels, const PyramidPart& part);

/// The levels, stretched so that the first has this spacing.
[[nodiscard]] std::vector<Level> with_spacing(std::vector<Level> levels, const Vec3& spacing_mm);

/// A copy of a box of voxels, in its true place.
[[nodiscard]] Stack copy_of_box(const Stack& stack, const Box& box);

}  // namespace lamina::detail
