#include "requests/ellipse_statistics.hpp"

#include <algorithm>
#include <optional>

#include "lamina/detail/voxel_values.hpp"
#include "requests/disc_polygon.hpp"

namespace lamina::viewer {
namespace {

// Running mean and variance by West's weighted form of Welford's algorithm, which stays accurate far from 0.
class RunningStatistics {
 public:
  explicit RunningStatistics(const Snapshot& snapshot) : snapshot_(&snapshot) {}

  void add(Index voxel, double weight = 1) {
    const std::optional<double> value = detail::measured_value(*snapshot_, voxel);
    if (!value) return;
    const double delta = *value - sums_.mean;
    sums_.weight += weight;
    sums_.mean += delta * (weight / sums_.weight);
    squares_ += weight * delta * (*value - sums_.mean);
    sums_.min = std::min(sums_.min, *value);
    sums_.max = std::max(sums_.max, *value);
  }

  [[nodiscard]] EllipseStatistics result() const {
    EllipseStatistics all = sums_;
    all.deviation = all.weight > 0 ? std::sqrt(std::max(0.0, squares_) / all.weight) : 0;
    return all;
  }

 private:
  const Snapshot* snapshot_;
  EllipseStatistics sums_;
  double squares_ = 0;
};

EllipseStatistics over_voxel_centers(const Snapshot& snapshot, const Ellipse& ellipse, int z) {
  const Placement& placement = snapshot.placement();
  const Vec3 center = placement.to_grid(ellipse.center_mm) - placement.slice(z).origin;
  const Vec3 a = placement.to_grid_direction(ellipse.first_mm);
  const Vec3 b = placement.to_grid_direction(ellipse.second_mm);
  const auto bound = [](double position, int count) {
    return static_cast<int>(std::clamp<double>(position, 0, count - 1));
  };
  const Extent extent = snapshot.extent();
  const Vec3 half_extent{std::hypot(a.x, b.x) + 1, std::hypot(a.y, b.y) + 1};
  const double area = a.x * b.y - a.y * b.x;
  RunningStatistics statistics(snapshot);
  for (int y = bound(center.y - half_extent.y, extent.height); y <= bound(center.y + half_extent.y, extent.height);
       ++y) {
    for (int x = bound(center.x - half_extent.x, extent.width); x <= bound(center.x + half_extent.x, extent.width);
         ++x) {
      const double along_a = (x - center.x) * b.y - (y - center.y) * b.x;
      const double along_b = (y - center.y) * a.x - (x - center.x) * a.y;
      if (along_a * along_a + along_b * along_b < area * area) statistics.add({x, y, z});
    }
  }
  return statistics.result();
}

// Cuts the square around the ellipse into the polygons that its plane shares with each voxel.
EllipseStatistics over_area(const Snapshot& snapshot, const Ellipse& ellipse) {
  const Placement& placement = snapshot.placement();
  const Vec3 center = placement.to_grid(ellipse.center_mm);
  const Vec3 a = placement.to_grid_direction(ellipse.first_mm);
  const Vec3 b = placement.to_grid_direction(ellipse.second_mm);
  // Rounding must not tilt a plane that runs along the faces of voxels, nor add voxels that it only touches.
  constexpr double rounding = 1e-9;
  const double min_area = rounding * std::min(1.0, 1 / length(cross(a, b)));
  const auto along = [&](double Vec3::*axis, double origin) {
    const auto cleaned = [&](double part) { return std::abs(part) < rounding ? 0 : part; };
    return DiscCoordinate{center.*axis - origin, cleaned(a.*axis), cleaned(b.*axis)};
  };
  const auto for_each_voxel = [](const DiscPolygon& polygon, const DiscCoordinate& position, int count,
                                 const auto& visit) {
    const auto [low, high] = polygon.range_of(position);
    const int last = static_cast<int>(std::clamp(std::floor(high + 0.5), -1.0, count - 1.0));
    for (int i = static_cast<int>(std::clamp<double>(std::floor(low + 0.5), 0, count)); i <= last; ++i)
      visit(i, polygon.within(position, i - 0.5, i + 0.5));
  };
  RunningStatistics statistics(snapshot);
  const Extent extent = snapshot.extent();
  const DiscPolygon square = DiscPolygon::around_disc();
  for (int z = 0; z < extent.depth; ++z) {
    const Placement::SlicePlace& place = placement.slice(z);
    const DiscPolygon in_slice = square.within(along(&Vec3::z, 0), place.z_begin, place.z_end);
    for_each_voxel(in_slice, along(&Vec3::y, place.origin.y), extent.height, [&](int y, const DiscPolygon& in_row) {
      for_each_voxel(in_row, along(&Vec3::x, place.origin.x), extent.width, [&](int x, const DiscPolygon& in_voxel) {
        if (const double area = in_voxel.area_in_disc(); area > min_area) statistics.add({x, y, z}, area);
      });
    });
  }
  return statistics.result();
}

// The slice in whose plane the ellipse lies, if any.
std::optional<int> slice_of(const Placement& placement, const Ellipse& ellipse) {
  const Vec3 normal = cross(placement.geometry().x_axis, placement.geometry().y_axis);
  if (!(length(cross(normalized(normal), normalized(cross(ellipse.first_mm, ellipse.second_mm)))) < 1e-5))
    return std::nullopt;
  return placement.slice_at(placement.to_grid(ellipse.center_mm).z);
}

}  // namespace

EllipseStatistics statistics_in(const Snapshot& snapshot, const Ellipse& ellipse) {
  const Vec3& a = ellipse.first_mm;
  const Vec3& b = ellipse.second_mm;
  const bool has_area = length(cross(a, b)) > 1e-9 * (dot(a, a) + dot(b, b));
  if (!has_area) return {};
  const std::optional<int> z = slice_of(snapshot.placement(), ellipse);
  const EllipseStatistics exact = z ? over_voxel_centers(snapshot, ellipse, *z) : EllipseStatistics{};
  // A small ellipse may contain no voxel centre.
  return exact.weight > 0 ? exact : over_area(snapshot, ellipse);
}

}  // namespace lamina::viewer
