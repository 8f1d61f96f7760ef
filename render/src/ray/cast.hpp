#pragma once

#include <cstdint>

#include "ray/bricks.hpp"
#include "ray/material.hpp"

// From a pixel to its colour. Every back end runs this, with its own field.
namespace lamina::ray {

/// Turns what a ray found into a pixel.
struct Finish {
  Range window;
  bool inverted = false;
  Rgba background;  // premultiplied

  /// Premultiplied grey for a projected value, or nothing if the ray met no voxel.
  [[nodiscard]] LAMINA_HD Rgba windowed(float value) const {
    if (value == -infinity) return {};
    const float share = clamp((value - window.low) / (window.high - window.low), 0.0F, 1.0F);
    const float grey = inverted ? 1 - share : share;
    return {grey, grey, grey, 1};
  }

  /// Bytes of red, green, blue and straight alpha, from the lowest up.
  [[nodiscard]] LAMINA_HD std::uint32_t pixel(Rgba premultiplied) const {
    const float clear = 1 - premultiplied.a;
    const float alpha = premultiplied.a + clear * background.a;
    const auto byte = [](float share) {
      return static_cast<std::uint32_t>(std::lround(clamp(share, 0.0F, 1.0F) * 255));
    };
    if (byte(alpha) == 0) return 0;
    const auto channel = [&](float own, float behind) { return byte(quotient(own + clear * behind, alpha)); };
    return channel(premultiplied.r, background.r) | channel(premultiplied.g, background.g) << 8U |
           channel(premultiplied.b, background.b) << 16U | byte(alpha) << 24U;
  }
};

/// All that the rays of one frame share. Its pointers are into the memory of whoever casts them.
struct Cast {
  int width = 0;
  int height = 0;
  Lens lens;
  VolumeLayout layout;
  Transfer transfer;
  Shading shading;
  BrickMap bricks;
  /// A ray ends once it lets less light through than this.
  float least_transmittance = 0;
  Finish finish;
};

/// Premultiplied colour, front to back.
template <class Field>
LAMINA_HD Rgba composite(const Cast& cast, const Field& field, const Ray& ray) {
  Rgba sum;
  float clear = 1;
  BrickWalker walker(cast.bricks.grid, ray);
  const int end = ray.end_sample();
  for (int k = ray.first_sample(); k < end && clear > cast.least_transmittance;) {
    if (cast.bricks.distances != nullptr) {
      const int distance = cast.bricks.distances[cast.bricks.grid.index(walker.move_to(ray.time_of(k)))];
      if (distance > 0) {
        k = walker.sample_beyond(distance, k);
        continue;
      }
    }
    float values[Field::batch];
    for (int i = 0; i < Field::batch; ++i) values[i] = field.at(ray.point_of(k + i));
    for (int i = 0; i < Field::batch; ++i, ++k) {
      if (!cast.transfer.may_show(values[i]) || k >= end || clear <= cast.least_transmittance) continue;
      const Float3 point = ray.point_of(k);
      Rgba color = cast.transfer.at(values[i]);
      if (color.a <= 0 || !field.contains(point)) continue;
      if (cast.shading.enabled) color = cast.shading.lit(color, gradient(field, point), ray.step);
      const float stopped = clear * (1 - cast.transfer.transmittance(color.a, ray.length_of(k)));
      sum = {sum.r + color.r * stopped, sum.g + color.g * stopped, sum.b + color.b * stopped};
      clear -= stopped;
    }
  }
  sum.a = 1 - clear;
  return sum;
}

/// The largest sample, exact as far as the window tells values apart; minus infinity if there is none.
template <class Field>
LAMINA_HD float maximum(const Cast& cast, const Field& field, const Ray& ray) {
  float best = -infinity;
  BrickWalker walker(cast.bricks.grid, ray);
  const int end = ray.end_sample();
  for (int k = ray.first_sample(); k < end;) {
    // Until it has one sample, a ray cannot tell black from the background.
    if (cast.bricks.distances != nullptr && best > -infinity) {
      if (best > cast.finish.window.high) break;
      const std::size_t brick = cast.bricks.grid.index(walker.move_to(ray.time_of(k)));
      const int distance = cast.bricks.distances[brick];
      if (distance > 0 || cast.bricks.ranges[brick].high <= best) {
        k = walker.sample_beyond(greater(distance, 1), k);
        continue;
      }
    }
    for (int i = 0; i < Field::batch; ++i, ++k) {
      const Float3 point = ray.point_of(lesser(k, end - 1));
      if (field.contains(point)) best = greater(best, field.at(point));
    }
  }
  return best;
}

template <bool Mip, class Field>
LAMINA_HD std::uint32_t cast_pixel(const Cast& cast, const Field& field, int x, int y) {
  const Ray ray = cast.lens.ray(x, y, cast.layout.low, cast.layout.high);
  if (!ray.hits() || cast.layout.size.z == 0) return cast.finish.pixel({});
  if constexpr (Mip) {
    return cast.finish.pixel(cast.finish.windowed(maximum(cast, field, ray)));
  } else {
    return cast.finish.pixel(composite(cast, field, ray));
  }
}

}  // namespace lamina::ray
