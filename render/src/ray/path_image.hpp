#pragma once

#include "ray/path.hpp"

// The passes over a cinematic picture that cast no rays: adaptive sampling, the denoiser, and tone mapping.
//
// The denoiser's guide is the picture lit by the same lamps, but without shadows or bounces. It has no noise, and has
// all the detail of coverage, colour and normals. Only the ratio of the traced light to it is blurred, by an à-trous
// filter that stops at edges in the guide. So a vessel is there exactly if the guide's rays meet it.
namespace lamina::ray {

/// From light to what a screen shows: a gentle toe, a long shoulder that never clips, and the screen's gamma.
LAMINA_HD float tone(float light) {
  const float lifted = power(lesser(greater(0.0F, light), 1e6F), 1.2F);
  return power(lifted * inverse_root(lifted * lifted + 1.1F), 1 / 2.2F);
}

/// An earlier frame from another camera, whose estimates are used again.
struct History {
  /// They are null if there is none.
  PathPlanes planes;
  int width = 0;
  int height = 0;
  RaySource source;
  /// Takes a point from this frame's camera axes to that frame's, in steps from their anchors.
  Affine from_current;
  /// The share of its weight that it keeps.
  float decay = 0;
};

struct PathImagePass {
  enum class Step : std::uint8_t { clear, choose_rate, first_filter, second_filter, finish };

  /// The rows above and below a pixel that its colour depends on.
  static constexpr int reach = 12;

  Step step = Step::clear;
  int width = 0;
  int top = 0;
  int height = 0;
  RaySource source;
  PathPlanes planes;
  History history;
  /// Between the second pass of the filter and the last.
  LightEstimate* scratch = nullptr;
  int guide_rays = 0;
  /// From 1 down to 0, as samples grow.
  float strength = 1;
  float exposure = 1;
  Rgba background;
  std::uint32_t* pixels = nullptr;

  LAMINA_HD void run(int x, int y) const {
    const std::size_t pixel = index(x, y);
    if (step == Step::clear) {
      planes.light[pixel] = {};
      planes.counts[pixel] = {};
    } else if (step == Step::choose_rate) {
      planes.counts[pixel].earlier_paths = planes.counts[pixel].paths;
      planes.counts[pixel].rate = rate_at(x, y);
    } else if (step == Step::first_filter) {
      planes.estimates[pixel] = with_history(x, y, filtered<1>(x, y, 1, nullptr, {1, 0.7F}));
    } else if (step == Step::second_filter) {
      scratch[pixel] = filtered<1>(x, y, 2, planes.estimates, {1, 0.65F});
    } else {
      pixels[pixel] = pack_pixel(background, color_at(x, y));
    }
  }

 private:
  struct Guide {
    Float3 light;
    float coverage = 0;
    float t = 0;
  };

  [[nodiscard]] LAMINA_HD std::size_t index(int x, int y) const { return static_cast<std::size_t>(y) * width + x; }

  // More paths where a single one varies more on the screen, as the pixels around it show.
  [[nodiscard]] LAMINA_HD float rate_at(int x, int y) const {
    constexpr int radius = 3;
    constexpr float usual_deviation = 0.25F;
    float light = 0;
    float paths = 0;
    float light_spread = 0;
    float coverage_spread = 0;
    float freedom = 0;
    for (int row = greater(0, y - radius); row <= lesser(height - 1, y + radius); ++row) {
      for (int column = greater(0, x - radius); column <= lesser(width - 1, x + radius); ++column) {
        const Rgba sum = planes.light[index(column, row)];
        const float count = planes.counts[index(column, row)].paths;
        const float own = brightness(rgb_of(sum));
        light += own;
        paths += count;
        freedom += count - 1;
        light_spread += planes.counts[index(column, row)].squares - quotient(own * own, count);
        coverage_spread += sum.a - quotient(sum.a * sum.a, count);
      }
    }
    const float mean = quotient(light, paths) * exposure;
    const float deviation = square_root(greater(0.0F, quotient(light_spread, freedom))) * exposure;
    const float on_screen = 0.5F * (tone(mean + deviation) - tone(mean - deviation));
    const float variance = on_screen * on_screen + 0.25F * quotient(coverage_spread, freedom);
    return clamp(square_root(variance) * (1 / usual_deviation), 0.25F, 2.0F);
  }

