#pragma once

#include "ray/maths.hpp"

namespace lamina::ray {

/// A stretch of values over which colour and opacity are linear.
struct Segment {
  Rgba first;
  Rgba slope;  // for each unit of value
  float begin = 0;

  bool operator==(const Segment&) const = default;
};

/// The transfer function, evaluated exactly: a table would blur a one-value spike in a wide range.
struct Transfer {
  /// In ascending order. The first holds for all values below the second, and the last has no end.
  const Segment* segments = nullptr;
  int count = 0;
  /// Encloses all values that are not transparent.
  Range shown;
  /// A step's length, in opacity distances.
  float step_length = 1;

  [[nodiscard]] LAMINA_HD bool may_show(float value) const { return value >= shown.low && value <= shown.high; }

  [[nodiscard]] LAMINA_HD Rgba at(float value) const {
    const Segment& s = segments[count_leading(count - 1, [&](int i) { return segments[i + 1].begin <= value; })];
    // Finite, as the end segments' slope of 0 times infinity would be NaN.
    const float along = clamp(value - s.begin, 0.0F, 1e38F);
    return {s.first.r + s.slope.r * along, s.first.g + s.slope.g * along, s.first.b + s.slope.b * along,
            s.first.a + s.slope.a * along};
  }

  /// The share of light that `steps` of this opacity let through.
  [[nodiscard]] LAMINA_HD float transmittance(float opacity, float steps) const {
    return power(greater(0.0F, 1 - opacity), steps * step_length);
  }
};

/// Blinn-Phong with the light at the eye, lit from both sides.
struct Shading {
  bool enabled = false;
  float ambient = 0;
  float diffuse = 0;
  float specular = 0;
  float specular_power = 1;
  /// Turns differences along the grid's axes into a gradient in patient space, as the columns of a matrix. It is scaled
  /// so that a gradient of length 1 is too faint to count as a surface.
  Float3 to_patient[3];
  /// Scales the product of such differences and a ray's step alike.
  float along_scale = 0;

  [[nodiscard]] LAMINA_HD Rgba lit(Rgba color, Float3 differences, Float3 step) const {
    const Float3 g = to_patient[0] * differences.x + to_patient[1] * differences.y + to_patient[2] * differences.z;
    const float squared = dot(g, g);
    float facing = 1;
    float surface = 0;
    // Next to a NaN or an infinity there is no gradient either.
    if (squared > 1e-12F && squared < 1e36F) {
      facing = lesser(1.0F, std::fabs(dot(differences, step) * along_scale) * inverse_root(squared));
      surface = quotient(squared, squared + 1);
    }
    const float light = ambient + diffuse * mix(1, facing, surface);
    const float shine = specular * surface * power(facing, specular_power);
    return {lesser(1.0F, color.r * light + shine), lesser(1.0F, color.g * light + shine),
            lesser(1.0F, color.b * light + shine), color.a};
  }
};

}  // namespace lamina::ray
