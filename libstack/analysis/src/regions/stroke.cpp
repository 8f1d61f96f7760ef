// Paints a stroke. Each segment sweeps a convex shape, so each row of voxels gets one span.
#include <algorithm>
#include <array>
#include <cmath>

#include "grid_boxes.hpp"
#include "lamina/detail/cancellation.hpp"
#include "regions/row_spans.hpp"
#include "regions/steps.hpp"

namespace lamina::detail {
namespace {

// Where a row is within `radius` of the segment from the origin to `axis`.
class Capsule {
 public:
  Capsule(const Vec3& axis, double radius, const Vec3& step)
      : axis_(axis),
        length_(length(axis)),
        along_(length_ > 0 ? axis / length_ : Vec3{}),
        radius_(radius),
        step_(step) {}

  [[nodiscard]] RowSpan span(const Vec3& first) const {
    const double first_along = dot(first, along_);
    const double step_along = dot(step_, along_);
    const RowSpan cylinder = span_in_ball(first - along_ * first_along, step_ - along_ * step_along, radius_);
    if (cylinder.low > cylinder.high) return {};
    return cylinder.within(span_between(first_along, step_along, 0, length_))
        .enclosing(span_in_ball(first, step_, radius_))
        .enclosing(span_in_ball(first - axis_, step_, radius_));
  }

 private:
  Vec3 axis_;
  double length_;
  Vec3 along_;
  double radius_;
  Vec3 step_;
};

Vec3 slice_step_mm(const Placement& grid) { return grid.geometry().z_axis.value() * grid.geometry().spacing_mm.z; }

// How far from the line a voxel can be. A disc that tilts against the grid takes voxels that only touch its plane, and
// a segment that leaves the plane sweeps a prism.
double reach_mm(const Placement& grid, const Stroke& stroke, const Vec3& axis) {
  if (!stroke.normal) return stroke.radius_mm;
  const Vec3 normal = normalized(*stroke.normal);
  return stroke.radius_mm + std::abs(dot(axis, normal)) + std::abs(dot(column_step_mm(grid), normal)) +
         std::abs(dot(row_step_mm(grid), normal));
}

Box box_of_segment(const Placement& grid, const Stroke& stroke, const Vec3& from, const Vec3& to) {
  return box_around(grid, std::array{from, to}, reach_mm(grid, stroke, to - from));
}

void paint_segment(const Placement& grid, const Stroke& stroke, const Vec3& from, const Vec3& to,
                   const BoxBytes& region) {
  // A disc is a ball in a space that is flattened along the normal. For a ball, the normal is 0 and changes nothing.
  const Vec3 normal = stroke.normal ? normalized(*stroke.normal) : Vec3{};
  const auto flattened = [&](const Vec3& v) { return v - normal * dot(v, normal); };
  const Vec3 column_step = column_step_mm(grid);
  const Vec3 row_step = row_step_mm(grid);
  const Capsule capsule(flattened(to - from), stroke.radius_mm, flattened(column_step));

  // Heights are along the normal, from `from`.
  const Vec3 rise{dot(column_step, normal), dot(row_step, normal), dot(slice_step_mm(grid), normal)};
  const double half_height = (std::abs(rise.x) + std::abs(rise.y)) / 2;
  // A plane between two voxels belongs to the higher one, as in `Placement::voxel_at`.
  const double nudge = 1e-5 * (rise.x + rise.y + rise.z);
  const double plane_low = std::min(0.0, dot(to - from, normal)) + nudge;
  const double plane_high = std::max(0.0, dot(to - from, normal)) + nudge;

  const BoxBytes part{shared_box(region.box, box_of_segment(grid, stroke, from, to))};
  for (int z = part.box.first.z; z < part.end_z(); ++z) {
    const Placement::SlicePlace& place = grid.slice(z);
    const double begin = (place.z_begin - place.origin.z) * rise.z;
    const double end = (place.z_end - place.origin.z) * rise.z;
    const double low = plane_low - half_height - std::max(begin, end);
    const double high = plane_high + half_height - std::min(begin, end);
    const Vec3 origin = slice_origin_mm(grid, z) - from;
    for (int y = part.box.first.y; y < part.end_y(); ++y) {
      const Vec3 first = origin + row_step * y;
      const RowSpan in_plane = span_between(dot(first, normal), rise.x, low, high);
      if (in_plane.low > in_plane.high) continue;
      const auto [x, end_x] = capsule.span(flattened(first)).within(in_plane).columns(part.box.first.x, part.end_x());
      std::fill_n(region.at({x, y, z}), end_x - x, static_cast<std::uint8_t>(stroke.erases ? 0 : 1));
    }
  }
}

// A lone point is a segment of no length.
template <class Visit>
void for_each_segment(const Stroke& stroke, const Visit& visit) {
  const std::vector<Vec3>& points = stroke.points_mm;
  if (points.size() == 1) visit(points.front(), points.front());
  for (std::size_t i = 1; i < points.size(); ++i) visit(points[i - 1], points[i]);
}

}  // namespace

Box box_of_stroke(const Placement& grid, const Stroke& stroke) {
  Box box;
  for_each_segment(stroke, [&](const Vec3& from, const Vec3& to) {
    box = enclosing_box(box, box_of_segment(grid, stroke, from, to));
  });
  return box;
}

void paint(const Placement& grid, const Stroke& stroke, const BoxBytes& region, const std::stop_token& stop) {
  for_each_segment(stroke, [&](const Vec3& from, const Vec3& to) {
    check_not_stopped(stop);
    paint_segment(grid, stroke, from, to, region);
  });
}

}  // namespace lamina::detail
