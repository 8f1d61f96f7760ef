#pragma once

#include "ray/march.hpp"
#include "ray/studio.hpp"

// Volumetric path tracing. Where a path collides, the material acts as a glossy surface with the chance that shading
// gives it for being one, and else scatters evenly. Each collision samples one lamp (next event estimation), and the
// dome is found by paths that escape.
namespace lamina::ray {

/// The sink of a path's ray, which collides where its transmittance falls to a random cutoff.
struct CollisionSink {
  static constexpr bool shades = false;

  float transmittance = 1;
  float cutoff = 0;
  Sample hit{};

  LAMINA_HD void add(const Sample& sample) {
    if (transmittance <= cutoff || sample.color.a <= 0) return;
    transmittance *= 1 - sample.color.a;
    hit = sample;
  }
};

template <class Reader>
class Path {
 public:
  LAMINA_HD Path(const Cast& cast, int column, int row, int number)
      : cast_(cast), random_(scramble(scramble(cast.paths.seed) + (row << 14U | column)), number) {
    const float x = static_cast<float>(column) + random_.next();
    const float y = static_cast<float>(row) + random_.next();
    direction_ = direction_through(cast.source, x, y);
    ray_ = ray_through_point(cast, cast.source, x, y, infinity).ray;
  }

  /// The radiance that it brings, with an alpha of 1 if it meets anything.
  [[nodiscard]] LAMINA_HD Rgba trace() {
    // Paths and shadows share one march, which keeps a GPU's threads together and the code small.
    for (bool is_shadow = false;; is_shadow = !is_shadow) {
      // Russian roulette for a shadow that is all but black.
      constexpr float faint = 0.25F;
      const float cutoff = random_.next() * (is_shadow ? faint : 1);
      const float transmittance = follow_ray(cutoff);
      if (is_shadow) {
        if (transmittance > cutoff) radiance_ = radiance_ + lamp_radiance_ * greater(transmittance, faint);
        if (!survives_roulette()) break;
        aim(direction_);
      } else if (transmittance > cutoff) {
        if (bounces_ > 0) radiance_ = radiance_ + throughput_ * dome_light(direction_);
        break;
      } else if (!scatter()) {
        break;
      }
    }
    return {radiance_.x, radiance_.y, radiance_.z, bounces_ > 0 ? 1.0F : 0.0F};
  }

 private:
  // Returns the transmittance where the ray ends or where that falls to `cutoff`; then `hit_` is the collision.
  LAMINA_HD float follow_ray(float cutoff) {
    if (!ray_.hits()) return 1;
    ray_ = jittered(ray_, random_.next());
    CollisionSink sink{1, cutoff, hit_};
    composite_ray<Reader>(cast_, ray_, sink, bounces_ == 0 ? 1 : cast_.paths.secondary_step, false);
    hit_ = sink.hit;
    return sink.transmittance;
  }

  LAMINA_HD void aim(Float3 direction) {
    ray_ = clipped_ray(cast_, start_, step_towards(cast_.source, direction) * cast_.paths.secondary_step, 0, infinity);
  }

  [[nodiscard]] LAMINA_HD Float3 gradient_at_hit(const Volume& volume) const {
    const Ray own = Reader::is_plain ? ray_ : ray_in_volume(volume, ray_, true);
    const Float3 point = own.at(hit_.t);
    if (!Reader::is_plain && volume.appearance == Appearance::labels)
      return label_gradient<Reader>(volume, point, label_at<Reader>(volume.field, point, true), true);
    return with_cut_surfaces<Reader>(volume, ray_, own.begin, hit_.t, material_gradient<Reader>(volume, point, true),
                                     true);
  }

