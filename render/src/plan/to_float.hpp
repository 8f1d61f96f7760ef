#pragma once

#include <algorithm>

#include "lamina/transfer_function.hpp"
#include "lamina/vec3.hpp"
#include "ray/maths.hpp"

// Converts between a scene's doubles and the floats that rays use. Floats are clamped so that they stay finite.
namespace lamina::detail {

inline float to_float(double x) { return static_cast<float>(std::clamp(x, -1e38, 1e38)); }
inline ray::Float3 to_float(const Vec3& v) { return {to_float(v.x), to_float(v.y), to_float(v.z)}; }
inline Vec3 to_double(ray::Float3 v) { return {v.x, v.y, v.z}; }
inline ray::Rgba to_float(const Color& c, double alpha) {
  return {to_float(c.r), to_float(c.g), to_float(c.b), to_float(alpha)};
}

}  // namespace lamina::detail
