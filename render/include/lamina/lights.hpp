#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lamina/transfer_function.hpp"

namespace lamina {

/// What a light keeps its direction to while the camera moves.
enum class LightAnchor : std::uint8_t { camera, patient };

/// A distant, round light.
struct Light {
  /// Where it is: from the eye towards the picture's right, and then upwards. For a light that is fixed to the patient,
  /// the eye is that of the view from the front, so 90 is the patient's left and up is the head.
  double azimuth_deg = 0;
  double elevation_deg = 0;
  LightAnchor fixed_to = LightAnchor::camera;
  Color color{1, 1, 1};
  /// From 0 to 100. The studio's key light has 1.
  double intensity = 1;
  /// Its angular radius, from 0 to 60. A larger light has softer shadows.
  double radius_deg = 9;

  bool operator==(const Light&) const = default;
};

inline constexpr std::size_t max_lights = 3;

/// A warm key light from the upper left, a cool fill from the right, and a rim from behind; all fixed to the camera.
[[nodiscard]] std::vector<Light> studio_lights();

[[nodiscard]] std::string_view to_string(LightAnchor anchor);
/// The reverse of `to_string`. Throws `InvalidArgument`, listing the names.
[[nodiscard]] LightAnchor parse_light_anchor(std::string_view name);

}  // namespace lamina
