#pragma once

#include <optional>
#include <vector>

#include "lamina/scene.hpp"

// The cameras of a movie. Both calls throw `InvalidArgument` for a count below 1, and as `fitted` does.
namespace lamina {

/// One whole turn about `axis`, all from the one distance at which the volume fits in every frame.
[[nodiscard]] std::vector<Camera> turntable(const Scene& scene, const Placement& placement, const Vec3& axis,
                                            int count);

/// Slices through the whole volume or its crop box, away from the eye. Without a count, one for each layer of voxels.
[[nodiscard]] std::vector<Camera> sweep(const Scene& scene, const Placement& placement, std::optional<int> count);

}  // namespace lamina
