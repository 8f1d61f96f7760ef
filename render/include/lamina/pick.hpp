#pragma once

#include <optional>
#include <vector>

#include "lamina/layers.hpp"
#include "lamina/scene.hpp"

// What lies under one pixel. These calls follow its ray on the host with the reference's maths, whichever back end drew
// the picture. They are safe to call from any thread, and throw as `Renderer::render` does, and `InvalidArgument` for a
// pixel outside the picture. Give them a `resolved` scene if you call them often.
namespace lamina {

/// What a pixel shows. For a projection or a slab, the values and the label are those that the pixel shows, wherever on
/// the ray they lie.
struct Pick {
  /// The point that `Frame::depth` gives for the pixel. In `mip` and `minip` it is the point of the true extreme,
  /// whatever the window.
  Vec3 position_mm;
  /// The main stack's rescaled value, interpolated; for colour voxels their brightness. NaN outside that stack.
  double value = 0;
  /// The label there, or 0.
  int label = 0;
  std::optional<double> fused_value;
  /// The value or the label of each of `Layers::volumes`; NaN outside that volume, or if it is not visible.
  std::vector<double> volume_values;
};

/// What the pixel at `x`, `y` shows, or nothing if that is only the background. Pixels count from the top left.
[[nodiscard]] std::optional<Pick> pick(const Stack& stack, const Scene& scene, int x, int y, const Layers& layers = {});

/// One step of a ray.
struct RaySample {
  double depth_mm = 0;
  Vec3 position_mm;
  /// The main stack's rescaled value, as `Pick::value`.
  double value = 0;
  /// In a gap between slices, or hidden by the mask.
  bool hidden = false;
  /// For the modes that draw material: the share of the pixel that this step gives, and its lit colour.
  double weight = 0;
  Color color;
};

/// The steps of the pixel's ray within the volume and its cuts, from front to back; none if it misses them. `cinematic`
/// is explained as `composite`.
[[nodiscard]] std::vector<RaySample> explain_pixel(const Stack& stack, const Scene& scene, int x, int y,
                                                   const Layers& layers = {});

}  // namespace lamina
