#include "statistics/peak.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/detail/cancellation.hpp"
#include "row_values.hpp"

namespace lamina::detail {
namespace {

// The cube root of 1000 mm³ times 3 / (4 pi).
constexpr double peak_radius_mm = 6.2035;
constexpr int sphere_points_per_radius = 24;

// Counts the points of a fine lattice in each voxel. `z` is the centre's slice.
SphereWeights sphere_weights(const Placement& placement, int z) {
  constexpr int side = 2 * sphere_points_per_radius;
  SphereWeights weights;
  for (int i = 0; i < side * side * side; ++i) {
    const auto coordinate = [](int index) { return (index % side + 0.5) / sphere_points_per_radius - 1; };
    const Vec3 offset{coordinate(i), coordinate(i / side), coordinate(i / side / side)};
    if (dot(offset, offset) > 1) continue;
    const Vec3 point = placement.slice(z).origin + placement.to_grid_direction(offset * peak_radius_mm);
    const auto nearest = [](double place) { return static_cast<int>(std::lround(std::clamp(place, -1e6, 1e6))); };
    // The weights of a regular stack serve for all slices, so they include what is past its ends.
    const std::optional<int> slice = placement.is_regular() ? nearest(point.z) : placement.slice_at(point.z);
    if (!slice) continue;
    const Vec3 in_slice = placement.is_regular() ? point : point - placement.slice(*slice).origin;
    weights[{*slice - z, nearest(in_slice.y)}][nearest(in_slice.x)] += 1;
  }
  return weights;
}

// The spheres about all voxels of one run. They leave out what is outside the scan, or not finite.
class SphereMeans {
 public:
  explicit SphereMeans(const Snapshot& scan) : scan_(scan), row_(scan.extent().width), is_finite_(row_.size()) {}

  [[nodiscard]] double greatest(const Run& run, const SphereWeights& sphere) {
    sums_.assign(run.length(), 0);
    weights_.assign(run.length(), 0);
    for (const auto& [place, columns] : sphere) add_row(run, run.z + place.first, run.y + place.second, columns);
    double found = -INFINITY;
    for (int i = 0; i < run.length(); ++i) {
      if (weights_[i] > 0) found = std::max<double>(found, sums_[i] / weights_[i]);
    }
    return found;
  }

 private:
  void add_row(const Run& run, int z, int y, const std::map<int, float>& columns) {
    const auto [width, height, depth] = scan_.extent();
    const int first = std::max(0, run.x + columns.begin()->first);
    const int end = std::min(width, run.end_x + columns.rbegin()->first);
    if (z < 0 || z >= depth || y < 0 || y >= height || first >= end) return;
    read_row(scan_.slice(z), scan_.voxel_type(), y, first, std::span(row_).subspan(first, end - first));
    for (int x = first; x < end; ++x) {
      is_finite_[x] = std::isfinite(row_[x]) ? 1 : 0;
      row_[x] = std::isfinite(row_[x]) ? row_[x] : 0;
    }
    for (const auto& [column, weight] : columns) {
      const int shift = run.x + column;
      for (int i = std::max(0, -shift), count = std::min(run.length(), width - shift); i < count; ++i) {
        sums_[i] += weight * row_[i + shift];
        weights_[i] += weight * is_finite_[i + shift];
      }
    }
  }

  const Snapshot& scan_;
  std::vector<float> row_;
  std::vector<float> is_finite_;
  std::vector<float> sums_;
  std::vector<float> weights_;
};

}  // namespace

PeakFinder::PeakFinder(const Snapshot& scan)
    : scan_(scan), spheres_(scan.placement().is_regular() ? 1 : scan.extent().depth) {}

const SphereWeights& PeakFinder::sphere_at(int z) {
  const int slice = scan_.placement().is_regular() ? 0 : z;
  CachedSphere& sphere = spheres_[slice];
  std::call_once(sphere.made, [&] { sphere.weights = sphere_weights(scan_.placement(), slice); });
  return sphere.weights;
}

std::optional<double> PeakFinder::find(const Runs& runs, const std::stop_token& stop) {
  SphereMeans means(scan_);
  double peak = -INFINITY;
  for (const Run& run : runs) {
    check_not_stopped(stop);
    peak = std::max(peak, means.greatest(run, sphere_at(run.z)));
  }
  return std::isfinite(peak) ? std::optional(peak) : std::nullopt;
}

}  // namespace lamina::detail
