#pragma once

#include "lamina/scene.hpp"

namespace lamina::fuzz {

/// A CT of a few voxels around the origin, with values from -1000 to 1000 or so.
[[nodiscard]] const Stack& small_scan();
/// Labels on another grid.
[[nodiscard]] const Stack& small_labels();

/// The scene with few pixels, paths and samples.
[[nodiscard]] Scene made_quick(Scene given);
/// Checks that a scene that was read survives as JSON, and draws it on the CPU.
void exercise(const Scene& given, const Layers& layers = {});

}  // namespace lamina::fuzz
