#include "capsule.hpp"

#include <algorithm>
#include <cmath>

namespace lamina::phantom {
namespace {

// Rows are worked out in single precision, which puts twice as many voxels in a vector register.
struct Float3 {
  float x, y, z;
};

Float3 narrow(const Vec3& a) { return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)}; }
Float3 plus_times(Float3 a, Float3 b, float s) { return {a.x + b.x * s, a.y + b.y * s, a.z + b.z * s}; }
Float3 times(Float3 a, Float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
float dot(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Keeps an ellipsoid's zero length, and a point on the centre line, from dividing by zero.
constexpr float tiny = 1e-9F;

}  // namespace

Bounds Capsule::bounds(double margin_mm) const {
  const auto& [u, v, w] = axes;
  const Vec3 unit_reach{length({u.x, v.x, w.x}), length({u.y, v.y, w.y}), length({u.z, v.z, w.z})};
  const Vec3 reach = unit_reach * std::max(from.radius, to.radius) + Vec3{margin_mm, margin_mm, margin_mm};
  const Vec3& a = from.at;
  const Vec3& b = to.at;
  return {Vec3{std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)} - reach,
          Vec3{std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)} + reach};
}

CapsuleDistance::CapsuleDistance(const Capsule& capsule) : capsule_(capsule), inverse_(capsule.axes) {
  for (Vec3& axis : inverse_) axis = axis / dot(axis, axis);
}

Vec3 CapsuleDistance::unstretched(const Vec3& offset) const {
  return {dot(inverse_[0], offset), dot(inverse_[1], offset), dot(inverse_[2], offset)};
}

void CapsuleDistance::lower_row(const Vec3& first, double step_mm, std::span<float> distances_mm) const {
  const Float3 start = narrow(unstretched(first - capsule_.from.at));
  const Float3 step = narrow(unstretched({step_mm, 0, 0}));
  const Float3 line = narrow(unstretched(capsule_.to.at - capsule_.from.at));
  const Float3 shrink = narrow({length(inverse_[0]), length(inverse_[1]), length(inverse_[2])});
  const float per_line_squared = 1 / (dot(line, line) + tiny);
  const auto radius = static_cast<float>(capsule_.from.radius);
  const auto growth = static_cast<float>(capsule_.to.radius - capsule_.from.radius);

  const int count = static_cast<int>(distances_mm.size());
  for (int i = 0; i < count; ++i) {
    const Float3 point = plus_times(start, step, static_cast<float>(i));
    const float along = std::min(std::max(dot(point, line) * per_line_squared, 0.0F), 1.0F);
    const Float3 offset = plus_times(point, line, -along);
    const Float3 gradient = times(offset, shrink);
    const float offset_squared = dot(offset, offset) + tiny;
    // Dividing by the gradient's length turns unstretched units back into millimetres.
    const float to_mm = std::sqrt(offset_squared / (dot(gradient, gradient) + tiny));
    distances_mm[i] = std::min(distances_mm[i], (std::sqrt(offset_squared) - radius - growth * along) * to_mm);
  }
}

}  // namespace lamina::phantom
