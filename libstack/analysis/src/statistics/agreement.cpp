#include "statistics/agreement.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "statistics/nearest_points.hpp"
#include "statistics/shape.hpp"

namespace lamina::detail {
namespace {

// The voxels of `runs` that are in `others` too, after those are moved by `dy` rows and `dz` slices.
Runs intersection(const Runs& runs, const Runs& others, int dy = 0, int dz = 0) {
  Runs common;
  for (auto one = runs.begin(), next = others.begin(); one != runs.end() && next != others.end();) {
    const Run other{next->z + dz, next->y + dy, next->x, next->end_x};
    const Run both{one->z, one->y, std::max(one->x, other.x), std::min(one->end_x, other.end_x)};
    if (one->z == other.z && one->y == other.y && both.length() > 0) common.push_back(both);
    ++(std::tie(one->z, one->y, one->end_x) < std::tie(other.z, other.y, other.end_x) ? one : next);
  }
  return common;
}

// The centres of the voxels that have a face on the outside. A single slice has only its outline.
std::vector<Vec3> boundary_points(const PlacedRuns& label) {
  Runs inner;
  for (const Run& run : label.runs) {
    if (run.length() > 2) inner.push_back({run.z, run.y, run.x + 1, run.end_x - 1});
  }
  for (const int step : {-1, 1}) {
    inner = intersection(inner, label.runs, step, 0);
    if (label.placement.extent().depth > 1) inner = intersection(inner, label.runs, 0, step);
  }
  std::vector<Vec3> points;
  auto hole = inner.begin();
  for (const Run& run : label.runs) {
    for (int x = run.x; x < run.end_x; ++x) {
      if (hole != inner.end() && hole->z == run.z && hole->y == run.y && hole->x == x) x = (hole++)->end_x;
      points.push_back(label.placement.voxel_center_mm({x, run.y, run.z}));
    }
  }
  return points;
}

SurfaceDistances surface_distances(const std::vector<Vec3>& one, const std::vector<Vec3>& other) {
  std::vector<double> all = nearest_distances(one, other);
  std::ranges::copy(nearest_distances(other, one), std::back_inserter(all));
  std::ranges::sort(all);
  // Linear between the two nearest ranks, as NumPy's percentile is.
  const double rank = 0.95 * static_cast<double>(all.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return {std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size()),
          std::lerp(all[below], all[below + 1], rank - std::floor(rank)), all.back()};
}

}  // namespace

Agreement agreement_of(const PlacedRuns& label, const PlacedRuns& reference, const Runs& resampled) {
  // Both are measured on the label's grid, so that Dice cannot exceed 1. What lies outside that grid still counts.
  const double both = volume_of(label.runs, label.placement) + volume_of(resampled, label.placement) +
                      volume_outside(reference.runs, reference.placement, label.placement);
  return {2 * volume_of(intersection(label.runs, resampled), label.placement) / both,
          volume_of(reference.runs, reference.placement),
          surface_distances(boundary_points(label), boundary_points(reference))};
}

}  // namespace lamina::detail
