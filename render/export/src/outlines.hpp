#pragma once

#include <map>
#include <span>

#include "canvas.hpp"
#include "lamina/layers.hpp"

namespace lamina::detail {

/// Looks up how each label is drawn in a scene.
class LabelLooks {
 public:
  explicit LabelLooks(const Labels& labels);

  /// The label's style, with its colour set; or nothing if the label is hidden.
  [[nodiscard]] std::optional<LabelStyle> of(const LabelInfo& label) const;

 private:
  std::map<int, LabelStyle> styles_;
  bool others_visible_;
};

/// The label that each pixel of a picture shows, or 0.
struct LabelPlane {
  std::span<const float> labels;
  Size size;
  /// How many pixels one voxel spans, across and down.
  double voxel_width_px = 1;
  double voxel_height_px = 1;
};

/// The box around each label's pixels.
[[nodiscard]] std::map<int, Rect> label_boxes(const LabelPlane& plane);

/// Draws a line of `width_px` inside the edge of a label, after smoothing away the steps of its voxels.
void draw_outline(Canvas& canvas, const LabelPlane& plane, const LabelStyle& style, Rect box, double width_px);

}  // namespace lamina::detail
