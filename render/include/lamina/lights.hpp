#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lamina/transfer_function.hpp"

namespace lamina {

/// Whether a light turns with the camera, or stays fixed to the patient.
enum class LightAnchor : std::uint8_t { camera, patient };

/// A distant, round light.
struct Light {
  /// The direction that the light comes from. With both angles 0, it comes from the eye. The azimuth moves it towards
  /// the picture's right, and the elevation upwards. For a light that is fixed to the patient, the angles count from
  /// the anterior view: an azimuth of 90 is the patient's left, and an elevation of 90 is the head.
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
