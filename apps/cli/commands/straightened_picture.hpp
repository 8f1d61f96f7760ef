#pragma once

#include "lamina/bitmap.hpp"
#include "lamina/scene.hpp"
#include "lamina/stack.hpp"

namespace lamina::cli {

inline constexpr int max_cross_sections = 12;

/// Draws what `straighten` made, with the curve running from left to right, and a scale bar. A row of evenly spaced
/// cross-sections stands below it, and ticks mark their places. `look` is a slice, whose size and camera are replaced.
[[nodiscard]] Bitmap straightened_picture(const Stack& straight, double length_mm, Scene look, int sections,
                                          int threads);

}  // namespace lamina::cli
