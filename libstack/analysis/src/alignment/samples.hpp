#pragma once

#include <cstddef>
#include <vector>

#include "alignment/level_image.hpp"

namespace lamina::detail::alignment {

/// `count` random points in usable voxels, in the order of the voxels, and then the darkest and the brightest voxel.
/// One seed always gives the same points.
[[nodiscard]] std::vector<Vec3> draw_samples(const LevelImage& image, std::size_t count, unsigned seed);

/// A voxel's mass is its difference from the background, which is the median of the image's outer voxels.
[[nodiscard]] Vec3 center_of_mass_mm(const LevelImage& image);

}  // namespace lamina::detail::alignment
