#pragma once

#include "ray/pixel.hpp"

// A slab of slices gives each ray a partial result, and those merge into what the whole ray would have given. Rays keep
// the whole stack's coordinates and lattice, and each step belongs to exactly one slab, so there are no seams.
namespace lamina::ray {

/// The steps that begin within a range of the grid's z.
struct Part {
  float low = -infinity;
  float high = infinity;

  [[nodiscard]] LAMINA_HD Ray of(Ray ray) const {
    if (std::fabs(ray.step.z) < 1e-30F) {
      if (!(ray.origin.z >= low && ray.origin.z < high)) ray.end = ray.begin;
      return ray;
    }
    const float a = std::ceil((low - ray.origin.z) / ray.step.z);
    const float b = std::ceil((high - ray.origin.z) / ray.step.z);
    ray.begin = greater(ray.begin, lesser(a, b));
    ray.end = lesser(ray.end, greater(a, b));
    return ray;
  }
};

/// Of one ray.
struct Partial {
  /// Of material, premultiplied. Of colour voxels, the extreme's colour, or the sum.
  Rgba color;
  /// The heaviest step's weight, the best sample, or the length that a mean is over. The default stands for no steps.
  float score = -infinity;
  /// Of that best sample.
  float score_time = infinity;
  /// The extreme or the sum; of material, above 0 if the ray meets lower slices first.
  float value = 0;
  float time = infinity;

  [[nodiscard]] LAMINA_HD bool is_empty() const { return score == -infinity; }
};

/// `lower` is of the lower slices.
LAMINA_HD Partial merged(Method method, const Partial& lower, const Partial& higher) {
  if (lower.is_empty() || higher.is_empty()) return lower.is_empty() ? higher : lower;
  if (method == Method::mean)
    return {lower.color + higher.color, lower.score + higher.score, 0, lower.value + higher.value};
  if (!is_material(method)) {
    return lower.score > higher.score || (lower.score == higher.score && lower.score_time <= higher.score_time)
               ? lower
               : higher;
  }
  const Partial& front = lower.value > 0 ? lower : higher;
  const Partial& back = lower.value > 0 ? higher : lower;
  const float back_weight = (1 - front.color.a) * back.score;
  return {over(front.color, back.color), greater(front.score, back_weight), 0, front.value,
          back_weight > front.score ? back.time : front.time};
}

LAMINA_HD Partial material_partial(const Ray& ray, const Shot& shot, float heaviest) {
  return {shot.color, heaviest, 0, ray.step.z > 0 ? 1.0F : -1.0F, shot.time};
}

/// `part` is of `ray`, and hits.
template <class Volumes>
LAMINA_HD Partial composite_part(const Cast& cast, const Volumes& volumes, const Ray& ray, const Ray& part) {
  float heaviest = 0;
  const Shot shot = composite(cast, volumes, ray, part, [&](float /*time*/, float weight, Rgba /*color*/) {
    heaviest = greater(heaviest, weight);
  });
  return material_partial(ray, shot, heaviest);
}

/// Plain volumes serve only for material.
template <class Field>
LAMINA_HD Partial shoot_part(const Cast& cast, const PlainVolumes<Field>& volumes, const Ray& ray, const Ray& part) {
  return composite_part(cast, volumes, ray, part);
}

template <class Volumes>
LAMINA_HD Partial shoot_part(const Cast& cast, const Volumes& volumes, const Ray& ray, const Ray& part) {
  if (is_material(cast.method)) return composite_part(cast, volumes, ray, part);
  if (cast.method == Method::mean) {
    const Total total = total_of(part, [&](Float3 p) { return shown_value(volumes, p); });
    return {cast.has_color_voxels ? color_sum(cast, volumes, part, 0) : Rgba{}, total.length, 0, total.sum};
  }
  const float sign = cast.method == Method::maximum ? 1 : -1;
  Best best = best_step(cast, volumes, part, sign);
  Partial partial{{}, best.value, best.time};
  refine(cast, volumes, ray, sign, best);
  partial.value = sign * best.value;
  partial.time = best.time;
  if (cast.has_color_voxels && !partial.is_empty()) partial.color = color_sum(cast, volumes, ray, best.time);
  return partial;
}

/// From the merged partials of all slabs. It reads the layers, but not the main stack.
template <class Volumes>
LAMINA_HD Shot finish(const Cast& cast, const Volumes& volumes, const Ray& ray, const Partial& all) {
  if (is_material(cast.method)) return {all.color, all.time};
  const bool is_mean = cast.method == Method::mean;
  Projected projected;
  if (is_mean && all.score > 0) projected = {all.value / all.score, 0.5F * (ray.begin + ray.end)};
  if (!is_mean && !all.is_empty()) projected = {all.value, all.time};
  return with_layers(
      cast, volumes, ray,
      cast.has_color_voxels ? windowed_color(cast.palette, all.color, projected) : windowed(cast.palette, projected));
}

/// One slab's turn in a frame. `partials` has one for each ray of each pixel of the rows that are drawn.
struct Pass {
  Partial* partials = nullptr;
  Part part;
  /// Whether this slab's slices are above those of the passes before.
  bool is_higher = true;
  /// The partials hold nothing yet.
  bool clears = false;
  bool adds = true;
};

/// Adds the slab to one pixel's partials, and then writes the pixel if `out` has any.
template <class Volumes>
LAMINA_HD void pass_pixel(const Cast& cast, const Volumes& volumes, int x, int y, const Pass& pass, const Output& out) {
  const int cells = cast.supersampling * cast.supersampling;
  Partial* partials = pass.partials + (static_cast<std::size_t>(y) * cast.width + x) * cells;
  for (int cell = 0; cell < cells && pass.clears; ++cell) partials[cell] = {};
  cast_pixel(cast, x, y, out, [&](const Ray& ray, int cell) {
    const Ray part = pass.part.of(ray);
    if (pass.adds && part.hits()) {
      const Partial before = partials[cell];
      const bool is_hidden = is_material(cast.method) && (ray.step.z > 0) == pass.is_higher &&
                             1 - before.color.a <= cast.least_transmittance;
      if (!is_hidden) {
        const Partial own = shoot_part(cast, volumes, ray, part);
        partials[cell] = merged(cast.method, pass.is_higher ? before : own, pass.is_higher ? own : before);
      }
    }
    if constexpr (!Volumes::is_plain) {
      if (out.pixels != nullptr) return finish(cast, volumes, ray, partials[cell]);
    }
    return Shot{};
  });
}

}  // namespace lamina::ray
