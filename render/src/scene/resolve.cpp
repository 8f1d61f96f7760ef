#include "scene/resolve.hpp"

#include <algorithm>
#include <map>

#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "plan/pyramid_parts.hpp"
#include "plan/volume_plan.hpp"
#include "scene/automatic_transfer.hpp"
#include "scene/camera_axes.hpp"

namespace lamina {
namespace detail {
namespace {

// Automatic opacities suit a body 400 mm across, and scale with the volume so that they suit a fly as well.
constexpr double diagonals_per_opacity_distance = 400;

// `box` encloses the volumes, of which the main stack has this extent.
double step_for(const Placement& box, Extent extent, double finest_mm) {
  // Voxels that are a thousand times longer than wide must not take a thousand samples each.
  const int most_samples = std::clamp(16 * (extent.width + extent.height + extent.depth), 4096, max_ray_samples / 2);
  return std::max(finest_mm / 2, diagonal_mm(box) / most_samples);
}

double step_for(const Placement& box, const InputVolumes& inputs) {
  double finest_mm = INFINITY;
  for (const InputVolume& volume : inputs) {
    finest_mm = std::min(finest_mm, finest_spacing_mm(volume.image.placement()));
    if (volume.mask) finest_mm = std::min(finest_mm, finest_spacing_mm(volume.mask->placement()));
  }
  return step_for(box, inputs.front().image.snapshot.extent(), finest_mm);
}

// Where the opacity first reaches half of its greatest.
double automatic_isovalue(const std::vector<OpacityPoint>& points) {
  const auto by_opacity = [](const OpacityPoint& a, const OpacityPoint& b) { return a.opacity < b.opacity; };
  const double half = std::max_element(points.begin(), points.end(), by_opacity)->opacity / 2;
  const auto next =
      std::find_if(points.begin(), points.end(), [&](const OpacityPoint& point) { return point.opacity >= half; });
  if (next == points.begin()) return next->value;
  const OpacityPoint& last = *std::prev(next);
  return std::lerp(last.value, next->value, (half - last.opacity) / (next->opacity - last.opacity));
}

Window choose_window(Mode mode, bool trusts_unit, const InputStack& input, const Summarize& summarize) {
  const Snapshot& snapshot = input.snapshot;
  if (snapshot.voxel_type() == VoxelType::rgb8) return {255, 127.5};
  if (mode == Mode::slice && snapshot.metadata().window) return *snapshot.metadata().window;
  if (const std::string_view name = default_preset(snapshot.metadata()); trusts_unit && name != "auto") {
    // The preset's window suits bones in a MIP, and would leave the other modes nearly black.
    if (mode == Mode::slice) return {400, 40};
    return mode == Mode::mip ? preset(name).window.value() : Window{1100, -450};
  }
  const ValueSummary values = summarize(input);
  // A constant volume shows mid-grey.
  if (values.is_constant()) return {std::max(1.0, std::abs(values.low)), values.low};
  // A maximum reaches the outliers, a slice shows the bulk, and a mean or a minimum stays below that.
  const double high = mode == Mode::mip ? values.peak : mode == Mode::slice ? values.high : values.foreground;
  const double top = high > values.low ? high : values.peak;
  return {top - values.low, (values.low + top) / 2};
}

// From 0 to the integral along a ray that crosses the whole volume in water, or in the stack's own foreground.
Window xray_window(const Scene& scene, const InputStack& input, const Summarize& summarize) {
  const Vec3 beam =
      scene.xray_pose ? scene.xray_pose->detector_center_mm - scene.xray_pose->source_mm : scene.camera.direction;
  const Vec3 rate = input.placement().to_grid_direction(normalized(beam));
  const Vec3 sides = input.placement().grid_bounds().high - input.placement().grid_bounds().low;
  const double depth_mm =
      1 / std::max({std::abs(rate.x) / sides.x, std::abs(rate.y) / sides.y, std::abs(rate.z) / std::max(1.0, sides.z)});
  const double density = is_ct(input.snapshot.metadata()) ? 1 : summarize(input).foreground;
  const double top = depth_mm * (density > 0 ? density : 1);
  return {top, top / 2};
}

// `Style` is a scene, for its main stack, or a volume's style.
template <class Style>
void choose_material(Style& style, Mode mode, const InputStack& input, const Summarize& summarize) {
  if (mode == Mode::iso && style.isosurface.value) return;
  TransferFunction& function = style.transfer_function;
  if (function.opacity.empty()) {
    const ValueSummary values = summarize(input);
    function.opacity = automatic_opacity(function.subject, values);
    if (!style.isosurface.value) style.isosurface.value = values.threshold;
    function.opacity_distance_mm = input.diagonal_mm / diagonals_per_opacity_distance;
  }
  if (function.color.empty()) function.color = automatic_color(function.subject, function.opacity);
  function.subject = TransferSubject::any;
  if (mode == Mode::iso && !style.isosurface.value) style.isosurface.value = automatic_isovalue(function.opacity);
}

// What is chosen from extreme values must still pass `validate`.
Window within_limits(const Window& window) {
  return {std::clamp(window.width, 1e-30, 1e30), std::clamp(window.level, -1e30, 1e30)};
}

// Many programs store the whole range of 16 bits for a 12-bit camera, whose picture would then be black. And a range
// that lies below even the background would make a MIP one flat colour.
std::optional<Window> stated_channel_window(Mode mode, const InputStack& input, const Summarize& summarize) {
  const std::optional<Window> stated = input.snapshot.metadata().channel.value_or(ChannelInfo{}).window;
  if (!stated || (stated->width != UINT16_MAX && mode != Mode::mip)) return stated;
  const ValueSummary values = summarize(input);
  const bool is_too_wide = stated->width == UINT16_MAX && values.peak < UINT16_MAX / 8.0;
  const bool is_too_low = values.background > stated->level + stated->width / 2;
  return !values.is_constant() && (is_too_wide || is_too_low) ? std::nullopt : stated;
}

template <class Style>
void choose_appearance(Style& style, Mode mode, const InputStack& input, const Summarize& summarize) {
  // A channel's opacity refers to the distance of the scene's transfer function.
  if (!uses_window(mode) && (!style.channel || std::is_same_v<Style, Scene>))
    choose_material(style, mode, input, summarize);
  if (style.channel && !style.window) style.window = stated_channel_window(mode, input, summarize);
  if (style.window || !(style.channel || (uses_window(mode) && mode != Mode::xray))) return;
  // A channel keeps one window in a slice, a MIP and in 3D. The preset `auto` has no opacity, and is also for a CT that
  // is not calibrated.
  if (style.channel && mode != Mode::mean && mode != Mode::minip) mode = Mode::mip;
  style.window =
      within_limits(choose_window(mode, !style.channel && !style.transfer_function.opacity.empty(), input, summarize));
  // An empty channel must add no light to the others.
  if (style.channel && input.snapshot.metadata().channel && summarize(input).is_constant())
    style.window->level += style.window->width / 2;
}

void choose_fusion(Fusion& fusion, const InputStack& input, const Summarize& summarize) {
  if (fusion.window) return;
  const std::optional<Window>& own = input.snapshot.metadata().window;
  fusion.window = within_limits(own ? *own : choose_window(Mode::mip, true, input, summarize));
}

void choose_style(Scene& scene, const InputVolume& volume, const Summarize& summarize) {
  if (volume.role == Role::main) {
    if (scene.mode == Mode::xray && !scene.window)
      scene.window = within_limits(xray_window(scene, volume.image, summarize));
    choose_appearance(scene, scene.mode, volume.image, summarize);
  } else if (volume.role == Role::fused) {
    choose_fusion(scene.fusion, volume.image, summarize);
  } else if (volume.role == Role::listed) {
    if (scene.volumes.size() <= volume.index) {
      scene.volumes.resize(volume.index + 1);
      const std::optional<ChannelInfo>& channel = volume.image.snapshot.metadata().channel;
      if (scene.channel && channel)
        scene.volumes.back().channel = {lamina::style_of(*channel).color, scene.channel->opacity};
    }
    VolumeStyle& style = scene.volumes[volume.index];
    if (style.fusion) choose_fusion(*style.fusion, volume.image, summarize);
    if (!style.fusion && !style.labels) choose_appearance(style, scene.mode, volume.image, summarize);
  }
}

// The map of empty space counts in `int`.
void check_span(const Placement& placement) {
  constexpr double most_pixels = 1e9;
  const Vec3 span = placement.grid_bounds().high - placement.grid_bounds().low;
  if (span.x <= most_pixels && span.y <= most_pixels) return;
  throw Unsupported(text("the slices lie over ", most_pixels,
                         " pixels to the side of each other; check their positions and spacing"));
}

// `team` holds the stack `shared`.
Summarize summarize_once(Team* team = nullptr, StackId shared = 0) {
  return [=, known = std::map<StackId, ValueSummary>()](const InputStack& input) mutable {
    const auto [place, is_new] = known.try_emplace(input.stack.id());
    return is_new ? place->second = summarize_values(input.snapshot, 0, input.stack.id() == shared ? team : nullptr)
                  : place->second;
  };
}

Scene resolve_for_all_modes(const Scene& scene, const Stack& stack, const Layers& layers, Team* team) {
  InputVolumes inputs = take_snapshots(stack, layers, scene);
  const Summarize summarize = summarize_once(team, stack.id());
  const std::optional<Placement> box = enclosing_box(inputs);
  const double step_mm = scene.step_mm.value_or(step_for(box ? *box : inputs.front().image.placement(), inputs));
  Scene result = scene;
  read_pyramid_parts(result, inputs);
  // Its own mode comes first, so that the window is that mode's.
  for (const Mode mode : {scene.mode, Mode::composite, Mode::iso, Mode::mip}) {
    result.mode = mode;
    result = resolve(result, inputs, summarize);
  }
  result.mode = scene.mode;
  result.step_mm = step_mm;
  return result;
}

}  // namespace

double default_step_mm(const Placement& placement) {
  return step_for(placement, placement.extent(), finest_spacing_mm(placement));
}

Scene resolve(const Scene& scene, const InputVolumes& inputs, const Summarize& summarize) {
  for (const InputVolume& volume : inputs) {
    check_span(volume.image.placement());
    if (volume.mask) check_span(volume.mask->placement());
  }
  const std::optional<Placement> enclosing = enclosing_box(inputs);
  const Placement& box = enclosing ? *enclosing : inputs.front().image.placement();
  const double diagonal = diagonal_mm(box);
  const double step_mm = scene.step_mm ? *scene.step_mm : step_for(box, inputs);
  if (diagonal / step_mm > max_ray_samples) {
    throw Unsupported(text("a step of ", step_mm, " mm puts over ", max_ray_samples,
                           " samples across this volume; use ", 1.01 * diagonal / max_ray_samples, " mm or more"));
  }

  Scene result = scene;
  result.step_mm = step_mm;
  result.camera = fitted_camera(scene, inputs);
  for (const InputVolume& volume : inputs) choose_style(result, volume, summarize);
  return result;
}

Scene resolve(const Scene& scene, const InputVolumes& inputs) { return resolve(scene, inputs, summarize_once()); }

}  // namespace detail

Scene resolved(const Scene& scene, const Stack& stack, const Layers& layers) {
  return detail::resolve_for_all_modes(scene, stack, layers, nullptr);
}

Scene resolved(const Scene& scene, const Stack& stack, const Layers& layers, Team& team) {
  return detail::resolve_for_all_modes(scene, stack, layers, &team);
}

}  // namespace lamina
