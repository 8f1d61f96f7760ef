#pragma once

#include "ray/march.hpp"
#include "ray/studio.hpp"

// Volumetric path tracing. Where a path collides, the material acts as a glossy surface with the chance that shading
// gives it for being one, and else scatters evenly. At each collision one lamp is asked for its light, and the dome is
// found by paths that escape.
namespace lamina::ray {

template <class Volumes>
class Path {
 public:
  LAMINA_HD Path(const Cast& cast, const Volumes& volumes, int column, int row, int number)
      : cast_(cast), volumes_(volumes), dice_(scramble(scramble(cast.paths.seed) + (row << 14U | column)), number) {
    const float x = static_cast<float>(column) + dice_.next();
    const float y = static_cast<float>(row) + dice_.next();
    heading_ = cast.lens.heading(x, y);
    ray_ = cast.lens.ray(x, y);
  }

  /// The light that it brings, with an alpha of 1 if it meets anything.
  [[nodiscard]] LAMINA_HD Rgba trace() {
    // Paths and shadows share one march, which keeps a GPU's threads together and the code small.
    for (bool is_shadow = false;; is_shadow = !is_shadow) {
      // A shadow that is all but black is cut short by chance, and the others make up for it.
      constexpr float faint = 0.25F;
      const float cutoff = dice_.next() * (is_shadow ? faint : 1);
      const float clear = march(cutoff);
      if (is_shadow) {
        if (clear > cutoff) light_ = light_ + lamp_light_ * greater(clear, faint);
        if (!goes_on()) break;
        aim(heading_);
      } else if (clear > cutoff) {
        if (bounces_ > 0) light_ = light_ + carried_ * dome_light(heading_);
        break;
      } else if (!scatter()) {
        break;
      }
    }
    return {light_.x, light_.y, light_.z, bounces_ > 0 ? 1.0F : 0.0F};
  }

 private:
  // Returns the light that is left when the ray ends or that falls to `cutoff`; then `hit_` is where.
  LAMINA_HD float march(float cutoff) {
    ray_ = cast_.clipped(ray_);
    if (!ray_.hits()) return 1;
    ray_.jitter(dice_.next());
    float clear = 1;
    Marcher<Volumes>(cast_, volumes_, ray_, bounces_ > 0 ? cast_.paths.pace : 1, bounces_ == 0)
        .run([&](const Matter& matter) {
          clear *= 1 - matter.color.a;
          hit_ = matter;
          return clear > cutoff;
        });
    return clear;
  }

  LAMINA_HD void aim(Float3 heading) {
    ray_ = {start_, cast_.lens.step_towards(heading) * cast_.paths.pace, 0, infinity};
  }

  // Aims the ray at a lamp, and turns `heading_` to where the path goes after that. False if the path ends here.
  LAMINA_HD bool scatter() {
    const auto linear = [](float shown) { return power(saturated(shown), 2.2F); };
    const Float3 albedo{linear(hit_.color.r), linear(hit_.color.g), linear(hit_.color.b)};
    ++bounces_;
    if (hit_.role == fused_role) {
      light_ = light_ + carried_ * albedo * 2.5F;
      return false;
    }
    if (bounces_ > cast_.paths.bounces) return false;

    const Lens& lens = cast_.lens;
    const Float3 differences = differences_at(cast_, volumes_, ray_, hit_);
    const Float3 g = Float3{dot(differences, lens.right), dot(differences, lens.down), dot(differences, lens.forward)} *
                     cast_.shading.along_scale;
    const float squared = dot(g, g);
    const bool is_surface = dice_.next() * (squared + 1) < squared && squared < 1e36F;
    const Float3 normal = is_surface ? g * (inverse_root(squared) * (dot(g, heading_) > 0 ? -1.0F : 1.0F)) : Float3{};
    const Lamp chosen = choose_lamp(normal, dice_);
    // A cloud gives back half of what a surface that faces the lamp does: twice the physical share, which makes up for
    // the many bounces that are not traced.
    const Float3 reflected = is_surface ? reflect(albedo, normal, chosen.direction) : albedo * 0.5F;
    lamp_light_ = carried_ * reflected * chosen.light;
    carried_ = carried_ * albedo;
    // With the normal added, an even direction becomes a cosine-weighted one.
    heading_ = normalized(normal + any_direction(dice_) * 0.999F);
    // A path collides a little below a surface, which would shadow itself.
    start_ = ray_.at(hit_.time) + lens.step_towards(normal) * cast_.paths.lift;
    aim(chosen.direction);
    return true;
  }

  // Lambert under a Blinn-Phong coat.
  [[nodiscard]] LAMINA_HD Float3 reflect(Float3 albedo, Float3 normal, Float3 to_lamp) const {
    const float gloss = cast_.paths.gloss;
    const float sharpness = mix(8, 90, gloss);
    const float aligned = greater(0.0F, dot(normal, normalized(to_lamp - heading_ * 0.999F)));
    const float coat = 0.1F * gloss * (sharpness + 8) / 8 * power(aligned, sharpness);
    return (albedo + Float3{coat, coat, coat}) * greater(0.0F, dot(normal, to_lamp));
  }

  // Dim paths end by chance, and the others make up for them.
  [[nodiscard]] LAMINA_HD bool goes_on() {
    if (bounces_ == 1) return true;
    const float chance = lesser(0.8F, greater(carried_.x, greater(carried_.y, carried_.z)));
    if (dice_.next() >= chance) return false;
    carried_ = carried_ * (1 / chance);
    return true;
  }

  const Cast& cast_;
  const Volumes& volumes_;
  Dice dice_;
  Ray ray_;
  Float3 heading_;
  Float3 start_;
  Matter hit_;
  Float3 carried_{1, 1, 1};
  Float3 lamp_light_;
  Float3 light_;
  int bounces_ = 0;
};

/// Adds the paths from `first` up to `end` to a pixel's sum, and writes the pixel.
template <class Volumes>
LAMINA_HD void trace_pixel(const Cast& cast, const Volumes& volumes, int x, int y, int first, int end,
                           const Output& out) {
  const std::size_t index = static_cast<std::size_t>(y) * cast.width + x;
  Rgba sum = first > 0 ? out.sums[index] : Rgba{};
  for (int number = first; number < end; ++number)
    sum = sum + Path<Volumes>(cast, volumes, x, cast.top + y, number).trace();
  out.sums[index] = sum;
  const float scale = sum.a > 0 ? cast.paths.exposure / sum.a : 0;
  const Rgba color{tone(sum.r * scale), tone(sum.g * scale), tone(sum.b * scale), sum.a / static_cast<float>(end)};
  out.pixels[index] = pack_pixel(over(premultiplied(color), cast.background));
}

}  // namespace lamina::ray