  // Aims the ray at a lamp, and turns `direction_` to where the path goes after that. False if the path ends here.
  LAMINA_HD bool scatter() {
    const auto linear = [&](float premultiplied) {
      return power(saturated(quotient(premultiplied, hit_.color.a)), 2.2F);
    };
    const Float3 albedo{linear(hit_.color.r), linear(hit_.color.g), linear(hit_.color.b)};
    const Volume& volume = cast_.volume(Reader::has_other_volumes ? static_cast<int>(hit_.volume) : 0);
    ++bounces_;
    if (volume.appearance == Appearance::fusion || volume.appearance == Appearance::channel) {
      radiance_ = radiance_ + throughput_ * albedo * 2.5F;
      return false;
    }
    if (bounces_ > cast_.paths.bounces) return false;

    const RaySource& source = cast_.source;
    const Float3 on_grid = gradient_at_hit(volume);
    const Float3 g = Float3{dot(on_grid, source.right), dot(on_grid, source.down), dot(on_grid, source.forward)} *
                     cast_.shading.step_scale;
    const float squared = dot(g, g);
    const bool is_surface = random_.next() * (squared + 1) < squared && squared < 1e36F;
    const Float3 normal = is_surface ? g * (inverse_root(squared) * (dot(g, direction_) > 0 ? -1.0F : 1.0F)) : Float3{};

    const Lamp chosen = choose_lamp(normal, random_);
    // A cloud gives back half of what a surface that faces the lamp does: twice the physical share, which makes up for
    // the many bounces that are not traced.
    const Float3 reflected = is_surface ? reflect(albedo, normal, chosen.direction) : albedo * 0.5F;
    lamp_radiance_ = throughput_ * reflected * chosen.light;
    throughput_ = throughput_ * albedo;
    // With the normal added, an even direction becomes a cosine-weighted one.
    direction_ = normalized(normal + any_direction(random_) * 0.999F);
    // A path collides a little below a surface, which would shadow itself.
    start_ = ray_.at(hit_.t) + step_towards(source, normal) * cast_.paths.surface_offset;
    aim(chosen.direction);
    return true;
  }

  // Lambert under a Blinn-Phong coat.
  [[nodiscard]] LAMINA_HD Float3 reflect(Float3 albedo, Float3 normal, Float3 to_lamp) const {
    const float gloss = cast_.paths.gloss;
    const float sharpness = mix(8, 90, gloss);
    const float aligned = greater(0.0F, dot(normal, normalized(to_lamp - direction_ * 0.999F)));
    const float coat = 0.1F * gloss * (sharpness + 8) / 8 * power(aligned, sharpness);
    return (albedo + Float3{coat, coat, coat}) * greater(0.0F, dot(normal, to_lamp));
  }

  // Russian roulette: dim paths end by chance, and the others make up for them.
  [[nodiscard]] LAMINA_HD bool survives_roulette() {
    if (bounces_ == 1) return true;
    const float chance = lesser(0.8F, greater(throughput_.x, greater(throughput_.y, throughput_.z)));
    if (random_.next() >= chance) return false;
    throughput_ = throughput_ * (1 / chance);
    return true;
  }

  const Cast& cast_;
  PathRandom random_;
  Ray ray_{};
  Float3 direction_;
  Float3 start_;
  Sample hit_{};
  Float3 throughput_{1, 1, 1};
  Float3 lamp_radiance_;
  Float3 radiance_;
  int bounces_ = 0;
};

/// Adds the paths from `first` up to `end` to a pixel's sum, and writes the pixel.
template <class Reader>
LAMINA_HD void trace_pixel(const Cast& cast, int x, int y, int first, int end, const Output& out) {
  const std::size_t index = static_cast<std::size_t>(y) * cast.width + x;
  Rgba sum = first > 0 ? out.sums[index] : Rgba{};
  for (int number = first; number < end; ++number) sum = sum + Path<Reader>(cast, x, cast.top + y, number).trace();
  out.sums[index] = sum;
  const float scale = sum.a > 0 ? cast.paths.exposure / sum.a : 0;
  const Float3 color{tone(sum.r * scale), tone(sum.g * scale), tone(sum.b * scale)};
  out.pixels[index] = pack_pixel(cast, premultiplied(color, sum.a / static_cast<float>(end)));
}

}  // namespace lamina::ray
