#include "color_scales.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/annotations.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/round_numbers.hpp"
#include "lamina/detail/text.hpp"

namespace lamina::detail {
namespace {

std::string scale_unit(const Metadata& metadata, Mode mode) {
  return is_suv(metadata) && mode != Mode::xray ? "SUV" : value_unit(metadata, mode);
}

Color color_between(const std::vector<ColorPoint>& points, double value) {
  const auto next = std::find_if(points.begin(), points.end(), [&](const ColorPoint& p) { return p.value > value; });
  if (next == points.begin()) return next->color;
  if (next == points.end()) return points.back().color;
  const auto& [from, a] = *std::prev(next);
  const auto& [to, b] = *next;
  const double fraction = (value - from) / (to - from);
  return {std::lerp(a.r, b.r, fraction), std::lerp(a.g, b.g, fraction), std::lerp(a.b, b.b, fraction)};
}

ColorScale window_scale(const Window& window, ColorMap map, bool inverted, const std::string& unit) {
  return {window.level - window.width / 2, window.level + window.width / 2, unit, {[=](double fraction) {
            return color_at(map, inverted ? 1 - fraction : fraction);
          }}};
}

ColorScale channel_scale(const Window& window, const ChannelStyle& style, const Metadata& metadata, Mode mode) {
  const bool has_name = metadata.channel && !metadata.channel->name.empty();
  return {window.level - window.width / 2,
          window.level + window.width / 2,
          has_name ? printable(metadata.channel->name) : scale_unit(metadata, mode),
          {[style](double fraction) {
            const double light = std::pow(fraction, style.gamma);
            return Color{light * style.color.r, light * style.color.g, light * style.color.b};
          }}};
}

ColorScale fusion_scale(const Fusion& fusion, const Stack& stack) {
  ColorScale scale =
      window_scale(fusion.window.value(), fusion.color_map, false, scale_unit(stack.metadata(), Mode::slice));
  scale.is_fused = true;
  return scale;
}

// The scale of the main stack, or nothing if its colours do not stand for values.
std::optional<ColorScale> main_scale(const Stack& stack, const Scene& scene) {
  const Metadata metadata = stack.metadata();
  const std::string unit = scale_unit(metadata, scene.mode);
  if (scene.channel) return channel_scale(scene.window.value(), *scene.channel, metadata, scene.mode);
  if (stack.voxel_type() == VoxelType::rgb8 || scene.mode == Mode::iso) return std::nullopt;
  if (uses_window(scene.mode)) {
    return window_scale(scene.window.value(), scene.color_map, scene.inverted.value_or(metadata.inverted), unit);
  }
  // The bar leaves out the clear values at either end, and those past the last point of either list.
  const std::vector<OpacityPoint>& opacity = scene.transfer_function.opacity;
  const std::vector<ColorPoint>& colors = scene.transfer_function.color;
  const auto shows = [](const OpacityPoint& point) { return point.opacity > 0; };
  const auto first = std::find_if(opacity.begin(), opacity.end(), shows);
  const auto last = std::find_if(opacity.rbegin(), opacity.rend(), shows);
  if (first == opacity.end() || colors.empty()) return std::nullopt;
  const double low = first == opacity.begin() ? std::min(first->value, colors.front().value) : std::prev(first)->value;
  const double high = last == opacity.rbegin() ? std::max(last->value, colors.back().value) : std::prev(last)->value;
  if (high <= low) return std::nullopt;
  return ColorScale{low, high, metadata.unit, {[=](double fraction) {
                      return color_between(colors, std::lerp(low, high, fraction));
                    }}};
}

}  // namespace

std::vector<ColorScale> color_scales(const Stack& stack, const Scene& scene, const Layers& layers) {
  std::vector<ColorScale> scales;
  if (const std::optional<ColorScale> main = main_scale(stack, scene)) scales.push_back(*main);
  if (layers.fused) scales.push_back(fusion_scale(scene.fusion, *layers.fused));
  for (std::size_t i = 0; i < layers.volumes.size(); ++i) {
    const VolumeStyle& style = scene.volumes.at(i);
    const Stack& volume = layers.volumes[i].stack;
    if (!style.visible) continue;
    if (style.fusion) scales.push_back(fusion_scale(*style.fusion, volume));
    if (style.channel)
      scales.push_back(channel_scale(style.window.value(), *style.channel, volume.metadata(), scene.mode));
  }
  return scales;
}

std::vector<Tick> round_ticks(const ColorScale& scale, int most) {
  const double range = scale.high - scale.low;
  // From one round step to the next is a factor of 2.5 at most.
  double step = round_number_below(range / std::max(1, most - 1));
  if (range / step > most + 1e-6) step = round_number_below(2.6 * step);
  const double first = std::ceil(scale.low / step - 1e-6);
  std::vector<Tick> ticks;
  for (int i = 0; i <= most && (first + i) * step <= scale.high + 1e-6 * step; ++i) {
    // Adding 0 turns -0 into 0.
    const double value = (first + i) * step + 0.0;
    ticks.push_back({std::clamp((value - scale.low) / range, 0.0, 1.0), text(value)});
  }
  return ticks;
}

void draw_ramps(Canvas& canvas, const ColorScale& scale, Rect bar) {
  canvas.draw_frame(bar);
  const int count = static_cast<int>(scale.ramps.size());
  for (int i = 0; i < count; ++i) {
    const int left = bar.x + bar.width * i / count;
    const int width = bar.x + bar.width * (i + 1) / count - left;
    for (int y = 0; y < bar.height; ++y)
      canvas.fill({left, bar.y + y, width, 1}, scale.ramps[i](1 - (y + 0.5) / bar.height));
  }
}

}  // namespace lamina::detail
