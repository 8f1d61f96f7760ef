#pragma once

#include <cmath>

#include "lamina/alignment.hpp"
#include "lamina/rigid_transform.hpp"

namespace lamina::detail::alignment {

/// A rigid transform as ITK's VersorRigid3DTransform has it: a rotation about a pivot, and then a translation.
struct Pose {
  /// The axis times the sine of half the angle.
  Vec3 versor;
  Vec3 translation_mm;
  Vec3 pivot_mm;

  [[nodiscard]] RigidTransform transform() const {
    const auto [x, y, z] = versor;
    const double w = std::sqrt(1 - dot(versor, versor));
    RigidTransform result{{Vec3{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
                           Vec3{2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
                           Vec3{2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)}}};
    result.translation_mm = pivot_mm + translation_mm - result.rotate(pivot_mm);
    return result;
  }

  /// The same transform with another pivot.
  [[nodiscard]] Pose about(const Vec3& point_mm) const {
    return {versor, transform().apply(point_mm) - point_mm, point_mm};
  }
};

/// The transform that applies `first`, and then `second`.
[[nodiscard]] constexpr RigidTransform composed(const RigidTransform& first, const RigidTransform& second) {
  const RigidTransform transposed = inverse_of(first);
  const auto& [x, y, z] = second.rotation;
  return {{transposed.rotate(x), transposed.rotate(y), transposed.rotate(z)}, second.apply(first.translation_mm)};
}

}  // namespace lamina::detail::alignment
