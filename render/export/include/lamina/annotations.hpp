#pragma once

#include <string>

#include "lamina/bitmap.hpp"
#include "lamina/scene.hpp"

namespace lamina {

/// What to draw over a picture. Of a scan's own text, only its unit and its channels' names are ever shown.
struct Annotations {
  /// A scale bar at the bottom left. In perspective it holds at the depth of the camera's target, and for an
  /// X-ray pose at the detector; it says so.
  bool scale_bar = false;
  /// A legend at the right for the window or the transfer function, and one at the left for a fused stack. Each
  /// further channel or fused volume gets one beside those, while there is room.
  bool color_bar = false;
  /// Letters at each edge that name the side of the patient in that direction.
  bool orientation = false;
  /// One line of UTF-8 at the top left.
  std::string caption;

  [[nodiscard]] bool any() const { return scale_bar || color_bar || orientation || !caption.empty(); }
};

/// Annotates a picture of `scene`. Safe to call from any thread, and cheapest for a `resolved` scene. Throws as
/// `resolved` does, and `InvalidArgument` if the picture is not of the scene's size.
void annotate(Bitmap& picture, const Annotations& annotations, const Stack& stack, const Scene& scene,
              const Layers& layers = {});

/// The unit of what `mode` shows of a scan: the scan's own, or for `xray` that of the integral. May be empty.
[[nodiscard]] std::string value_unit(const Metadata& metadata, Mode mode);

/// The letters (L, R, A, P, S, I) of the sides that an LPS direction leans to by over 22.5°, the strongest first.
[[nodiscard]] std::string orientation_letters(const Vec3& direction);

}  // namespace lamina
