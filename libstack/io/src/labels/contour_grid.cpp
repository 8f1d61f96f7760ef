#include "labels/contour_grid.hpp"

#include <algorithm>
#include <set>

#include "read_errors.hpp"

namespace lamina::detail {
namespace {

// Pixels that are coarser, such as a PET's, would lose the contours' shape.
constexpr double coarsest_contour_pixel_mm = 1.5;
constexpr double own_contour_pixel_mm = 1;
// Files round their coordinates, some to a tenth of a millimetre.
constexpr double plane_tolerance_slices = 0.2;
constexpr double plane_tolerance_mm = 0.15;
constexpr double max_contour_grid_side = 8192;
constexpr double max_contour_grid_voxels = 0x1p31;

struct Interval {
  double low = INFINITY;
  double high = -low;

  void include(double number) {
    low = std::min(low, number);
    high = std::max(high, number);
  }
};

template <class Visit>
void for_each_contour(const StructureSet& set, const Visit& visit) {
  for (const Structure& structure : set.structures) std::ranges::for_each(structure.contours, visit);
}

bool were_drawn_on(const StructureSet& set, const Placement& scan) {
  std::set<int> slices;
  bool are_on_slices = true;
  for_each_contour(set, [&](const Contour& contour) {
    const std::optional<int> z = scan.slice_at(scan.to_grid(contour.front()).z);
    are_on_slices = are_on_slices && z && std::ranges::all_of(contour, [&](const Vec3& point) {
                      const Placement::SlicePlace& slice = scan.slice(*z);
                      return std::abs(scan.to_grid(point).z - slice.origin.z) <=
                             plane_tolerance_slices * (slice.z_end - slice.z_begin);
                    });
    if (z) slices.insert(*z);
  });
  // Contours on every third slice were drawn on a scan with thicker slices, and would leave stripes here.
  const auto has_next = [&](int z) { return slices.contains(z + 1); };
  return are_on_slices && (slices.size() == 1 || std::ranges::any_of(slices, has_next));
}

// That of the largest contour, by Newell's method.
Vec3 normal_of(const StructureSet& set) {
  Vec3 largest;
  for_each_contour(set, [&](const Contour& contour) {
    Vec3 area;
    for (std::size_t i = 2; i < contour.size(); ++i)
      area = area + cross(contour[i - 1] - contour.front(), contour[i] - contour.front());
    if (length(area) > length(largest)) largest = area;
  });
  if (!(length(largest) > 1e-12)) throw FileError("has no contour that encloses an area");
  return normalized(largest);
}

// The distinct places of the contours along the normal, in ascending order.
std::vector<double> contour_planes(const StructureSet& set, const Vec3& normal, double tolerance_mm) {
  std::vector<double> planes;
  for_each_contour(set, [&](const Contour& contour) {
    Interval heights;
    for (const Vec3& point : contour) heights.include(dot(point, normal));
    if (heights.high - heights.low > 2 * plane_tolerance_mm)
      throw_unsupported("has contours that do not lie in parallel planes");
    planes.push_back((heights.low + heights.high) / 2);
  });
  std::ranges::sort(planes);
  const auto is_same = [&](double first, double next) { return next - first <= tolerance_mm; };
  planes.erase(std::unique(planes.begin(), planes.end(), is_same), planes.end());
  return planes;
}

[[noreturn]] void throw_contours_too_wide() {
  throw Unsupported(text("has contours that lie too far apart; the limit is ", max_contour_grid_side,
                         " voxels along an axis, and ", max_contour_grid_voxels, " in all"));
}

// Adds the planes that have no contour. Otherwise a structure would reach halfway to the next one.
std::vector<double> with_empty_planes(const std::vector<double>& planes) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < planes.size(); ++i) steps.push_back(planes[i] - planes[i - 1]);
  const auto step_at = [&](std::size_t i) { return i < steps.size() ? steps[i] : 0; };
  // A step that repeats is a distance between the scan's slices, which may change along the scan. Others give 0.
  const auto repeated_step = [&](std::size_t i) {
    const auto is_alike = [&](std::size_t other) { return std::abs(step_at(other) - step_at(i)) < 0.1 * step_at(i); };
    return is_alike(i - 1) || is_alike(i + 1) ? step_at(i) : 0;
  };
  const double least = steps.empty() ? 0 : std::ranges::min(steps);
  std::vector<double> all{planes.front()};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double usual = std::max({least, repeated_step(i - 1), repeated_step(i), repeated_step(i + 1)});
    const double parts = std::max(1.0, std::round(steps[i] / usual));
    if (static_cast<double>(all.size()) + parts > max_contour_grid_side) throw_contours_too_wide();
    for (int part = 1; part <= parts; ++part) all.push_back(planes[i] + steps[i] * part / parts);
  }
  return all;
}

}  // namespace

Placement grid_for_contours(const StructureSet& set, const Placement& scan) {
  const auto [column_mm, row_mm, slice_mm] = scan.spacing_mm();
  if (std::max(column_mm, row_mm) <= coarsest_contour_pixel_mm && were_drawn_on(set, scan)) return scan;

  const Vec3 normal = normal_of(set);
  const Geometry& own = scan.geometry();
  const Vec3 near_x =
      std::abs(dot(own.x_axis, normal)) < std::abs(dot(own.y_axis, normal)) + 0.5 ? own.x_axis : own.y_axis;
  const Vec3 y_axis = normalized(cross(normal, near_x));
  const Vec3 x_axis = cross(y_axis, normal);
  const double pixel_mm = std::min({own_contour_pixel_mm, column_mm, row_mm});
  const std::vector<double> planes =
      with_empty_planes(contour_planes(set, normal, std::min(plane_tolerance_mm, slice_mm / 4)));

  Interval xs;
  Interval ys;
  for_each_contour(set, [&](const Contour& contour) {
    for (const Vec3& point : contour) {
      xs.include(dot(point, x_axis));
      ys.include(dot(point, y_axis));
    }
  });
  const double width = std::floor((xs.high - xs.low) / pixel_mm) + 1;
  const double height = std::floor((ys.high - ys.low) / pixel_mm) + 1;
  if (std::max(width, height) > max_contour_grid_side ||
      width * height * static_cast<double>(planes.size()) > max_contour_grid_voxels)
    throw_contours_too_wide();

  Geometry geometry{.spacing_mm = {pixel_mm, pixel_mm, slice_mm}, .x_axis = x_axis, .y_axis = y_axis};
  const Vec3 first_voxel = x_axis * (xs.low + pixel_mm / 2) + y_axis * (ys.low + pixel_mm / 2);
  for (const double plane : planes) geometry.slice_positions_mm.push_back(first_voxel + normal * plane);
  return {geometry, {static_cast<int>(width), static_cast<int>(height), static_cast<int>(planes.size())}};
}

}  // namespace lamina::detail
