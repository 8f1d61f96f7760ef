#pragma once

#include <mutex>

#include "plan/light_plan.hpp"

namespace lamina::detail {

/// The light volume that was last asked for, in host memory. Safe to use from any thread.
class HostLight {
 public:
  using Cells = std::shared_ptr<const std::vector<std::uint32_t>>;

  /// Brings the light volume up to date. `cast` is that of the plan's `HostVolumes`. Later calls do not change the
  /// result.
  [[nodiscard]] Cells update(const CastPlan& plan, const ray::Cast& cast, int threads);

 private:
  std::mutex mutex_;
  LightVolumeState state_;
  std::vector<float> depths_;
  Cells cells_;
};

}  // namespace lamina::detail
