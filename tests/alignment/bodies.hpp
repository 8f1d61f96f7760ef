// Scans of a body that is given by a formula, so that the true alignment of any two is known.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <span>

#include "lamina/alignment.hpp"
#include "lamina/detail/directions.hpp"

namespace lamina::test {

/// A rotation about the origin, and then a translation.
inline RigidTransform motion(const Vec3& axis, double angle_deg, const Vec3& translation_mm) {
  RigidTransform transform{.translation_mm = translation_mm};
  for (Vec3& row : transform.rotation)
    row = detail::rotated(row, normalized(axis), -angle_deg * std::numbers::pi / 180);
  return transform;
}

/// A trunk along z with organs of several values and no symmetry, in air of 0. Edges are about 4 mm wide.
inline double body_value(const Vec3& p) {
  struct Organ {
    double x, y, z, radius, value;
  };
  static constexpr std::array<Organ, 8> organs{{{-18, 4, 20, 17, -60},
                                                {20, -6, 8, 13, 90},
                                                {2, 14, -22, 12, 150},
                                                {-14, -12, -12, 9, 50},
                                                {12, 8, 52, 15, 120},
                                                {-10, -8, 80, 13, -80},
                                                {16, -4, -56, 14, -40},
                                                {-16, 6, -82, 12, 70}}};
  const auto inside = [](double depth_mm) { return 1 / (1 + std::exp(-depth_mm)); };
  double value = 100 * inside(32 - std::sqrt(p.x * p.x * 0.55 + p.y * p.y));
  for (const auto& [x, y, z, radius, own] : organs) {
    const double squared = (p.x - x) * (p.x - x) + (p.y - y) * (p.y - y) + (p.z - z) * (p.z - z);
    if (squared < (radius + 8) * (radius + 8)) value += own * inside(radius - std::sqrt(squared));
  }
  return value;
}

struct BodyScan {
  Extent extent{36, 30, 32};
  Geometry geometry{.spacing_mm = {3, 3, 3}, .origin_mm = {-52.5, -43.5, -46.5}};
  /// Takes the scanner's points to the body's. So it is the true alignment of this scan to one without.
  RigidTransform to_body;
  /// The stored number, from the body's value and the voxel.
  std::function<double(double value, Index voxel)> stored = [](double value, Index /*voxel*/) { return value; };
  Metadata metadata;
};

inline Stack scan_body(const BodyScan& scan = {}) {
  Stack stack = Stack::allocate(VoxelType::float32, scan.extent, scan.geometry, scan.metadata);
  const Placement placement = stack.placement();
  Edit edit = stack.edit();
  for (int z = 0; z < scan.extent.depth; ++z) {
    const std::span<float> voxels = edit.voxels<float>(z);
    for (int i = 0; i < std::ssize(voxels); ++i) {
      const Index voxel{i % scan.extent.width, i / scan.extent.width, z};
      voxels[i] =
          static_cast<float>(scan.stored(body_value(scan.to_body.apply(placement.voxel_center_mm(voxel))), voxel));
    }
  }
  return stack;
}

/// The farthest that two transforms put a corner of the stack from each other.
inline double corner_error_mm(const Stack& stack, const RigidTransform& found, const RigidTransform& truth) {
  double error_mm = 0;
  for (const Vec3& corner : stack.placement().corners_mm())
    error_mm = std::max(error_mm, length(found.apply(corner) - truth.apply(corner)));
  return error_mm;
}

}  // namespace lamina::test
