// The C API for curved planar reformation.
#include "lamina/curve.hpp"

#include <memory>
#include <vector>

#include "points.hpp"
#include "stop.hpp"

struct lamina_curve {  // NOLINT(readability-identifier-naming): lamina.h names it.
  std::vector<lamina::Vec3> points_mm;
  lamina::Curve curve{points_mm};
};

lamina_status lamina_curve_create(const double* points_mm, int32_t point_count, lamina_curve** curve) {
  return c::create(curve, [&] { return c::points_of(points_mm, point_count, lamina::max_curve_points); });
}

lamina_status lamina_curve_get_length(const lamina_curve* curve, double* length_mm) {
  return c::guarded([&] { *LAMINA_REQUIRED(length_mm) = LAMINA_REQUIRED(curve)->curve.length_mm(); });
}

lamina_status lamina_curve_get_station(const lamina_curve* curve, double distance_mm, lamina_station* station) {
  return c::guarded([&] {
    const lamina::Curve::Station found = LAMINA_REQUIRED(curve)->curve.at(distance_mm);
    lamina_station own{};
    c::set_vec(own.point_mm, found.point_mm);
    c::set_vec(own.tangent, found.tangent);
    c::set_vec(own.right, found.right);
    c::set_vec(own.down, found.down);
    c::write_struct(station, own);
  });
}

void lamina_curve_release(lamina_curve* curve) { delete curve; }

lamina_status lamina_straighten(const lamina_stack* stack, const lamina_curve* curve,
                                const lamina_straighten_options* options, lamina_stack** result, char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(result);
    const lamina_straighten_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    lamina::StraightenOptions own{.angle_deg = given.angle_deg, .threads = given.threads, .stop = stop.token};
    if (given.width_mm != 0) own.width_mm = given.width_mm;
    if (given.spacing_mm != 0) own.spacing_mm = given.spacing_mm;
    if (given.nearest != 0) own.nearest = given.nearest > 0;
    const lamina::Stack straight =
        lamina::straighten(LAMINA_REQUIRED(stack)->stack, LAMINA_REQUIRED(curve)->curve, own);
    c::set_stacks(result, {straight}, warnings, c::outside_warnings(stack->stack, curve->points_mm));
  });
}
