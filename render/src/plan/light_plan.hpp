#pragma once

#include "plan/cast_plan.hpp"
#include "ray/light_volume.hpp"

// Converts a resolved scene's lights to what rays read, and orders the passes that build its light volume.
namespace lamina::detail {

/// Unset for a frame that is lit from the eye, or not at all. `cast` has the frame's source and box.
[[nodiscard]] std::optional<ray::Illumination> plan_illumination(const Scene& scene, const Placement& main,
                                                                 const ray::Cast& cast);

/// Remembers what a light volume was built for, and says which passes bring it up to date.
class LightVolumeState {
 public:
  /// Whether the optical depths must be found anew.
  [[nodiscard]] bool needs_depths(const CastPlan& plan) const { return content_ != plan.shadow_casters; }

  /// The passes that follow the optical depths; the caller sets their pointers. Call it once for each frame, as it
  /// notes them as done.
  [[nodiscard]] std::vector<ray::LightPass> take_passes(const CastPlan& plan);

 private:
  std::optional<ContentKey> content_;
  ray::Float3 to_lamp_;
  float lamp_size_ = 0;
};

}  // namespace lamina::detail
