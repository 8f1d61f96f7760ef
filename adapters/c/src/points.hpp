#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "lamina/detail/points_outside.hpp"

namespace lamina::c {

/// One of the caller's arrays of x, y and z.
[[nodiscard]] inline std::vector<Vec3> points_of(const double* points_mm, std::int32_t count, std::size_t limit) {
  check_array(points_mm, "points_mm", count, "point_count", limit);
  std::vector<Vec3> points(count);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = vec_of(points_mm + 3 * i);
  return points;
}

/// A warning if points lie outside the scan, and else none.
[[nodiscard]] inline std::vector<std::string> outside_warnings(const Stack& scan, std::span<const Vec3> points_mm) {
  const std::optional<std::string> warning =
      detail::points_outside(scan.placement(), points_mm, "RAS", "negate x and y");
  return warning ? std::vector{*warning} : std::vector<std::string>();
}

}  // namespace lamina::c
