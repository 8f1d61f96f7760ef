// Resilient propagation (iRprop-; Igel and Huesken, 2000). Each parameter has a step of its own, and only the signs of
// the gradient count. So it follows a long valley, such as a limb's axis, in which one step for all would stall.
#include "alignment/optimizer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace lamina::detail::alignment {

Optimum maximize(const Metric& metric, const Pose& start, std::span<const Vec3> shared_mm, const Steps& steps,
                 const std::function<void(double share)>& on_step) {
  if (shared_mm.empty()) return {start};
  const auto count = static_cast<double>(shared_mm.size());
  Vec3 center_mm;
  for (const Vec3& point : shared_mm) center_mm = center_mm + point / count;
  Vec3 variance;
  for (const Vec3& point : shared_mm) {
    const auto [x, y, z] = point - center_mm;
    variance = variance + Vec3{x * x, y * y, z * z} / count;
  }
  // A versor is half the angle.
  const auto versor_per_mm = [&](double squared_radius) {
    return 0.5 / std::max(std::sqrt(squared_radius), 4 * steps.first_mm);
  };
  const std::array<double, 6> per_mm{versor_per_mm(variance.y + variance.z),
                                     versor_per_mm(variance.x + variance.z),
                                     versor_per_mm(variance.x + variance.y),
                                     1,
                                     1,
                                     1};

  Optimum optimum{start.about(center_mm)};
  Pose next = optimum.pose;
  std::array<double, 6> step_mm{};
  step_mm.fill(steps.first_mm);
  std::array<double, 6> previous{};
  for (int done = 0; done < steps.most && !optimum.has_converged; ++done) {
    on_step(static_cast<double>(done) / steps.most);
    MetricValue value = metric(next, true);
    if (value.samples == 0) break;
    optimum = {next, value};
    std::array<double, 6> change{};
    for (std::size_t i = 0; i < change.size(); ++i) {
      double& slope = value.gradient[i];
      if (slope * previous[i] > 0) step_mm[i] = std::min(1.3 * step_mm[i], 2 * steps.first_mm);
      if (slope * previous[i] < 0 || slope == 0) {
        step_mm[i] = std::max(0.5 * step_mm[i], 0.5 * steps.last_mm);
        slope = 0;
      } else {
        change[i] = std::copysign(step_mm[i] * per_mm[i], slope);
      }
    }
    previous = value.gradient;
    next.versor = next.versor + Vec3{change[0], change[1], change[2]};
    next.translation_mm = next.translation_mm + Vec3{change[3], change[4], change[5]};
    // A versor cannot pass half a turn.
    if (length(next.versor) > 0.95) break;
    optimum.has_converged = std::ranges::max(step_mm) < steps.last_mm;
  }
  return optimum;
}

}  // namespace lamina::detail::alignment
