#pragma once

#include "ray/march.hpp"
#include "ray/project.hpp"
#include "ray/random.hpp"

// From a pixel to its colour, in every mode but `cinematic`.
namespace lamina::ray {

[[nodiscard]] LAMINA_HD bool is_material(Method method) {
  return method == Method::composite || method == Method::paths;
}

/// The ray through a cell of the picture's grid of `supersampling` cells a pixel along each side.
LAMINA_HD Ray ray_through(const Cast& cast, int column, int row) {
  const float cell = quotient(1, static_cast<float>(cast.supersampling));
  Ray ray =
      cast.clipped(cast.lens.ray((static_cast<float>(column) + 0.5F) * cell, (static_cast<float>(row) + 0.5F) * cell));
  if (cast.far_mm != nullptr) {
    const int pixel = row / cast.supersampling * cast.width + column / cast.supersampling;
    const float far = ray.eye + quotient(cast.far_mm[pixel], cast.step_mm);
    if (far < ray.end) ray.end = greater(ray.begin, far);
  }
  if (is_material(cast.method)) ray.jitter(jitter_of(column, row));
  return ray;
}

template <class Volumes>
LAMINA_HD Shot shoot_composite(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  return composite(cast, volumes, ray, ray, [](float /*time*/, float /*weight*/, Rgba /*color*/) {});
}

template <class Volumes>
LAMINA_HD Shot shoot_maximum(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  return windowed(cast.palette, extreme(cast, volumes, ray, 1));
}

template <class Volumes>
LAMINA_HD Shot shoot_any(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  return is_material(cast.method) ? shoot_composite(cast, volumes, ray) : project(cast, volumes, ray);
}

/// Writes the pixel at (x, y) of the rows that are drawn: the mean of `shoot(ray, cell)` over its rays, and their least
/// depth.
template <class Shoot>
LAMINA_HD void cast_pixel(const Cast& cast, int x, int y, const Output& out, const Shoot& shoot) {
  const int side = cast.supersampling;
  Rgba sum;
  float nearest = infinity;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const Ray ray = ray_through(cast, x * side + column, (cast.top + y) * side + row);
      if (!ray.hits()) continue;
      const Shot shot = shoot(ray, row * side + column);
      sum = sum + shot.color;
      nearest = lesser(nearest, shot.time - ray.eye);
    }
  }
  const std::size_t index = static_cast<std::size_t>(y) * cast.width + x;
  const float share = quotient(1, static_cast<float>(side * side));
  const Rgba mean{sum.r * share, sum.g * share, sum.b * share, sum.a * share};
  if (out.pixels != nullptr) out.pixels[index] = pack_pixel(over(mean, cast.background));
  if (out.depths_mm != nullptr) out.depths_mm[index] = nearest * cast.step_mm;
}

}  // namespace lamina::ray
