#pragma once

#include <string_view>
#include <vector>

#include "lamina/scene.hpp"
#include "lamina/stack.hpp"

namespace lamina {

/// "auto", for any data. For CT in Hounsfield units: "bone", "soft-tissue", "vessels", "lung", "skin", "muscle",
/// "airways", "clean-bone" and "angiography". Fitted to a scan's values: "mr-brain", "mr-angiography" and "pet".
[[nodiscard]] std::vector<std::string_view> preset_names();

/// A scene with the preset's transfer function, window and lighting. Throws `InvalidArgument`, listing the names.
[[nodiscard]] Scene preset(std::string_view name);

/// The modality that a preset is for, as DICOM spells it; empty for "auto". Throws as `preset` does.
[[nodiscard]] std::string_view preset_modality(std::string_view name);

/// The preset that suits a stack: "bone" for CT, else "auto".
[[nodiscard]] std::string_view default_preset(const Metadata& metadata);

/// The scene of `default_preset`, with its window unset so that each mode chooses a window that suits it. A
/// microscope's image is seen from above.
[[nodiscard]] Scene default_scene(const Metadata& metadata);

/// `default_scene`, with the stack drawn as a channel in its own colour.
[[nodiscard]] Scene channel_scene(const Metadata& metadata);

/// How a scan is shown if nothing is asked for: a PET as an inverted MIP on white, a channel as a MIP in its colour,
/// and all else as `default_scene`.
[[nodiscard]] Scene opening_scene(const Metadata& metadata);

/// Fills in the scene's unset transfer function, windows, isovalue, step and camera, as a `Renderer` would for the
/// stacks as they are now. Use it to keep those choices steady while the stack changes, or to store them. For a
/// pyramid, they are chosen from its part in view. Throws as `Renderer::render` does.
[[nodiscard]] Scene resolved(const Scene& scene, const Stack& stack, const Layers& layers = {});

}  // namespace lamina
