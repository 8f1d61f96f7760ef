#include "statistics/shape.hpp"

#include <algorithm>

namespace lamina::detail {
namespace {

// Calls `visit(z, runs)` with the runs of each slice.
template <class Visit>
void for_each_slice(const Runs& runs, const Visit& visit) {
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end = std::find_if(first, runs.end(), [&](const Run& run) { return run.z != first->z; });
    visit(first->z, std::span(first, end));
    first = end;
  }
}

// The middle of the run that is nearest to the centroid. A longer run counts as nearer, as its middle is deeper inside.
Vec3 inner_point(const Runs& runs, const Placement& placement, const Vec3& centroid_mm) {
  Vec3 best;
  double least = INFINITY;
  for (const Run& run : runs) {
    const Vec3 middle = placement.voxel_center_mm({(run.x + run.end_x - 1) / 2, run.y, run.z});
    const double cost = length(middle - centroid_mm) - 0.25 * run.length() * placement.spacing_mm().x;
    if (cost >= least) continue;
    least = cost;
    best = middle;
  }
  return best;
}

}  // namespace

LabelShape shape_of(const Runs& runs, const Placement& placement) {
  if (runs.empty()) return {};
  const Geometry& grid = placement.geometry();
  const Vec3 column_mm = grid.x_axis * grid.spacing_mm.x;
  const Vec3 row_mm = grid.y_axis * grid.spacing_mm.y;
  const Vec3 slice_mm = grid.z_axis.value() * grid.spacing_mm.z;
  const double far = INFINITY;
  LabelShape shape{.low_mm = {far, far, far}, .high_mm = {-far, -far, -far}};
  Vec3 moment;
  for_each_slice(runs, [&](int z, std::span<const Run> of_slice) {
    const double voxel_mm3 = voxel_volume_mm3(placement, z);
    const Placement::SlicePlace& place = placement.slice(z);
    const Vec3 to_begin = slice_mm * (place.z_begin - place.origin.z);
    const Vec3 to_end = slice_mm * (place.z_end - place.origin.z);
    for (const Run& run : of_slice) {
      const Vec3 middle = grid.slice_positions_mm[z] + column_mm * (0.5 * (run.x + run.end_x - 1)) + row_mm * run.y;
      shape.voxels += run.length();
      shape.volume_mm3 += voxel_mm3 * run.length();
      moment = moment + middle * (voxel_mm3 * run.length());
      for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
        const double half = 0.5 * (std::abs(column_mm.*axis) * run.length() + std::abs(row_mm.*axis));
        shape.low_mm.*axis = std::min(shape.low_mm.*axis, middle.*axis - half + std::min(to_begin.*axis, to_end.*axis));
        shape.high_mm.*axis =
            std::max(shape.high_mm.*axis, middle.*axis + half + std::max(to_begin.*axis, to_end.*axis));
      }
    }
  });
  shape.centroid_mm = moment / shape.volume_mm3;
  shape.inner_point_mm = inner_point(runs, placement, shape.centroid_mm);
  return shape;
}

double volume_of(const Runs& runs, const Placement& placement) {
  double volume = 0;
  for_each_slice(runs, [&](int z, std::span<const Run> of_slice) {
    std::int64_t voxels = 0;
    for (const Run& run : of_slice) voxels += run.length();
    volume += static_cast<double>(voxels) * voxel_volume_mm3(placement, z);
  });
  return volume;
}

double volume_outside(const Runs& runs, const Placement& placement, const Placement& other) {
  Runs outside;
  for (const Run& run : runs) {
    const auto voxel_of = [&](int x) { return other.voxel_at(placement.voxel_center_mm({x, run.y, run.z})); };
    // A regular stack and a single slice are both convex, so they hold the whole run if they hold its ends.
    const std::optional<Index> first = voxel_of(run.x);
    const std::optional<Index> last = voxel_of(run.end_x - 1);
    if (first && last && (other.is_regular() || first->z == last->z)) continue;
    Run missed{run.z};
    for (int x = run.x; x < run.end_x; ++x) missed.end_x += voxel_of(x) ? 0 : 1;
    outside.push_back(missed);
  }
  return volume_of(outside, placement);
}

}  // namespace lamina::detail
