#pragma once

#include <functional>
#include <string>
#include <vector>

#include "canvas.hpp"
#include "lamina/scene.hpp"

namespace lamina::detail {

/// What a colour bar shows: a range of values, and the colour at each fraction of that range.
struct ColorScale {
  double low = 0;
  double high = 1;
  std::string unit;
  /// One, or more side by side if panels show the same range in different colours.
  std::vector<std::function<Color(double fraction)>> ramps;
  bool is_fused = false;
};

/// A file that stores SUV has the unit "g/ml", and a PET that was converted while loading has the unit "SUV".
[[nodiscard]] inline bool is_suv(const Metadata& metadata) {
  return metadata.modality == "PT" && (metadata.unit == "g/ml" || metadata.unit == "SUV");
}

/// Those of the main stack, the fused stack and `Layers::volumes`, where they have one. The scene must be `resolved`.
[[nodiscard]] std::vector<ColorScale> color_scales(const Stack& stack, const Scene& scene, const Layers& layers);

struct Tick {
  /// Of the scale's range.
  double fraction = 0;
  std::string label;
};

/// About `most` ticks, or fewer, at multiples of 1, 2 or 5 times a power of ten.
[[nodiscard]] std::vector<Tick> round_ticks(const ColorScale& scale, int most);

/// Draws the bar itself, upright and framed.
void draw_ramps(Canvas& canvas, const ColorScale& scale, Rect bar);

}  // namespace lamina::detail
