#include "requests/shown_point.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "lamina/pick.hpp"
#include "lamina/presets.hpp"
#include "lamina/pyramid.hpp"
#include "requests/interpolator.hpp"

namespace lamina::viewer {
namespace {

// A fused volume that is this faint in a pixel is the background's uptake, through which the user sees the scan.
constexpr double min_shown_share = 0.1;

// The fused volume whose value in the pixel is highest in its window, if any shows.
std::optional<VolumeLayer> strongest_fusion(const Pick& picked, const Scene& scene, const Layers& layers) {
  std::optional<VolumeLayer> strongest;
  double best_share = min_shown_share;
  const auto compare = [&](const VolumeLayer& volume, const Fusion& fusion, double value) {
    const Window window = fusion.window.value();
    const double share = (value - window.level) / window.width + 0.5;
    if (fusion.opacity <= 0 || !(share >= best_share)) return;
    best_share = share;
    strongest = volume;
  };
  for (std::size_t i = 0; i < std::min(layers.volumes.size(), scene.volumes.size()); ++i) {
    if (const auto& fusion = scene.volumes[i].fusion) compare(layers.volumes[i], *fusion, picked.volume_values[i]);
  }
  if (layers.fused) compare({*layers.fused}, scene.fusion, picked.fused_value.value_or(NAN));
  return strongest;
}

// Where the volume is greatest among the steps of a ray. Of several steps in a row that share that value, the middle.
std::optional<Vec3> hot_spot(const VolumeLayer& volume, std::vector<RaySample> steps, const std::stop_token& stop) {
  if (volume.mask) {
    const Snapshot mask = volume.mask->snapshot();
    std::erase_if(steps, [&](const RaySample& step) {
      const std::optional<Index> voxel = mask.placement().voxel_at(step.position_mm);
      return !voxel || mask.value(*voxel) == 0;
    });
  }
  const Snapshot snapshot = overview_of(volume.stack, max_overview_voxels, stop).snapshot();
  Interpolator interpolator(snapshot);
  for (RaySample& step : steps) step.value = interpolator.at(step.position_mm);
  std::erase_if(steps, [](const RaySample& step) { return std::isnan(step.value); });
  if (steps.empty()) return std::nullopt;
  const auto first = std::ranges::max_element(steps, {}, &RaySample::value);
  const auto end = std::find_if(first, steps.end(), [&](const RaySample& step) { return step.value < first->value; });
  return first[(end - first) / 2].position_mm;
}

bool lacks_fusion_window(const Scene& scene, const Layers& layers) {
  const auto lacks = [](const VolumeStyle& style) { return style.fusion && !style.fusion->window; };
  return (layers.fused && !scene.fusion.window) || std::ranges::any_of(scene.volumes, lacks);
}

}  // namespace

std::optional<Vec3> shown_point(const Stack& stack, const Scene& scene, const Layers& layers, int x, int y,
                                const std::stop_token& stop) {
  const std::optional<Pick> picked = pick(stack, scene, x, y, layers);
  if (!picked) return std::nullopt;
  const bool has_depth = uses_window(scene.mode) && (scene.mode != Mode::slice || scene.slab.thickness_mm > 0);
  if (!has_depth) return picked->position_mm;
  const std::optional<VolumeLayer> fused =
      strongest_fusion(*picked, lacks_fusion_window(scene, layers) ? resolved(scene, stack, layers) : scene, layers);
  if (!fused) return picked->position_mm;
  return hot_spot(*fused, explain_pixel(stack, scene, x, y, layers), stop).value_or(picked->position_mm);
}

}  // namespace lamina::viewer
