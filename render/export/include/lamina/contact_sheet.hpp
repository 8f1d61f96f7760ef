#pragma once

#include "lamina/annotations.hpp"
#include "lamina/renderer.hpp"

namespace lamina {

struct ContactSheet {
  Bitmap picture;
  /// The report of the 3D view's frame.
  FrameReport report;
};

/// A picture of `scene.size` in four parts: axial and coronal slices above, a sagittal slice and the scene below.
///
/// It is a compact figure; lamina/figure.hpp says where its slices lie, and how it shows labels. A scene that is itself
/// a slice is drawn as `composite`. Beside an `xray`, the slices take automatic windows. Throws as `Renderer::render`
/// does, and `InvalidArgument` for a size below 2 x 2.
[[nodiscard]] ContactSheet contact_sheet(const Renderer& renderer, const Stack& stack, const Scene& scene,
                                         const Layers& layers = {}, const Annotations& annotations = {});

}  // namespace lamina
