#pragma once

#include <cstdint>
#include <string_view>

#include "lamina/transfer_function.hpp"

namespace lamina {

/// The colours that a window's values take, from its low end to its high end.
enum class ColorMap : std::uint8_t {
  gray,
  /// Black, red, yellow, white; usual for PET.
  hot,
  /// Purple to yellow, growing evenly in lightness; an approximation of the map of that name by nine colours.
  viridis,
  /// Blue, cyan, green, yellow, red.
  rainbow,
  /// Blue, white, red, for values about a middle.
  diverging,
  /// From black, for the channels of a fluorescence microscope.
  green,
  magenta,
};

/// The colour at `share` of the window, which is clamped to 0 to 1.
[[nodiscard]] Color color_at(ColorMap map, double share);

[[nodiscard]] std::string_view to_string(ColorMap map);
/// The reverse of `to_string`. Throws `InvalidArgument`, listing the names.
[[nodiscard]] ColorMap parse_color_map(std::string_view name);

}  // namespace lamina
