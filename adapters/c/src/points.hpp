#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lamina/detail/points_outside.hpp"
#include "layers.hpp"

namespace lamina::c {

/// One of the caller's arrays of x, y and z.
[[nodiscard]] inline std::vector<Vec3> points_of(const double* points_mm, std::int32_t count, std::size_t limit) {
  check_array(points_mm, "points_mm", count, "point_count", limit);
  std::vector<Vec3> points(count);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = vec_of(points_mm + 3 * i);
  return points;
}

[[nodiscard]] inline std::optional<std::string> outside_warning(const Stack& scan, std::span<const Vec3> points_mm) {
  return detail::points_outside(scan.placement(), points_mm, "RAS", "negate x and y");
}

}  // namespace lamina::c
