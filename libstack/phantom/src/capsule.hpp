#pragma once

#include <array>
#include <span>

#include "lamina/vec3.hpp"

namespace lamina::phantom {

/// A point on a path, with the path's radius there.
struct Knot {
  Vec3 at;
  double radius = 0;
};

/// Three perpendicular axes. Their lengths stretch a ball into an ellipsoid.
using Axes = std::array<Vec3, 3>;

struct Bounds {
  Vec3 low;
  Vec3 high;
};

/// The phantom's one primitive: the space that a stretched ball sweeps while it moves and grows from knot to knot.
struct Capsule {
  Knot from;
  Knot to;
  Axes axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};

  /// Encloses the capsule and what is within `margin_mm` of it.
  [[nodiscard]] Bounds bounds(double margin_mm) const;
};

/// The signed distance to a capsule, negative inside. Close to the true one near the surface, where it matters.
class CapsuleDistance {
 public:
  explicit CapsuleDistance(const Capsule& capsule);

  /// Lowers `distances_mm[i]` to the distance of the point `i * step_mm` along x from `first`, where that is less.
  void lower_row(const Vec3& first, double step_mm, std::span<float> distances_mm) const;

 private:
  /// Into the space where the ball is round.
  [[nodiscard]] Vec3 unstretched(const Vec3& offset) const;

  Capsule capsule_;
  Axes inverse_;
};

}  // namespace lamina::phantom
