#pragma once

#include <stop_token>

#include "lamina/bitmap.hpp"
#include "lamina/renderer.hpp"

// Frames with smooth outlines of their labels, which are drawn on the host. Safe to call from any thread.
namespace lamina {

struct Drawing {
  Bitmap picture;
  /// The frame's report. A figure has its last panel's report, with the warnings of the whole figure.
  FrameReport report;
};

/// Renders a frame, and draws `Labels::outline` as smooth lines. Throws as `Renderer::render` does.
[[nodiscard]] Drawing draw_picture(const Renderer& renderer, const Stack& stack, const Scene& scene,
                                   const Layers& layers = {}, const std::stop_token& stop = {});

/// For a scene in 3D, the layers with each label map that has thick slices interpolated between them, so that it shows
/// no terraces. No label is invented. That takes some tenths of a second for a large map, so keep the result.
[[nodiscard]] Layers with_smooth_labels(const Stack& stack, const Scene& scene, Layers layers);

/// Outlines the labels of a slice or a projection of a PET, or with a fused stack, unless they were given an opacity.
/// A filled label would look like uptake, and hide it.
void outline_labels_over_uptake(Scene& scene, const Metadata& scan, bool has_fused);

/// Whether the scene outlines labels on a slice or a projection. To draw such a picture from a frame of your own,
/// render it without the label maps, and then call `draw_outlines`.
[[nodiscard]] bool has_outlines(const Scene& scene, const Layers& layers);

/// Draws a smooth line inside the edge of each visible label. Labels in different maps are each outlined whole; in a
/// projection, a label hides those behind it in its own map. Returns the frame's warnings. Throws as `Renderer::render`
/// does, and `InvalidArgument` if the picture is not of the scene's size.
std::vector<std::string> draw_outlines(Bitmap& picture, const Renderer& renderer, const Stack& stack,
                                       const Scene& scene, const Layers& layers, const std::stop_token& stop = {});

}  // namespace lamina
