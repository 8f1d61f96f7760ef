#pragma once

#include "cuda/device_vector.hpp"
#include "plan/light_plan.hpp"

namespace lamina::detail {

/// The light volume that was last asked for, in GPU memory. For one thread at a time.
class DeviceLight {
 public:
  explicit DeviceLight(const std::shared_ptr<const WorkQueue>& queue) : queue_(queue), depths_(queue), cells_(queue) {}

  /// Makes room for the light volume of a plan, and returns where its cells will be.
  [[nodiscard]] const std::uint32_t* reserve(const CastPlan& plan);
  /// Queues the kernels that bring it up to date for that plan, whose bound cast this is.
  void update(const CastPlan& plan, const ray::Cast& cast);

 private:
  std::shared_ptr<const WorkQueue> queue_;
  LightVolumeState state_;
  DeviceVector<float> depths_;
  DeviceVector<std::uint32_t> cells_;
};

}  // namespace lamina::detail