  [[nodiscard]] LAMINA_HD Guide guide_at(std::size_t pixel) const {
    // No channel is 0, so that each has a ratio.
    constexpr float least = 0.004F;
    const Rgba sum = planes.guides[pixel];
    if (!(sum.a > 1e-6F)) return {{least, least, least}};
    const float scale = quotient(1, sum.a);
    return {rgb_of(sum) * scale + Float3{least, least, least}, quotient(sum.a, static_cast<float>(guide_rays)),
            planes.guide_depths[pixel] * scale};
  }

  [[nodiscard]] LAMINA_HD LightEstimate estimate_at(const LightEstimate* from, std::size_t pixel,
                                                    const Guide& guide) const {
    if (from != nullptr) return from[pixel];
    const Rgba sum = planes.light[pixel];
    // A path's light varies by about a third of the guide's.
    const float variance = 0.1F * sum.a * brightness(guide.light) * brightness(guide.light);
    return {{sum.r, sum.g, sum.b, variance}, premultiplied(guide.light, sum.a)};
  }

  // Adds another estimate. Its variance counts by the square of the weight.
  static LAMINA_HD void add_estimate(LightEstimate& sum, LightEstimate more, float weight) {
    more.traced.a *= weight;
    sum = {sum.traced + more.traced * weight, sum.guided + more.guided * weight};
  }

  static LAMINA_HD Float3 roots(Float3 v) { return {square_root(v.x), square_root(v.y), square_root(v.z)}; }

  static LAMINA_HD float pixel_steps(const RaySource& source, float t) {
    return greater(1e-6F, source.shift_x + source.tangent_x * t);
  }

  // A pixel on a silhouette has a depth between those of its neighbours, and must be allowed to join them. This is the
  // distance to the nearer of their least and greatest depth.
  [[nodiscard]] LAMINA_HD float depth_spread(int x, int y, float t) const {
    Range around{t, t};
    for (int side = 0; side < 4; ++side) {
      const int offset = side % 2 == 0 ? -1 : 1;
      const Guide other = guide_at(side < 2 ? index(greater(0, lesser(width - 1, x + offset)), y)
                                            : index(x, greater(0, lesser(height - 1, y + offset))));
      if (other.coverage > 0) around = {lesser(around.low, other.t), greater(around.high, other.t)};
    }
    return lesser(t - around.low, around.high - t);
  }

  // The squared difference of two ratios of traced to guided light, in units of its variance.
  static LAMINA_HD float ratio_distance(const LightEstimate& a, const LightEstimate& b) {
    const float per_a = quotient(1, brightness(rgb_of(a.guided)) + 1e-6F);
    const float per_b = quotient(1, brightness(rgb_of(b.guided)) + 1e-6F);
    const float difference = brightness(rgb_of(a.traced)) * per_a - brightness(rgb_of(b.traced)) * per_b;
    if (a.guided.a < 0.1F || b.guided.a < 0.1F) return 0;
    return quotient(difference * difference, a.traced.a * per_a * per_a + b.traced.a * per_b * per_b + 1e-6F);
  }

  // One pass of the filter, over `from` or else over the paths' own sums. Its constants were fitted to a chest CT.
  template <int Radius>
  [[nodiscard]] LAMINA_HD LightEstimate filtered(int x, int y, int stride, const LightEstimate* from,
                                                 const float (&taps)[Radius + 1]) const {
    const Guide own = guide_at(index(x, y));
    const LightEstimate centre = estimate_at(from, index(x, y), own);
    if (own.coverage == 0) return centre;
    const Float3 own_roots = roots(own.light);
    // Depths are no finer than a step, however small the pixels are.
    const float per_step = quotient(
        1, greater(1.0F, pixel_steps(source, own.t)) * static_cast<float>(stride) + 0.5F * depth_spread(x, y, own.t));
    LightEstimate sum = centre;
    for (int j = -Radius; j <= Radius; ++j) {
      for (int i = -Radius; i <= Radius; ++i) {
        const int column = x + i * stride;
        const int row = y + j * stride;
        if ((i == 0 && j == 0) || column < 0 || column >= width || row < 0 || row >= height) continue;
        const Guide other = guide_at(index(column, row));
        if (other.coverage == 0) continue;
        const LightEstimate estimate = estimate_at(from, index(column, row), other);
        const Float3 color = roots(other.light) - own_roots;
        const float slope = (other.t - own.t) * per_step;
        const float coverage = other.coverage - own.coverage;
        const float distance = 13 * dot(color, color) + 0.01F * slope * slope + 2.5F * coverage * coverage +
                               (from != nullptr ? 0.08F * ratio_distance(centre, estimate) : 0);
        const float weight = strength * taps[i < 0 ? -i : i] * taps[j < 0 ? -j : j];
        add_estimate(sum, estimate, quotient(weight, (1 + distance) * (1 + distance)));
      }
    }
    return sum;
  }

