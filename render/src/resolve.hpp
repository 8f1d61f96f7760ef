#pragma once

#include <functional>

#include "lamina/scene.hpp"
#include "value_summary.hpp"

namespace lamina::detail {

/// Checks `scene`, and fills in its camera, its step, and what its mode needs of the transfer function and the window.
/// Calls `summary` only if that depends on the voxels.
[[nodiscard]] Scene resolve(const Scene& scene, const Snapshot& snapshot, const std::function<ValueSummary()>& summary);

}  // namespace lamina::detail
