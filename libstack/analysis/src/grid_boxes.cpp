#include "grid_boxes.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/detail/slice_search.hpp"

namespace lamina::detail {
namespace {

Index end_of_box(const Box& box) {
  return {box.first.x + box.extent.width, box.first.y + box.extent.height, box.first.z + box.extent.depth};
}

Box box_between(Index first, Index end) {
  if (end.x <= first.x || end.y <= first.y || end.z <= first.z) return {};
  return {first, {end.x - first.x, end.y - first.y, end.z - first.z}};
}

// `voxel_count` may overflow on a pyramid's level.
bool is_empty_box(const Box& box) { return box.extent.depth == 0; }

template <class Point>
Point lower_corner(const Point& a, const Point& b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}

template <class Point>
Point upper_corner(const Point& a, const Point& b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

}  // namespace

Box box_around(const Placement& grid, std::span<const Vec3> points_mm, double radius_mm) {
  const Extent extent = grid.extent();
  if (points_mm.empty() || extent.depth == 0) return {};
  const Vec3 x = grid.to_grid_direction({radius_mm, 0, 0});
  const Vec3 y = grid.to_grid_direction({0, radius_mm, 0});
  const Vec3 z = grid.to_grid_direction({0, 0, radius_mm});
  // A little more, so that rounding loses no voxel.
  const Vec3 reach =
      Vec3{length({x.x, y.x, z.x}), length({x.y, y.y, z.y}), length({x.z, y.z, z.z})} + Vec3{1e-3, 1e-3, 1e-3};
  Vec3 low{INFINITY, INFINITY, INFINITY};
  Vec3 high = -low;
  for (const Vec3& point_mm : points_mm) {
    const Vec3 point = grid.to_grid(point_mm);
    low = lower_corner(low, point - reach);
    high = upper_corner(high, point + reach);
  }
  const auto voxel = [](double coordinate, int count) {
    return static_cast<int>(std::clamp(std::floor(coordinate + 0.5), 0.0, static_cast<double>(count)));
  };
  Box box;
  for (int slice = find_slice(&grid.slice(0), extent.depth, low.z); slice < extent.depth; ++slice) {
    const Placement::SlicePlace& place = grid.slice(slice);
    if (place.z_begin > high.z || place.z_end < low.z) break;
    const Vec3 first = low - place.origin;
    const Vec3 last = high - place.origin;
    box =
        enclosing_box(box, box_between({voxel(first.x, extent.width), voxel(first.y, extent.height), slice},
                                       {voxel(last.x + 1, extent.width), voxel(last.y + 1, extent.height), slice + 1}));
  }
  return box;
}

Box enclosing_box(const Box& one, const Box& other) {
  if (is_empty_box(one)) return other;
  if (is_empty_box(other)) return one;
  return box_between(lower_corner(one.first, other.first), upper_corner(end_of_box(one), end_of_box(other)));
}

Box shared_box(const Box& one, const Box& other) {
  return box_between(upper_corner(one.first, other.first), lower_corner(end_of_box(one), end_of_box(other)));
}

Box widened_box(const Box& box, Index margin, Extent whole) {
  if (is_empty_box(box)) return box;
  const Index end = end_of_box(box);
  return shared_box({{}, whole}, box_between({box.first.x - margin.x, box.first.y - margin.y, box.first.z - margin.z},
                                             {end.x + margin.x, end.y + margin.y, end.z + margin.z}));
}

Geometry geometry_of_box(const Placement& grid, const Box& box) {
  Geometry geometry = grid.geometry();
  geometry.slice_positions_mm.clear();
  // From the grid, and not from the file's rounded positions, so that a box of a regular stack is regular too.
  const Vec3 corner{static_cast<double>(box.first.x), static_cast<double>(box.first.y), 0};
  for (int z = box.first.z; z < end_of_box(box).z; ++z)
    geometry.slice_positions_mm.push_back(grid.to_patient(grid.slice(z).origin + corner));
  geometry.origin_mm = geometry.slice_positions_mm.front();
  return geometry;
}

std::optional<Index> place_of_box(const Placement& part, const Placement& whole) {
  // `Placement` moves a regular stack's slices by up to 0.02 voxels.
  constexpr double tolerance_voxels = 0.05;
  const auto [width, height, depth] = part.extent();
  const std::optional<Index> first = depth > 0 ? whole.voxel_at(part.voxel_center_mm({})) : std::nullopt;
  if (!first) return std::nullopt;
  const Box box{*first, part.extent()};
  if (shared_box(box, {{}, whole.extent()}) != box) return std::nullopt;
  const auto centre_mm = [&](Index voxel) {
    return whole.voxel_center_mm({first->x + voxel.x, first->y + voxel.y, first->z + voxel.z});
  };
  for (int z = 0; z < depth; ++z) {
    for (const Index voxel : {Index{0, 0, z}, Index{width, 0, z}, Index{0, height, z}}) {
      const Vec3 point_mm = centre_mm(voxel);
      if (length(whole.to_grid_direction(point_mm - part.voxel_center_mm(voxel))) > tolerance_voxels ||
          part.slice_at(part.to_grid(point_mm).z) != z)
        return std::nullopt;
    }
  }
  for (const int z : {-1, depth}) {
    const bool exists = first->z + z >= 0 && first->z + z < whole.extent().depth;
    if (exists && part.slice_at(part.to_grid(centre_mm({0, 0, z})).z)) return std::nullopt;
  }
  return first;
}

}  // namespace lamina::detail