  // Adds the pixels of the earlier frame that showed the same point.
  [[nodiscard]] LAMINA_HD LightEstimate with_history(int x, int y, LightEstimate sum) const {
    const Guide own = guide_at(index(x, y));
    if (history.planes.estimates == nullptr || own.coverage == 0) return sum;
    const float across = static_cast<float>(x) + 0.5F;
    const float down = static_cast<float>(top + y) + 0.5F;
    const Float3 point = Float3{(across - source.axis_x) * source.shift_x, (down - source.axis_y) * source.shift_y, 0} +
                         direction_through(source, across, down) * own.t;
    const RaySource& old = history.source;
    const Float3 seen = history.from_current.origin + multiply(history.from_current.columns, point);
    const float pixel_size = pixel_steps(old, seen.z);
    const float old_x = old.axis_x + quotient(seen.x, pixel_size) - 0.5F;
    const float old_y = old.axis_y + quotient(seen.y, pixel_size) - 0.5F;
    const float t = quotient(seen.z, direction_through(old, old_x + 0.5F, old_y + 0.5F).z);
    const float tolerance = 3 * pixel_size + 2 + 2 * depth_spread(x, y, own.t);
    for (int corner = 0; corner < 4; ++corner) {
      const float column = round_down(old_x) + static_cast<float>(corner & 1);
      const float row = round_down(old_y) + static_cast<float>(corner >> 1);
      if (!is_index(column, history.width) || !is_index(row, history.height)) continue;
      const std::size_t pixel = static_cast<std::size_t>(row) * history.width + static_cast<std::size_t>(column);
      const float weight = history.planes.guides[pixel].a;
      // What was hidden then has another depth.
      if (!(magnitude(history.planes.guide_depths[pixel] - t * weight) < tolerance * weight)) continue;
      add_estimate(sum, history.planes.estimates[pixel],
                   history.decay * (1 - magnitude(column - old_x)) * (1 - magnitude(row - old_y)));
    }
    return sum;
  }

  // Premultiplied, as the screen shows it.
  [[nodiscard]] LAMINA_HD Rgba color_at(int x, int y) const {
    const Rgba sum = planes.light[index(x, y)];
    float coverage = quotient(sum.a, planes.counts[index(x, y)].paths);
    Float3 light = rgb_of(sum) * (sum.a > 0 ? quotient(1, sum.a) : 0);
    if (planes.guides != nullptr) {
      const Guide guide = guide_at(index(x, y));
      const auto [traced, guided] = filtered<2>(x, y, 4, scratch, {1, 0.38F, 0.19F});
      // Where no path has met anything, the light is a usual share of the guide's.
      constexpr float prior = 1e-3F;
      const auto channel = [&](float own, float traced_sum, float guided_sum) {
        return own * quotient(traced_sum + 0.4F * prior * own, guided_sum + prior * own);
      };
      light = {channel(guide.light.x, traced.r, guided.r), channel(guide.light.y, traced.g, guided.g),
               channel(guide.light.z, traced.b, guided.b)};
      const float trust = (1 - strength) * (1 - strength);
      coverage = mix(guide.coverage, coverage, trust * trust);
    }
    return premultiplied({tone(light.x * exposure), tone(light.y * exposure), tone(light.z * exposure)}, coverage);
  }
};

}  // namespace lamina::ray
