#include "cpu/host_light.hpp"

#include <utility>

#include "cpu/host_voxels.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

template <class Visit>
void for_each_light_cell(ray::Int3 count, int threads, const Visit& visit) {
  const auto visit_plane = [&](std::size_t z) {
    for (int y = 0; y < count.y; ++y) {
      for (int x = 0; x < count.x; ++x) visit(ray::Int3{x, y, static_cast<int>(z)});
    }
  };
  parallel_for(count.z, visit_plane, threads);
}

}  // namespace

HostLight::Cells HostLight::update(const CastPlan& plan, const ray::Cast& cast, int threads) {
  const std::lock_guard lock(mutex_);
  // If anything throws, `state_` stays empty, and the next frame rebuilds all.
  LightVolumeState state = std::exchange(state_, {});
  const ray::LightGrid& grid = plan.illumination.value().grid;
  if (state.needs_depths(plan)) {
    cells_ = std::make_shared<const std::vector<std::uint32_t>>(grid.total());
    depths_.resize(ray::LightPass(grid.count).starts[ray::LightPass::levels]);
    for_each_light_cell(grid.count, threads, [&](ray::Int3 cell) {
      depths_[(cell.z * grid.count.y + cell.y) * grid.count.x + cell.x] =
          ray::optical_depth<HostReader>(cast, grid, cell);
    });
  }
  if (std::vector<ray::LightPass> passes = state.take_passes(plan); !passes.empty()) {
    std::vector<std::uint32_t> cells = *cells_;
    for (ray::LightPass& pass : passes) {
      pass.depths = depths_.data();
      pass.cells = cells.data();
      for_each_light_cell(pass.counts[pass.level], threads, [&](ray::Int3 cell) { pass.run(cell); });
    }
    cells_ = std::make_shared<const std::vector<std::uint32_t>>(std::move(cells));
  }
  state_ = std::move(state);
  return cells_;
}

}  // namespace lamina::detail
