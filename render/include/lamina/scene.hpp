#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lamina/camera.hpp"
#include "lamina/metadata.hpp"
#include "lamina/transfer_function.hpp"

namespace lamina {

enum class Mode : std::uint8_t {
  /// Coloured, translucent material, by the transfer function.
  composite,
  /// The largest value along each ray, in grey, by the window.
  mip,
};

/// A light at the camera. Where the data has no gradient there is no surface, and the colour is lit in full.
struct Lighting {
  bool enabled = true;
  double ambient = 0.2;
  double diffuse = 0.8;
  double specular = 0.2;
  double specular_power = 10;

  bool operator==(const Lighting&) const = default;
};

/// The most pixels along a side of a picture.
inline constexpr int max_picture_side = 16'384;
/// The most samples that a step may put along the volume's diagonal.
inline constexpr int max_ray_samples = 262'144;
/// The longest JSON text that is read as a scene.
inline constexpr std::size_t max_scene_bytes = 4 << 20;

/// All that decides a picture, apart from the stack. A plain value; the default shows any stack.
struct Scene {
  Mode mode = Mode::composite;
  Size size{1024, 1024};
  Camera camera;
  TransferFunction transfer_function;
  /// For `mip`. Unset, it is chosen from the stack's values.
  std::optional<Window> window;
  Lighting lighting;
  /// Between samples along a ray. Unset, half the smallest spacing.
  std::optional<double> step_mm;
  /// Unset, the picture is transparent.
  std::optional<Color> background = Color{};

  bool operator==(const Scene&) const = default;
};

/// Throws `InvalidArgument`, or `Unsupported` past a limit, naming the first wrong field by its JSON key.
void validate(const Scene& scene);

/// The scene as JSON with a format version; `scene_from_json` gives it back exactly. Throws as `validate` does.
[[nodiscard]] std::string to_json(const Scene& scene);

/// Reads a scene. Keys that the text leaves out keep their values from `base`. Throws as `validate` does, also for bad
/// JSON and unknown keys, and `Unsupported` for a format version from a later release.
[[nodiscard]] Scene scene_from_json(std::string_view json, const Scene& base = {});

[[nodiscard]] std::string_view to_string(Mode mode);
/// The reverse of `to_string`. Throws `InvalidArgument`, listing the names.
[[nodiscard]] Mode parse_mode(std::string_view name);

}  // namespace lamina
