#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/scene.hpp"

namespace lamina::cli {

/// What the scene must have for a flag to take effect. `SceneBuilder` warns if that is missing.
enum class Needs : std::uint8_t {
  nothing,
  window_mode,
  material_mode,
  opacity_distance,
  transfer_function,
  lighting,
  lights,
  slice,
  iso,
  cinematic,
  perspective,
  eye,
  labels,
  labels_in_2d,
  fused,
};

/// One row in the table of flags that set a field of the `Scene`.
struct SceneFlag {
  std::string_view name;
  /// The value's placeholder in the help, such as "X,Y,Z"; empty for a switch.
  std::string_view form;
  std::string_view help;
  Needs needs = Needs::nothing;
  /// Throws `Error` for a bad value. Null for a flag that takes a file or the scan, which `SceneBuilder` applies.
  void (*apply)(Scene& scene, std::string_view value) = nullptr;
  bool repeats = false;
};

struct SceneFlagGroup {
  std::string_view title;
  std::span<const SceneFlag> flags;
};

/// All scene flags under their help headings, in the order in which they are applied.
[[nodiscard]] std::span<const SceneFlagGroup> scene_flag_groups();

/// The values of the flags that were given, as typed, by name.
using SceneFlags = std::map<std::string_view, std::vector<std::string>>;

}  // namespace lamina::cli
