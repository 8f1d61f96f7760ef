#pragma once

#include <optional>
#include <stop_token>

#include "lamina/scene.hpp"

namespace lamina::viewer {

/// The one point that a pixel shows, or nothing for the background. In a projection or a slab, that is the hot spot of
/// the fused volume that shows most there, if any does. Otherwise it is the point that `pick` gives. Throws as `pick`
/// does.
[[nodiscard]] std::optional<Vec3> shown_point(const Stack& stack, const Scene& scene, const Layers& layers, int x,
                                              int y, const std::stop_token& stop);

}  // namespace lamina::viewer
