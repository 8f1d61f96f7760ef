#include "resolve.hpp"

#include <algorithm>

#include "camera_axes.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"

namespace lamina {
namespace detail {
namespace {

// Automatic opacities suit a body 400 mm across, and scale with the volume so that they suit a fly as well.
constexpr double diagonals_per_opacity_distance = 400;

std::vector<OpacityPoint> automatic_opacity(const ValueSummary& values) {
  if (values.is_constant()) return {{values.low, 0.02}};
  return {{std::lerp(values.background, values.threshold, 0.7), 0}, {values.foreground, 0.35}, {values.high, 0.7}};
}

std::vector<ColorPoint> automatic_color(const std::vector<OpacityPoint>& opacity) {
  constexpr Color flesh{0.80, 0.48, 0.36};
  constexpr Color skin{0.94, 0.76, 0.62};
  constexpr Color ivory{1, 0.98, 0.92};
  const auto shows = [](const OpacityPoint& point) { return point.opacity > 0; };
  const auto first_shown = std::find_if(opacity.begin(), opacity.end(), shows);
  const double low = first_shown == opacity.begin() ? first_shown->value : std::prev(first_shown)->value;
  const double high = opacity.back().value;
  if (high <= low) return {{low, ivory}};
  return {{low, flesh}, {std::lerp(low, high, 0.35), skin}, {high, ivory}};
}

Window automatic_window(const ValueSummary& values) {
  // A constant volume shows mid-grey.
  if (values.is_constant()) return {std::max(1.0, std::abs(values.low)), values.low};
  return {values.peak - values.low, (values.low + values.peak) / 2};
}

double default_step_mm(const Placement& placement) {
  const Vec3 spacing = placement.spacing_mm();
  const Extent extent = placement.extent();
  // Voxels that are a thousand times longer than wide must not take a thousand samples each.
  const int most_samples = std::clamp(16 * (extent.width + extent.height + extent.depth), 4096, max_ray_samples / 2);
  return std::max(std::min({spacing.x, spacing.y, spacing.z}) / 2, diagonal_mm(placement) / most_samples);
}

}  // namespace

Scene resolve(const Scene& scene, const Snapshot& snapshot, const std::function<ValueSummary()>& summary) {
  validate(scene);
  if (snapshot.voxel_type() == VoxelType::rgb8) {
    throw Unsupported("colour voxels cannot be rendered; convert the stack to grey values");
  }
  const Placement& placement = snapshot.placement();
  const double diagonal = diagonal_mm(placement);
  const double step_mm = scene.step_mm ? *scene.step_mm : default_step_mm(placement);
  if (diagonal / step_mm > max_ray_samples) {
    throw Unsupported(text("a step of ", step_mm, " mm puts over ", max_ray_samples,
                           " samples across this volume; use ", 1.01 * diagonal / max_ray_samples, " mm or more"));
  }

  Scene result = scene;
  result.step_mm = step_mm;
  result.camera = fitted(scene.camera, placement, scene.size);
  TransferFunction& function = result.transfer_function;
  if (scene.mode == Mode::mip) {
    if (!scene.window) result.window = automatic_window(summary());
    return result;
  }
  if (function.opacity.empty()) {
    function.opacity = automatic_opacity(summary());
    function.opacity_distance_mm = diagonal / diagonals_per_opacity_distance;
  }
  if (function.color.empty()) function.color = automatic_color(function.opacity);
  return result;
}

}  // namespace detail

Scene resolved(const Scene& scene, const Stack& stack) {
  const Snapshot snapshot = stack.snapshot();
  std::optional<detail::ValueSummary> known;
  const auto summary = [&] { return known ? *known : known.emplace(detail::summarize_values(snapshot, 0)); };
  validate(scene);
  Scene result = scene;
  for (const Mode mode : {Mode::composite, Mode::mip}) {
    result.mode = mode;
    result = detail::resolve(result, snapshot, summary);
  }
  result.mode = scene.mode;
  return result;
}

}  // namespace lamina
