#pragma once

#include "ray/maths.hpp"

namespace lamina::ray {

/// Only a ray that all but lies in the lens's plane meets the volume further out, where floats no longer count steps.
inline constexpr float farthest_time = 4e6F;

/// A ray on a stack's grid. Its parameter t counts steps. Step k runs from node k to node k + 1.
struct Ray {
  Float3 origin;
  Float3 step;
  /// The part that is inside the volume and its cuts, and ahead of the eye.
  float begin = 0;
  float end = 0;
  /// The eye's parameter.
  float eye = 0;

  [[nodiscard]] LAMINA_HD bool hits() const { return begin < end; }
  [[nodiscard]] LAMINA_HD int first_step() const { return floor_to_int(begin); }
  [[nodiscard]] LAMINA_HD int end_step() const { return ceil_to_int(end); }
  [[nodiscard]] LAMINA_HD Float3 at(float time) const { return origin + step * time; }

  // The outer nodes lie on the ray's ends, so the first and the last step count by their true length.
  [[nodiscard]] LAMINA_HD float node(int k) const { return clamp(static_cast<float>(k), begin, end); }
  [[nodiscard]] LAMINA_HD float length_of(int k) const { return node(k + 1) - node(k); }
  [[nodiscard]] LAMINA_HD float middle_of(int k) const { return 0.5F * (node(k) + node(k + 1)); }

  /// Moves the nodes along the ray by a share of a step.
  LAMINA_HD void jitter(float share) { *this = {at(share), step, begin - share, end - share, eye - share}; }

  /// Keeps the part where `value + rate * t` is not negative.
  LAMINA_HD void keep(float value, float rate) {
    if (rate > 0) {
      begin = greater(begin, quotient(-value, rate));
    } else if (rate < 0) {
      end = lesser(end, quotient(-value, rate));
    } else if (!(value >= 0)) {
      end = -infinity;
    }
  }

  LAMINA_HD void keep_inside(Float3 low, Float3 high) {
    keep_between(origin.x, step.x, low.x, high.x);
    keep_between(origin.y, step.y, low.y, high.y);
    keep_between(origin.z, step.z, low.z, high.z);
    if (!(begin > -farthest_time && end < farthest_time)) end = begin;
  }

 private:
  LAMINA_HD void keep_between(float start, float rate, float low, float high) {
    if (std::fabs(rate) < 1e-30F) {
      if (!(start >= low && start < high)) end = -infinity;
      return;
    }
    const float a = quotient(low - start, rate);
    const float b = quotient(high - start, rate);
    begin = greater(begin, lesser(a, b));
    end = lesser(end, greater(a, b));
  }
};

/// The clip planes and the crop box's faces, on the grid.
struct Cuts {
  /// Keeps the points whose product with `normal` is at least `offset`.
  struct Plane {
    Float3 normal;
    float offset = 0;
  };

  Plane planes[12];
  int count = 0;

  LAMINA_HD void apply(Ray& ray) const {
    LAMINA_KEEP_ROLLED
    for (int i = 0; i < count; ++i) {
      ray.keep(dot(planes[i].normal, ray.origin) - planes[i].offset, dot(planes[i].normal, ray.step));
    }
  }
};

/// Makes the ray through each point of the picture.
///
/// t is 0 on a plane that faces the camera, through the volume's centre or the slice, and not at the eye: floats then
/// stay exact to a thousandth of a voxel however far away the eye and the patient's origin are.
struct Lens {
  /// Where the camera's axis passes through the picture, in pixels from its top left corner.
  float axis_x = 0;
  float axis_y = 0;
  float half_height = 0;
  /// On the grid: where the axis meets that plane, and the camera's axes, each one step long.
  Float3 anchor;
  Float3 forward;
  Float3 right;
  Float3 down;
  /// For each pixel off the axis: how far a ray leans, and how many steps aside it meets the plane.
  float lean = 0;
  float shift = 0;
  /// From the eye to the plane, in steps; negative if the plane is behind it.
  float eye_distance = 0;
  /// A slice's rays run over these parameters, wherever the eye is.
  Range slab;

  /// The unit direction of a ray along right, down and forward.
  [[nodiscard]] LAMINA_HD Float3 heading(float x, float y) const {
    const Float3 leaning{(x - axis_x) * lean, (y - axis_y) * lean, 1};
    return normalized(leaning);
  }

  [[nodiscard]] LAMINA_HD Float3 step_towards(Float3 heading) const {
    return right * heading.x + down * heading.y + forward * heading.z;
  }

  [[nodiscard]] LAMINA_HD Ray ray(float x, float y) const {
    const Float3 towards = heading(x, y);
    const float eye = quotient(-eye_distance, towards.z);
    const bool is_slice = slab.low < slab.high;
    return {anchor + (right * (x - axis_x) + down * (y - axis_y)) * shift, step_towards(towards),
            is_slice ? slab.low : eye, is_slice ? slab.high : infinity, eye};
  }
};

}  // namespace lamina::ray
