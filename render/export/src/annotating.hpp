#pragma once

#include <algorithm>
#include <utility>

#include "lamina/annotations.hpp"

namespace lamina::detail {

/// The size of text on a picture, in pixels.
[[nodiscard]] inline int default_em(Size size) { return std::max(11, std::min(size.width, size.height) / 40); }

/// The picture's axes in patient space: the camera's, or an X-ray detector's.
[[nodiscard]] CameraAxes picture_axes(const Scene& scene);

/// The width of a pixel, and words for where that holds if it depends on the depth. The camera must be fitted.
[[nodiscard]] std::pair<double, const char*> pixel_scale(const Scene& scene);

/// Throws `InvalidArgument` unless the picture is whole, and of the scene's size.
void check_picture_of(const Bitmap& picture, const Scene& scene);

/// `annotate`, for a scene that is already `resolved`, and with text of `em` pixels.
void draw_annotations(Bitmap& picture, const Annotations& annotations, const Stack& stack, const Scene& full,
                      const Layers& layers, int em);

}  // namespace lamina::detail
