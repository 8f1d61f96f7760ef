// Checks of the points and lengths that callers give.
#pragma once

#include <cmath>
#include <string_view>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/vec3.hpp"

namespace lamina::detail {

/// Far larger than any scan, and small enough that squares keep their precision.
inline constexpr double max_coordinate_mm = 1e6;

inline void check_point_mm(const Vec3& point, std::string_view name) {
  const auto is_near = [](double coordinate) { return std::abs(coordinate) <= max_coordinate_mm; };
  if (is_near(point.x) && is_near(point.y) && is_near(point.z)) return;
  throw InvalidArgument(text(name, " is (", point.x, ", ", point.y, ", ", point.z,
                             ") mm; each coordinate must be finite, and within a kilometre of 0"));
}

inline void check_length_mm(double length_mm, std::string_view name) {
  if (length_mm > 0 && length_mm <= max_coordinate_mm) return;
  throw InvalidArgument(text(name, " is ", length_mm, " mm; it must be above 0, and at most a kilometre"));
}

}  // namespace lamina::detail
