#pragma once

#include <span>
#include <vector>

#include "lamina/pyramid.hpp"

// Helpers for loading a part of a series: one box of one resolution level.
namespace lamina::detail {

/// Throws `InvalidArgument` unless the box has a voxel, and lies inside.
void check_box_in(const Box& box, Extent extent);
/// Throws `InvalidArgument` unless the part lies in one of the levels.
void check_part(std::span<const Level> levels, const PyramidPart& part);

/// The levels, stretched so that the first has this spacing.
[[nodiscard]] std::vector<Level> with_spacing(std::vector<Level> levels, const Vec3& spacing_mm);

/// A copy of a box of voxels, which keep their positions in the patient.
[[nodiscard]] Stack copy_of_box(const Stack& stack, const Box& box);

}  // namespace lamina::detail
