#pragma once

#include <string>
#include <vector>

#include "alignment/level_image.hpp"
#include "lamina/alignment.hpp"

namespace lamina::detail::alignment {

/// The sides of the volume, along its rows, its columns and the slices' normal.
[[nodiscard]] Vec3 sides_mm(const Placement& placement);

/// The stack, moved by `transform`, with voxels of about each of the sizes, which must fall. No level is finer than the
/// stack. Padding and NaN are left out. Throws `InvalidArgument`, with the stack's `name`, if it shows nothing.
[[nodiscard]] std::vector<LevelImage> make_levels(const Stack& stack, const std::string& name,
                                                  const RigidTransform& transform,
                                                  const std::vector<double>& voxel_sizes_mm,
                                                  const AlignOptions& options);

}  // namespace lamina::detail::alignment
