#pragma once

#include "ray/maths.hpp"

namespace lamina::ray {

/// A ray on the stack's grid. Its parameter t counts steps, and sample k stands for the stretch from k to k + 1.
struct Ray {
  Float3 origin;
  Float3 step;
  /// The part that is inside the volume and ahead of the eye.
  float begin = 0;
  float end = 0;

  [[nodiscard]] LAMINA_HD bool hits() const { return begin < end; }
  [[nodiscard]] LAMINA_HD int first_sample() const { return floor_to_int(begin); }
  [[nodiscard]] LAMINA_HD int end_sample() const { return ceil_to_int(end); }

  // The first and the last stretch count by their true length, and are sampled in their true middle.
  [[nodiscard]] LAMINA_HD float length_of(int k) const { return stretch_end(k) - stretch_begin(k); }
  [[nodiscard]] LAMINA_HD float time_of(int k) const { return 0.5F * (stretch_begin(k) + stretch_end(k)); }
  [[nodiscard]] LAMINA_HD Float3 point_of(int k) const { return origin + step * time_of(k); }

 private:
  [[nodiscard]] LAMINA_HD float stretch_begin(int k) const { return greater(static_cast<float>(k), begin); }
  [[nodiscard]] LAMINA_HD float stretch_end(int k) const { return lesser(static_cast<float>(k + 1), end); }
};

/// Makes the ray of each pixel.
///
/// t is 0 on the plane that faces the camera through the volume's centre, not at the eye: floats then stay exact to a
/// thousandth of a voxel however far away the eye and the patient's origin are.
struct Lens {
  /// The pixel, not rounded, that the camera's axis passes through. Off the picture's middle, it draws a tile.
  float axis_x = 0;
  float axis_y = 0;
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

  [[nodiscard]] LAMINA_HD Ray ray(int x, int y, Float3 low, Float3 high) const {
    const float u = static_cast<float>(x) + 0.5F - axis_x;
    const float v = static_cast<float>(y) + 0.5F - axis_y;
    const Float3 aside = right * u + down * v;
    const float stretch = std::sqrt(1 + (u * u + v * v) * lean * lean);
    Ray ray{anchor + aside * shift, (forward + aside * lean) * (1 / stretch), -eye_distance * stretch, infinity};
    clip(ray, ray.origin.x, ray.step.x, low.x, high.x);
    clip(ray, ray.origin.y, ray.step.y, low.y, high.y);
    clip(ray, ray.origin.z, ray.step.z, low.z, high.z);
    // Only a ray that all but lies in the plane meets the volume further out, where floats no longer count steps.
    constexpr float farthest = 4e6F;
    if (!(ray.begin > -farthest && ray.end < farthest)) ray.end = ray.begin;
    return ray;
  }

 private:
  static LAMINA_HD void clip(Ray& ray, float origin, float step, float low, float high) {
    if (step == 0) {
      if (!(origin >= low && origin < high)) ray.end = -infinity;
      return;
    }
    const float a = (low - origin) / step;
    const float b = (high - origin) / step;
    ray.begin = greater(ray.begin, lesser(a, b));
    ray.end = lesser(ray.end, greater(a, b));
  }
};

}  // namespace lamina::ray
