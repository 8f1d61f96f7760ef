#include "plan/brick_grid.hpp"

#include <algorithm>
#include <cmath>

namespace lamina::detail {
namespace {

// Rays index the two floats of each brick's range in 32 bits, and hold a brick's coordinates in floats.
constexpr double max_bricks = 1 << 30;
constexpr double max_bricks_along_axis = 1 << 22;

// Covers the box from half a unit before `origin` to `high`. The side doubles until there are few enough bricks.
ray::BrickGrid covering_grid(ray::Float3 origin, ray::Float3 high, int side, double max_total) {
  const ray::Float3 span = high - origin;
  const auto along = [&](float length) { return std::floor(std::max(0.0, static_cast<double>(length)) / side) + 1; };
  while ((along(span.x) * along(span.y) * along(span.z) > std::min(max_bricks, max_total) ||
          along(std::max({span.x, span.y, span.z})) > max_bricks_along_axis) &&
         side < 1 << 28)
    side *= 2;
  return {origin,
          {static_cast<int>(along(span.x)), static_cast<int>(along(span.y)), static_cast<int>(along(span.z))},
          side};
}

double voxel_count(const ray::StackLayout& layout) { return 1.0 * layout.size.x * layout.size.y * layout.size.z; }

ray::BrickGrid planes_of_slices(ray::BrickGrid grid, const ray::StackLayout& layout, SliceRange held) {
  const auto plane_of = [&](int z) {
    return ray::clamped_index((layout.slices[z].origin.z - grid.origin.z) / static_cast<float>(grid.side),
                              grid.count.z);
  };
  const int first = held.first == 0 ? 0 : plane_of(held.first);
  const int last = held.end() == layout.size.z ? grid.count.z - 1 : plane_of(held.end() - 1);
  grid.origin.z += static_cast<float>(first * grid.side);
  grid.count.z = last - first + 1;
  return grid;
}

}  // namespace

ray::BrickGrid make_brick_grid(const ray::StackLayout& layout, int side, SliceRange held) {
  // Bricks that begin at a voxel's centre read one voxel less along each axis. The voxel count limits the number
  // of bricks, as slices that are shifted far sideways span a huge grid.
  const ray::Float3 origin =
      layout.is_aligned ? ray::Float3{0, 0, layout.low.z + 0.5F} : layout.low + ray::Float3{0.5F, 0.5F, 0.5F};
  const ray::BrickGrid grid = covering_grid(origin, layout.high, side, 4096 + voxel_count(layout) / 2);
  return planes_of_slices(grid, layout, held);
}

ray::BrickGrid make_cell_grid(const ray::Cast& cast, const ray::StackLayout& main, int side, SliceRange held) {
  if (cast.low == main.low && cast.high == main.high) return make_brick_grid(main, side, held);
  const auto widened = [&](float own_low, float low) {
    const auto size = static_cast<float>(side);
    return own_low + 0.5F - size * std::ceil((own_low - low) / size);
  };
  const ray::Float3 origin{widened(main.low.x, cast.low.x), widened(main.low.y, cast.low.y),
                           widened(main.low.z, cast.low.z)};
  return planes_of_slices(covering_grid(origin, cast.high, side, (1 << 22) + voxel_count(main) / 16), main, held);
}

void match_bricks_to_cells(std::vector<ray::Volume>& volumes, const ray::BrickGrid& cells) {
  for (ray::Volume& volume : volumes) {
    const ray::Bricks& bricks = volume.field.bricks;
    const bool has_same_grid = volume.field.is_on_main_grid && bricks.grid == cells;
    volume.bricks_cover_cell =
        volume.bricks_cover_cell && bricks.ranges != nullptr && (bricks.halo > 0 || has_same_grid);
    volume.bricks_are_cells = volume.bricks_cover_cell && has_same_grid;
  }
}

std::vector<ray::DistancePass> distance_passes(const ray::Cast& cast) {
  using Map = ray::OccupancyMap;
  if (!cast.map.has_dark_cells) return {{Map::occupied, 0}};
  std::vector<ray::DistancePass> passes{{Map::occupied, Map::dark}};
  // One stack alone leaves few cells empty, and those can keep their distance of 1.
  if (cast.volume_count > 1 || cast.main.mask.has_voxels() || !std::isnan(cast.main.field.padding))
    passes.push_back({Map::dark, 0});
  return passes;
}

std::vector<int> stale_planes(const ray::StackLayout& layout, const ray::Bricks& bricks, SliceRange held,
                              const Snapshot& snapshot, Version seen) {
  const bool all = snapshot.layout_version() > seen;
  std::vector<bool> changed(layout.size.z, all);
  if (!all) {
    for (const Region& region : snapshot.changes_since(seen)) changed[region.z] = true;
  }
  std::vector<int> planes;
  for (int plane = 0; plane < bricks.grid.count.z; ++plane) {
    const auto [first, last] = ray::slices_under(bricks, plane, layout, span_of(held));
    const auto end = changed.begin() + std::max(first, last + 1);
    if (all || std::find(changed.begin() + first, end, true) != end) planes.push_back(plane);
  }
  return planes;
}

}  // namespace lamina::detail
