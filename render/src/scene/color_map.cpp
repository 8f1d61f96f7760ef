#include <algorithm>
#include <array>
#include <cmath>

#include "lamina/layers.hpp"
#include "scene/color_stops.hpp"

namespace lamina {
namespace {

template <class... Hex>
constexpr auto colors(Hex... rgb) {
  return std::array{Color{(rgb >> 16) / 255.0, (rgb >> 8 & 0xFF) / 255.0, (rgb & 0xFF) / 255.0}...};
}

constexpr auto gray = colors(0x000000, 0xFFFFFF);
constexpr auto hot = colors(0x000000, 0xFF0000, 0xFFFF00, 0xFFFFFF);
constexpr auto viridis =
    colors(0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725);
constexpr auto rainbow = colors(0x0000FF, 0x00FFFF, 0x00FF00, 0xFFFF00, 0xFF0000);
constexpr auto diverging = colors(0x2850C8, 0xFFFFFF, 0xC82828);
constexpr auto green = colors(0x000000, 0x00FF00);
constexpr auto magenta = colors(0x000000, 0xFF00FF);

}  // namespace

std::span<const Color> detail::stops_of(ColorMap map) {
  switch (map) {
    case ColorMap::hot: return hot;
    case ColorMap::viridis: return viridis;
    case ColorMap::rainbow: return rainbow;
    case ColorMap::diverging: return diverging;
    case ColorMap::green: return green;
    case ColorMap::magenta: return magenta;
    default: return gray;
  }
}

Color color_at(ColorMap map, double share) {
  const std::span<const Color> stops = detail::stops_of(map);
  const double place = std::min(share > 0 ? share : 0, 1.0) * static_cast<double>(stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  const auto channel = [&](double Color::*member) {
    return std::lerp(stops[below].*member, stops[below + 1].*member, place - static_cast<double>(below));
  };
  return {channel(&Color::r), channel(&Color::g), channel(&Color::b)};
}

Color default_label_color(int label) {
  const auto [r, g, b] = color_of({label});
  return {r / 255.0, g / 255.0, b / 255.0};
}

}  // namespace lamina
