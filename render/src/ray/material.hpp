#pragma once

#include "ray/maths.hpp"

namespace lamina::ray {

/// A range of values over which colour and opacity are linear.
struct Segment {
  Rgba first;
  Rgba slope;  // for each unit of value
  /// The value at which it has `first`: `low`, if that is finite.
  float anchor = 0;
  /// It holds from `low` up to, but without, `high`.
  float low = 0;
  float high = 0;

  [[nodiscard]] LAMINA_HD Rgba at(float value) const {
    // Finite, as the end segments' slope of 0 times infinity would be NaN.
    const float along = clamp(value - anchor, 0.0F, 1e38F);
    return {first.r + slope.r * along, first.g + slope.g * along, first.b + slope.b * along, first.a + slope.a * along};
  }

  bool operator==(const Segment&) const = default;
};

/// The transfer function, evaluated exactly: a table would blur a one-value spike in a wide range.
struct Transfer {
  /// In ascending order, from minus infinity to infinity.
  const Segment* segments = nullptr;
  int count = 0;
  /// Encloses all values that are not transparent.
  Range shown;
  /// A step's length, in opacity distances.
  float step_length = 1;

  [[nodiscard]] LAMINA_HD bool may_show_between(float a, float b) const {
    return greater(a, b) >= shown.low && lesser(a, b) <= shown.high;
  }

  [[nodiscard]] LAMINA_HD int index_of(float value) const {
    return count_leading(count - 1, [&](int i) { return segments[i].high <= value; });
  }

  [[nodiscard]] LAMINA_HD Rgba at(float value) const { return segments[index_of(value)].at(value); }

  /// The share of light that `steps` of this opacity let through.
  [[nodiscard]] LAMINA_HD float transmittance(float opacity, float steps) const {
    return power(greater(0.0F, 1 - opacity), greater(1e-30F, steps * step_length));
  }
};

/// The material along one step.
struct Stretch {
  /// Alpha is the share of the light that it stops.
  Rgba color;
  /// Where it does so, from 0 at the step's start to 1 at its end.
  float share = 0;
};

/// Takes the value to run linearly along a step, and cuts the step wherever that passes a point of the transfer
/// function. Like a pre-integrated table, this loses no thin layer and shows no rings; unlike one, it keeps the order
/// of the layers within a step, and needs no work after an edit.
class Integrator {
 public:
  LAMINA_HD explicit Integrator(const Transfer& transfer) : transfer_(transfer) {}

  [[nodiscard]] LAMINA_HD Stretch between(float from, float to, float steps) {
    if (!(from >= last_.low && from < last_.high && to >= last_.low && to < last_.high)) {
      return across_segments(from, to, steps);
    }
    const Rgba color = last_.at(0.5F * (from + to));
    if (color.a <= 0) return {};
    const float clear = transfer_.transmittance(color.a, steps);
    return {{color.r, color.g, color.b, 1 - clear}, 0.5F * clear};
  }

 private:
  LAMINA_HD Stretch across_segments(float from, float to, float steps) {
    if (std::isnan(from) || std::isnan(to)) return {};
    constexpr float largest = 1e37F;
    from = clamp(from, -largest, largest);
    to = clamp(to, -largest, largest);
    const float span = to - from;
    Rgba sum;
    float where = 0;
    float passed = 0;
    for (int i = transfer_.index_of(from);; i += span > 0 ? 1 : -1) {
      last_ = transfer_.segments[i];
      const float until = clamp(to, last_.low, last_.high);
      const float share = span == 0 ? 1 : quotient(until - from, span);
      const Rgba color = last_.at(0.5F * (from + until));
      if (color.a > 0 && share > 0) {
        const float clear = transfer_.transmittance(color.a, share * steps);
        const float weight = (1 - sum.a) * (1 - clear);
        sum = sum + Rgba{color.r * weight, color.g * weight, color.b * weight, weight};
        where += weight * (passed + 0.5F * clear * share);
      }
      if (until == to) break;
      from = until;
      passed += share;
    }
    if (!(sum.a > 0)) return {};
    const float scale = quotient(1, sum.a);
    return {{sum.r * scale, sum.g * scale, sum.b * scale, sum.a}, where * scale};
  }

  const Transfer& transfer_;
  Segment last_;  // most steps stay within the segment of the one before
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
  /// Undoes the scale of `to_patient`, and gives values for each millimetre.
  float to_per_mm = 0;
  /// Makes the edge of a label count as a surface.
  float label_scale = 0;

  [[nodiscard]] LAMINA_HD Float3 in_patient_space(Float3 differences) const {
    return to_patient[0] * differences.x + to_patient[1] * differences.y + to_patient[2] * differences.z;
  }

  [[nodiscard]] LAMINA_HD float per_mm(Float3 differences) const {
    const Float3 g = in_patient_space(differences);
    return std::sqrt(dot(g, g)) * to_per_mm;
  }

  [[nodiscard]] LAMINA_HD Rgba lit(Rgba color, Float3 differences, Float3 step) const {
    const Float3 g = in_patient_space(differences);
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
