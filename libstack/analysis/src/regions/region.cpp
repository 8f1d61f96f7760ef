// Checks a region's steps, and runs them on the box around them.
#include "lamina/region.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <variant>

#include "coordinates.hpp"
#include "grid_boxes.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "regions/steps.hpp"

namespace lamina {
namespace {

void check_step(const Growth& growth) {
  using detail::text;
  detail::check_point_mm(growth.seed_mm, "the seed");
  detail::check_length_mm(growth.radius_mm, "the sphere's radius");
  const double low = growth.low.value_or(-INFINITY);
  const double high = growth.high.value_or(INFINITY);
  if (std::isnan(low) || std::isnan(high) || (low > high && !growth.share_of_maximum))
    throw InvalidArgument(text("the range of values is ", low, " to ", high, "; give numbers, with the lower first"));
  if (const double share = growth.share_of_maximum.value_or(0); !(share >= 0 && share <= 1))
    throw InvalidArgument(text("the share of the maximum is ", share, "; it must be from 0 to 1, such as 0.4"));
}

void check_step(const Stroke& stroke) {
  for (const Vec3& point : stroke.points_mm) detail::check_point_mm(point, "a stroke's point");
  detail::check_length_mm(stroke.radius_mm, "the brush's radius");
  if (stroke.normal && !std::isnormal(length(*stroke.normal)))
    throw InvalidArgument("the brush's normal must be a finite direction; leave it out for a ball");
}

void check_steps(std::span<const RegionStep> steps) {
  std::size_t points = 0;
  for (const RegionStep& step : steps) {
    const auto* stroke = std::get_if<Stroke>(&step);
    points += stroke != nullptr ? stroke->points_mm.size() : 1;
  }
  if (points > max_region_points) {
    throw Unsupported(detail::text("the region's steps have ", points, " points, past the limit of ", max_region_points,
                                   "; use fewer strokes"));
  }
  for (const RegionStep& step : steps) std::visit([](const auto& one) { check_step(one); }, step);
}

Box box_of_steps(const Placement& grid, std::span<const RegionStep> steps) {
  Box box;
  for (const RegionStep& step : steps) {
    if (const auto* growth = std::get_if<Growth>(&step)) {
      box = detail::enclosing_box(box, detail::box_around(grid, std::array{growth->seed_mm}, growth->radius_mm));
    } else if (const auto& stroke = std::get<Stroke>(step); !stroke.erases) {
      box = detail::enclosing_box(box, detail::box_of_stroke(grid, stroke));
    }
  }
  if (box.extent.depth == 0) return {{}, {1, 1, 1}};
  // An uneven slice's thickness follows from two neighbours on each side.
  return detail::widened_box(box, {0, 0, grid.is_regular() ? 0 : 2}, grid.extent());
}

}  // namespace

RegionResult make_region(const Stack& scan, std::span<const RegionStep> steps, const std::stop_token& stop) {
  check_steps(steps);
  detail::check_not_stopped(stop);
  const Snapshot snapshot = scan.snapshot();
  if (snapshot.voxel_type() == VoxelType::rgb8)
    throw Unsupported("a region cannot be made on a scan in colour; give one of numbers");
  if (snapshot.pyramid() != nullptr)
    throw Unsupported("a region cannot be made on a pyramid; load one level or a box of it");
  if (snapshot.extent().depth == 0) throw InvalidArgument("the scan has no slices to make a region on");

  const Placement& grid = snapshot.placement();
  const Metadata& own = snapshot.metadata();
  const Box box = box_of_steps(grid, steps);
  RegionResult result{Stack::allocate(VoxelType::uint8, box.extent, detail::geometry_of_box(grid, box),
                                      {.frame_of_reference = own.frame_of_reference,
                                       .labels = {{1, "region"}},
                                       .has_spacing = own.has_spacing,
                                       .has_orientation = own.has_orientation},
                                      {.contiguous = true})};
  Edit edit = result.labels.edit();
  const detail::BoxBytes region{box, edit.voxels<std::uint8_t>(0).data()};
  for (const RegionStep& step : steps) {
    if (const auto* stroke = std::get_if<Stroke>(&step)) {
      detail::paint(grid, *stroke, region, stop);
      continue;
    }
    detail::GrowthReport report = detail::grow(snapshot, std::get<Growth>(step), region, stop);
    result.threshold = report.threshold;
    for (std::string& warning : report.warnings) {
      if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(std::move(warning));
    }
  }
  return result;
}

}  // namespace lamina
