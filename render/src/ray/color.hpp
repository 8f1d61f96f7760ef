#pragma once

#include <cstdint>

#include "ray/maths.hpp"

namespace lamina::ray {

/// Of a colour voxel. The weights are exact in floats, so every back end finds the same number.
LAMINA_HD float brightness(Float3 rgb) { return 0.25F * rgb.x + 0.625F * rgb.y + 0.125F * rgb.z; }

/// Both are premultiplied.
LAMINA_HD Rgba over(Rgba front, Rgba back) {
  const float clear = 1 - front.a;
  return {front.r + clear * back.r, front.g + clear * back.g, front.b + clear * back.b, front.a + clear * back.a};
}

LAMINA_HD Rgba premultiplied(Rgba color) { return {color.r * color.a, color.g * color.a, color.b * color.a, color.a}; }

/// A window and its colour map.
struct Palette {
  static constexpr int most_stops = 9;

  Range window;
  bool inverted = false;
  int count = 2;
  /// Evenly spaced.
  Float3 stops[most_stops];

  [[nodiscard]] LAMINA_HD float share_of(float value) const {
    const float share = clamp((value - window.low) / (window.high - window.low), 0.0F, 1.0F);
    return inverted ? 1 - share : share;
  }

  [[nodiscard]] LAMINA_HD Rgba at_share(float share, float alpha = 1) const {
    const float place = share * static_cast<float>(count - 1);
    const int below = lesser(static_cast<int>(place), count - 2);
    const Float3 rgb = mix(stops[below], stops[below + 1], place - static_cast<float>(below));
    return {rgb.x, rgb.y, rgb.z, alpha};
  }
};

/// Bytes of red, green, blue and straight alpha, from the lowest up.
LAMINA_HD std::uint32_t pack_pixel(Rgba premultiplied) {
  const auto byte = [](float share) { return (static_cast<std::uint32_t>(clamp(share, 0.0F, 1.0F) * 510) + 1) / 2; };
  const std::uint32_t alpha = byte(premultiplied.a);
  if (alpha == 0) return 0;
  const float scale = quotient(1, premultiplied.a);
  return byte(premultiplied.r * scale) | byte(premultiplied.g * scale) << 8U | byte(premultiplied.b * scale) << 16U |
         alpha << 24U;
}

}  // namespace lamina::ray
