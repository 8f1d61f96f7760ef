#include "cuda/device_light.hpp"

#include <utility>

#include "cuda/light_kernels.hpp"

namespace lamina::detail {

const std::uint32_t* DeviceLight::reserve(const CastPlan& plan) {
  const ray::LightGrid& grid = plan.illumination.value().grid;
  if (state_.needs_depths(plan)) state_ = {};
  depths_.reserve(ray::LightPass(grid.count).starts[ray::LightPass::levels]);
  cells_.reserve(grid.total());
  return cells_.data();
}

void DeviceLight::update(const CastPlan& plan, const ray::Cast& cast) {
  // It stays empty if anything throws.
  LightVolumeState state = std::exchange(state_, {});
  const ray::Int3 count = plan.illumination.value().grid.count;
  if (state.needs_depths(plan))
    launch_on_planes(*queue_, OpticalDepthKernel{{{{}, count}}, cast, depths_.data()}, count.z);
  for (ray::LightPass& pass : state.take_passes(plan)) {
    pass.depths = depths_.data();
    pass.cells = cells_.data();
    launch_on_planes(*queue_, LightKernel{{{{}, pass.counts[pass.level]}}, pass}, pass.counts[pass.level].z);
  }
  state_ = std::move(state);
}

}  // namespace lamina::detail
