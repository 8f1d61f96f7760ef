#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "lamina/placement.hpp"

namespace lamina::detail {

/// The unit vector of `direction` or of its opposite, whichever has a positive largest component.
inline Vec3 ascending(const Vec3& direction) {
  const double largest =
      std::max({direction.x, direction.y, direction.z}, [](double a, double b) { return std::abs(a) < std::abs(b); });
  return normalized(largest < 0 ? -direction : direction);
}

/// The least and the greatest coordinate of a volume along a unit vector.
inline std::pair<double, double> range_along(const Placement& placement, const Vec3& direction) {
  std::array<double, 8> places{};
  std::ranges::transform(placement.corners_mm(), places.begin(),
                         [&](const Vec3& corner) { return dot(corner, direction); });
  return {std::ranges::min(places), std::ranges::max(places)};
}

/// `v` rotated about the unit vector `axis` by `angle` radians, by Rodrigues' formula.
inline Vec3 rotated(const Vec3& v, const Vec3& axis, double angle) {
  return v * std::cos(angle) + cross(axis, v) * std::sin(angle) + axis * (dot(axis, v) * (1 - std::cos(angle)));
}

}  // namespace lamina::detail
