#include "cuda/device_bricks.hpp"

#include <utility>

#include "cuda/brick_kernels.hpp"

namespace lamina::detail {

void DeviceBricks::update(const FieldPlan& plan, SliceRange held, ray::Field& field) {
  const Snapshot& snapshot = plan.input->snapshot;
  const ray::BrickGrid grid = make_brick_grid(plan.tables->layout, smallest_brick_side, held);
  if (std::exchange(held_, held) != held) version_ = 0;
  field.bricks.grid = grid;
  if (version_ < snapshot.version()) {
    ranges_.reserve(grid.total());
    const std::vector<int> planes = stale_planes(plan.tables->layout, field.bricks, held, snapshot, version_);
    // One launch for each run of planes; a short break in a run costs less than another launch.
    constexpr int longest_break = 4;
    for (std::size_t first = 0, last = 0; first < planes.size(); first = ++last) {
      while (last + 1 < planes.size() && planes[last + 1] - planes[last] <= longest_break) ++last;
      launch_on_planes(*queue_, RangeKernel{{grid, planes[first]}, field, span_of(held), ranges_.data()},
                       planes[last] - planes[first] + 1);
    }
    version_ = snapshot.version();
  }
  field.bricks.ranges = ranges_.data();
}

void DeviceOccupancy::update(OccupancyKey key, ray::Cast& cast) {
  const ray::BrickGrid& grid = cast.map.grid;
  if (key_ != key) {
    key_.reset();
    reserve(grid.total());
    std::uint8_t* cells = bytes_.data();
    launch_on_planes(*queue_, ClassifyKernel{{grid}, cast, cells}, grid.count.z);
    for (const ray::DistancePass pass : distance_passes(cast)) {
      std::uint8_t* from = cells + grid.total();
      std::uint8_t* to = from + grid.total();
      launch_on_planes(*queue_, DistancePassKernel{{grid}, pass, true, cells, from}, grid.count.z);
      for (const ray::Int3 axis : {ray::Int3{1, 0, 0}, ray::Int3{0, 1, 0}, ray::Int3{0, 0, 1}}) {
        launch_on_planes(*queue_, DistanceKernel{{grid}, axis, from, to}, grid.count.z);
        std::swap(from, to);
      }
      launch_on_planes(*queue_, DistancePassKernel{{grid}, pass, false, cells, from}, grid.count.z);
    }
    key_ = std::move(key);
  }
  cast.map.cells = bytes_.data();
}

}  // namespace lamina::detail
