#pragma once

#include <functional>
#include <span>

#include "alignment/metric.hpp"

namespace lamina::detail::alignment {

/// Step lengths are in millimetres that the samples move.
struct Steps {
  double first_mm = 1;
  /// The search ends when every parameter's step is shorter.
  double last_mm = 0.1;
  int most = 50;
};

struct Optimum {
  Pose pose;
  MetricValue value;
  bool has_converged = false;
};

/// Follows the gradient from `start` to the nearest maximum of the metric. `shared_mm` are points that both images have
/// at the start; the rotations are about their centre. Calls `on_step` with the share of the steps that is done; that
/// may throw.
[[nodiscard]] Optimum maximize(const Metric& metric, const Pose& start, std::span<const Vec3> shared_mm,
                               const Steps& steps, const std::function<void(double share)>& on_step);

}  // namespace lamina::detail::alignment
