#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lamina/renderer.hpp"
#include "render/render_bench.hpp"

namespace lamina::bench {

/// For "cinematic", "cinematic-mask" or "cinematic-labels": finds how many samples come close enough to the converged
/// picture, and times a frame of that many. It does so for a still, for one without the denoiser, and for an orbit.
[[nodiscard]] nlohmann::ordered_json measure_cinematic(const std::string& name, const Stack& stack,
                                                       const Renderer& renderer, const RenderSettings& settings);

}  // namespace lamina::bench
