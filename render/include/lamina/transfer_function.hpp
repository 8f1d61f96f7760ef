#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lamina {

/// Red, green and blue, each from 0 to 1, as they are written to the picture.
struct Color {
  double r = 0;
  double g = 0;
  double b = 0;

  bool operator==(const Color&) const = default;
};

/// Reads "#RRGGBB", "black" or "white". Throws `InvalidArgument`.
[[nodiscard]] Color parse_color(std::string_view hex);

struct OpacityPoint {
  double value = 0;
  double opacity = 0;  ///< From 0 to 1.

  bool operator==(const OpacityPoint&) const = default;
};

struct ColorPoint {
  double value = 0;
  Color color;

  bool operator==(const ColorPoint&) const = default;
};

/// What an automatic transfer function is made for. These scans have no fixed scale, so it is fitted to their values.
enum class TransferSubject : std::uint8_t { any, mr_brain, mr_angiography, pet };

/// "any", "mr-brain", "mr-angiography" or "pet".
[[nodiscard]] std::string_view to_string(TransferSubject subject);
/// The reverse of `to_string`. Throws `InvalidArgument`, listing the names.
[[nodiscard]] TransferSubject parse_subject(std::string_view name);

/// The most points in any list of a transfer function.
inline constexpr std::size_t max_transfer_points = 4096;

/// Gives each rescaled value a colour and an opacity. Both are linear between their points and constant past the ends.
/// Values ascend, within ±1e30; two points at one value make a step. NaN voxels are transparent. Colour voxels keep
/// their own colour, and take their opacity from their brightness, from 0 to 255.
struct TransferFunction {
  /// If empty, it is chosen from the stack's values, together with `opacity_distance_mm`.
  std::vector<OpacityPoint> opacity;
  /// If empty, the colours span the values that `opacity` shows. They suit `subject`, or run from flesh to ivory.
  std::vector<ColorPoint> color;
  /// An opacity is the share of light that this much material stops, whatever the step or the voxel size.
  double opacity_distance_mm = 1;
  /// Scales the material's density by the length of the gradient, in values for each millimetre, so that edges can show
  /// and even regions fade. Empty for none.
  std::vector<OpacityPoint> gradient_opacity;
  /// How an empty `opacity` or `color` is chosen.
  TransferSubject subject = TransferSubject::any;

  bool operator==(const TransferFunction&) const = default;
};

}  // namespace lamina
