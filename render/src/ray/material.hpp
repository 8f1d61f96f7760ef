#pragma once

#include "ray/maths.hpp"

namespace lamina::ray {

/// Larger values look like this one.
inline constexpr float largest_value = 1e37F;

/// A range of values over which colour and opacity are linear.
struct Segment {
  Rgba first;
  Rgba slope;  // for each unit of value
  /// The value at which it has `first`: `low`, if that is finite.
  float anchor = 0;
  /// It holds from `low` up to, but without, `high`.
  float low = 0;
  float high = 0;
  /// Its place in the list. It also fills the padding, with which nvcc copies a segment byte by byte.
  int index = 0;

  [[nodiscard]] LAMINA_HD bool holds(float value) const { return value >= low && value < high; }

  /// For a value of at most `largest_value`: an end segment's slope of 0 times infinity would be NaN.
  [[nodiscard]] LAMINA_HD Rgba within(float value) const {
    const float along = value - anchor;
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
  /// The same, up to `largest_value`.
  Range finite;
  /// A step's length, in opacity distances.
  float step_length = 1;
  /// The segment that holds `finite.low`, through which rays mostly enter material.
  int entry = 0;

  [[nodiscard]] LAMINA_HD bool may_show_between(float a, float b) const {
    return all_hold(greater(a, b) >= shown.low, lesser(a, b) <= shown.high, !std::isnan(a), !std::isnan(b));
  }

  [[nodiscard]] LAMINA_HD int index_of(float value) const {
    return count_leading(count - 1, [&](int i) { return segments[i].high <= value; });
  }

  [[nodiscard]] LAMINA_HD Rgba at(float value) const {
    return segments[index_of(value)].within(clamp(value, -largest_value, largest_value));
  }

  /// The share of light that `steps` of this opacity let through.
  [[nodiscard]] LAMINA_HD float transmittance(float opacity, float steps) const {
    // Finite, so that opaque material of no length is clear.
    return power_of_two(greater(-1e30F, binary_logarithm(saturated(1 - opacity))) * (steps * step_length));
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
  LAMINA_HD explicit Integrator(const Transfer& transfer)
      : transfer_(transfer), last_(transfer.segments[transfer.entry]) {}

  /// For a step that `Transfer::may_show_between`.
  [[nodiscard]] LAMINA_HD Stretch between(float from, float to, float steps) {
    const bool is_level = !(std::fabs(to - from) > 1e-37F);
    const float per_value = is_level ? 0 : quotient(1, to - from);
    // Without its transparent ends, a step that enters or leaves the material mostly lies within one segment.
    float value = clamp(from, transfer_.finite.low, transfer_.finite.high);
    const float final_value = clamp(to, transfer_.finite.low, transfer_.finite.high);
    if (!last_.holds(value)) last_ = transfer_.segments[transfer_.index_of(value)];

    float until = clamp(final_value, last_.low, last_.high);
    float share = is_level ? 1 : (until - value) * per_value;
    const float passed = saturated((value - from) * per_value);
    Rgba color = last_.within(0.5F * (value + until));
    float clear = transfer_.transmittance(color.a, share * steps);
    Stretch sum{{color.r, color.g, color.b, 1 - clear}, passed + 0.5F * clear * share};
    while (until != final_value) {
      last_ = transfer_.segments[last_.index + (to > from ? 1 : -1)];
      value = until;
      until = clamp(final_value, last_.low, last_.high);
      share = (until - value) * per_value;
      color = last_.within(0.5F * (value + until));
      clear = transfer_.transmittance(color.a, share * steps);
      const float weight = (1 - sum.color.a) * (1 - clear);
      const float part = saturated(quotient(weight, sum.color.a + weight));
      sum = {{mix(sum.color.r, color.r, part), mix(sum.color.g, color.g, part), mix(sum.color.b, color.b, part),
              sum.color.a + weight},
             mix(sum.share, saturated((value - from) * per_value) + 0.5F * clear * share, part)};
    }
    return sum;
  }

 private:
  const Transfer& transfer_;
  Segment last_;  // most steps begin in the segment where the one before ended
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
