// The C API for region growing.
#include "lamina/region.hpp"

#include <cmath>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "points.hpp"
#include "stop.hpp"

namespace lamina::c {
namespace {

RegionStep region_step_of(const lamina_region_step& given) {
  const lamina_region_action action = enum_of(given.action, LAMINA_REGION_ERASE, "action");
  std::vector<Vec3> points = points_of(given.points_mm, given.point_count, max_region_points);
  if (action != LAMINA_REGION_GROW) {
    Stroke stroke{.points_mm = std::move(points), .erases = action == LAMINA_REGION_ERASE};
    if (given.radius_mm != 0) stroke.radius_mm = given.radius_mm;
    if (vec_of(given.normal) != Vec3{}) stroke.normal = vec_of(given.normal);
    return stroke;
  }
  if (points.size() != 1)
    throw InvalidArgument(detail::text("a growth has one point, its seed, and point_count is ", points.size()));
  Growth growth{.seed_mm = points.front()};
  if (given.radius_mm != 0) growth.radius_mm = given.radius_mm;
  if (given.has_low != 0) growth.low = given.low;
  if (given.has_high != 0) growth.high = given.high;
  if (given.share_of_maximum != 0) growth.share_of_maximum = given.share_of_maximum;
  return growth;
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_make_region(const lamina_stack* scan, const lamina_region_step* steps, int32_t step_count,
                                 const lamina_region_options* options, lamina_stack** labels, double* threshold,
                                 char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(labels);
    const lamina_region_options given = c::read_struct(options);
    c::check_array(steps, "steps", step_count, "step_count", lamina::max_region_points);
    std::vector<lamina::RegionStep> own;
    std::vector<lamina::Vec3> seeds;
    for (int32_t i = 0; i < step_count; ++i) {
      own.push_back(c::region_step_of(c::read_struct_at(steps, i)));
      if (const auto* growth = std::get_if<lamina::Growth>(&own.back())) seeds.push_back(growth->seed_mm);
    }
    const c::StopScope stop(given.stop);
    lamina::RegionResult region = lamina::make_region(LAMINA_REQUIRED(scan)->stack, own, stop.token);
    for (std::string& line : c::outside_warnings(scan->stack, seeds)) region.warnings.push_back(std::move(line));
    const lamina::Stack map = given.cropped != 0 ? region.labels : lamina::on_whole_grid(region.labels, scan->stack);
    c::set_stacks(labels, {map}, warnings, region.warnings);
    if (threshold != nullptr) *threshold = region.threshold.value_or(NAN);
  });
}
