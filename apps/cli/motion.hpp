#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lamina/scene.hpp"

namespace lamina::cli {

/// What changes from one frame of a movie to the next.
enum class Motion : std::uint8_t { turntable, sweep, time };

/// Throws `InvalidArgument`, listing the names.
[[nodiscard]] Motion parse_motion(std::string_view name);

/// One whole turn about `axis`, all from the one distance at which the volume fits in every frame.
[[nodiscard]] std::vector<Camera> turntable(const Scene& scene, const Placement& placement, const Vec3& axis,
                                            int count);

/// Slices through the whole volume or its crop box, away from the eye. Without a count, one for each layer of voxels.
[[nodiscard]] std::vector<Camera> sweep(const Scene& scene, const Placement& placement, std::optional<int> count);

}  // namespace lamina::cli
