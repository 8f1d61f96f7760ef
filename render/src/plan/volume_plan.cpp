#include "plan/volume_plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "plan/to_float.hpp"
#include "scene/camera_axes.hpp"
#include "scene/color_stops.hpp"

namespace lamina::detail {
namespace {

using ray::Appearance;
using ray::Reduction;

// A change of less than this share of the transfer function's span, across two voxels, is shaded as no surface.
constexpr double faintest_surface = 0.01;
// A channel or a fusion whose voxels are this many steps long takes one sample for a group of steps.
constexpr double coarse_spacing_steps = 6;

std::vector<ray::Range> above(float value) { return {{std::nextafter(value, ray::infinity), ray::infinity}}; }

// Estimates how wide the range of interesting values is. It is the span of the opacity's points, but at most a few
// times its steepest ramp, as the outer points may lie far beyond the data.
double value_span(const std::vector<OpacityPoint>& points, const TransferTable& table) {
  double span = points.back().value - points.front().value;
  if (table.steepest_ramp > 0) span = std::min(span, 4 * table.steepest_ramp);
  if (table.steepest_ramp == 0) span /= 16;
  if (span == 0) span = std::abs(points.front().value) / 16;
  return span > 1e-30 ? span : 1e-3;
}

void plan_palette(VolumePlan& plan, const Window& window, std::span<const Color> stops, bool is_inverted) {
  const float low = to_float(window.level - window.width / 2);
  const float high = std::max(to_float(window.level + window.width / 2), std::nextafter(low, ray::infinity));
  ray::Palette& palette = plan.volume.palette;
  palette = {{low, high}, is_inverted, static_cast<std::uint8_t>(stops.size())};
  std::ranges::transform(stops, palette.stops, [](const Color& c) { return to_float(Vec3{c.r, c.g, c.b}); });
  plan.steepest_ramp = window.width;
  plan.visible = above(low);
}

void plan_material(VolumePlan& plan, const Scene& scene, const VolumeStyle& style, const Placement& main,
                   bool may_approximate) {
  ray::Volume& volume = plan.volume;
  TransferFunction function = style.transfer_function;
  const bool is_iso = scene.mode == Mode::iso;
  if (is_iso) {
    const double value = style.isosurface.value.value();
    function = {{{value, 0}, {value, 1}}, {{value, style.isosurface.color}}, function.opacity_distance_mm};
  }
  plan.transfer = make_transfer_table(function);
  plan.visible = plan.transfer.visible;
  plan.steepest_ramp = plan.transfer.steepest_ramp;
  volume.transfer = plan.transfer.for_rays();
  volume.step_length = to_float(scene.step_mm.value() / function.opacity_distance_mm);
  volume.has_caps = is_iso;
  // On an isosurface the faintest gradient counts.
  const double span = value_span(function.opacity, plan.transfer) * (is_iso ? 0.01 : 1);
  const double own_mm = finest_spacing_mm(plan.input->image.placement());
  volume.gradient_scale = to_float(own_mm / finest_spacing_mm(main) / (faintest_surface * span));
  volume.gradient_per_mm = to_float(0.5 * faintest_surface * span / own_mm);
  if (!function.gradient_opacity.empty()) {
    plan.gradient_opacity = make_transfer_table({function.gradient_opacity, {{}}});
    plan.steepest_ramp = std::min(plan.steepest_ramp, plan.gradient_opacity.steepest_ramp);
    volume.gradient_opacity = plan.gradient_opacity.for_rays();
  }

  if (!may_approximate || plan.input->image.snapshot.voxel_type() == VoxelType::rgb8) return;
  volume.faint = plan.transfer.faint_part(volume.step_length);
  if (plan.input->role != Role::main) return;
  // An isosurface has one sample, which may as well wait for the end of its group.
  volume.shared_weight = is_iso ? 1 : ray::shared_gradient_weight;
}

ray::LabelFilter label_filter(const Placement& placement, const Placement& main) {
  // With this gain, samples are shaded as a surface down to most of the filter's reach. More would show the groups of
  // steps as rings.
  constexpr double contrast = 72;
  const Vec3 reach = label_filter_reach(placement);
  const double mean_weight = 1 - ray::LabelFilter::falling_share / 2;
  const double total_weight = 4 * 4 * 2 * reach.z * std::pow(mean_weight, 3);
  const double scale = contrast * reach.x * placement.spacing_mm().x / finest_spacing_mm(main) / total_weight;
  return {to_float(reach),
          to_float(Vec3{scale / reach.x / reach.x, scale / reach.y / reach.y, scale / reach.z / reach.z})};
}

void plan_labels(VolumePlan& plan, const Labels& labels, bool is_slice) {
  ray::LabelTable& table = plan.volume.labels;
  table.is_outlined = labels.outline && is_slice;
  const double opacity = table.is_outlined ? 1 : labels.opacity;
  table.count = 1;
  for (const LabelStyle& style : labels.styles) table.count = std::max(table.count, style.label + 1);
  std::map<int, Color> own_colors;
  for (const LabelInfo& info : plan.input->image.snapshot.metadata().labels) {
    if (!info.color || info.label < 1 || info.label > max_label) continue;
    own_colors[info.label] = {info.color->r / 255.0, info.color->g / 255.0, info.color->b / 255.0};
    table.count = std::max(table.count, info.label + 1);
  }
  std::vector<ray::Rgba>& styles = plan.label_styles;
  const auto unstyled = [&](int label) {
    return to_float(default_label_color(label), labels.others_visible ? opacity : 0);
  };
  styles = {{}};
  for (int label = 1; label < table.count; ++label) styles.push_back(unstyled(label));
  for (int label = 1; label <= ray::LabelTable::cycle; ++label) styles.push_back(unstyled(label));
  for (const auto& [label, color] : own_colors) styles[label] = to_float(color, styles[label].a);
  for (const LabelStyle& style : labels.styles) {
    ray::Rgba& styled = styles[style.label];
    styled = to_float(style.color.value_or(Color{styled.r, styled.g, styled.b}),
                      style.visible ? opacity * style.opacity : 0);
  }
  table.styles = styles.data();

  // The last entry stands for all labels beyond the table.
  for (int label = 1; label <= table.count && !is_slice; ++label) {
    if (styles[label].a <= 0) continue;
    const auto value = static_cast<float>(label);
    if (plan.visible.empty() || plan.visible.back().high != value - 0.5F) plan.visible.push_back({value - 0.5F});
    plan.visible.back().high = label == table.count ? ray::infinity : value + 0.5F;
  }
}

// A PET has a little activity everywhere. Values that cannot give half a level over the whole volume count as empty.
void skip_faintest_glow(VolumePlan& plan, const Scene& scene) {
  const ray::Volume& volume = plan.volume;
  const double distances = plan.input->image.diagonal_mm / scene.transfer_function.opacity_distance_mm;
  const float middle = std::midpoint(volume.palette.window.low, volume.palette.window.high);
  plan.visible = above(std::min(middle, value_with_alpha(volume, 1.0 / 512, distances)));
}

Reduction reduction_of(const Scene& scene, Appearance appearance, Role role) {
  const bool is_slice = scene.mode == Mode::slice;
  if (appearance == Appearance::labels) return is_slice ? Reduction::label_in_plane : Reduction::first_label;
  if (is_slice && scene.slab.thickness_mm == 0) return Reduction::maximum;
  const Mode mode = is_slice ? scene.slab.mode : scene.mode;
  if (mode == Mode::mean) return Reduction::mean;
  if (mode == Mode::minip && appearance != Appearance::fusion) return Reduction::minimum;
  if (mode == Mode::xray && (appearance == Appearance::material || role == Role::main)) return Reduction::integral;
  return Reduction::maximum;
}

void plan_reduction(VolumePlan& plan, const Scene& scene, bool needs_values) {
  ray::Volume& volume = plan.volume;
  const Snapshot& snapshot = plan.input->image.snapshot;
  volume.reduction = reduction_of(scene, volume.appearance, plan.input->role);
  volume.value_limits = all_values;
  if (volume.appearance == Appearance::labels) return;
  const auto [low, high] = volume.palette.window;
  if (volume.reduction == Reduction::integral) {
    const bool is_hounsfield = is_ct(snapshot.metadata());
    volume.density_slope = is_hounsfield ? 0.001F : 1;
    volume.density_intercept = is_hounsfield ? 1 : 0;
    plan.visible = above(is_hounsfield ? -1000 : 0);
    plan.steepest_ramp = INFINITY;
    plan.needs_fractions = !is_hounsfield;
  } else if (volume.reduction == Reduction::mean || needs_values) {
    plan.visible = {all_values};
    plan.needs_fractions = needs_values && snapshot.metadata().modality != "CT";
  } else {
    volume.value_limits = {low, high};
    if (volume.reduction == Reduction::minimum) plan.visible = {{-ray::infinity, std::nextafter(high, low)}};
  }

  // A plane and a maximum show the padding. Padding below the visible values adds nothing to an integral anyway.
  const std::optional<double> padding = snapshot.metadata().padding_value;
  if (!padding || volume.reduction == Reduction::maximum || volume.appearance == Appearance::fusion ||
      snapshot.voxel_type() == VoxelType::rgb8 || snapshot.extent().depth == 0)
    return;
  if (volume.reduction != Reduction::integral || snapshot.rescale(0).apply(*padding) > plan.visible.front().low)
    volume.field.padding = to_float(*padding);
}

}  // namespace

bool is_ct(const Metadata& metadata) { return metadata.modality.empty() || metadata.modality == "CT"; }

float value_with_alpha(const ray::Volume& volume, double alpha, double length) {
  const double exponent = volume.appearance == Appearance::channel ? 2 * volume.gamma : 3;
  const double share = std::min(1.0, std::pow(alpha / (length * volume.opacity), 1 / exponent));
  return to_float(std::lerp(volume.palette.window.low, volume.palette.window.high, share));
}

double finest_spacing_mm(const Placement& placement) {
  const Vec3 spacing = placement.spacing_mm();
  return std::min({spacing.x, spacing.y, spacing.z});
}

Vec3 label_filter_reach(const Placement& placement) {
  const auto [x_mm, y_mm, z_mm] = placement.spacing_mm();
  const double coarsest_mm = std::max({x_mm, y_mm, z_mm});
  const auto reach_for = [&](double mm) { return 4 * std::clamp(std::round(0.6 * coarsest_mm / mm), 1.0, 8.0); };
  return {reach_for(x_mm), reach_for(y_mm), z_mm >= 2 * std::min(x_mm, y_mm) ? 2.5 : 3.5};
}

void plan_appearance(VolumePlan& plan, const Scene& scene, const Placement& main, const AppearanceOptions& options) {
  const InputVolume& input = *plan.input;
  const VolumeStyle style = style_of(scene, input);
  ray::Volume& volume = plan.volume;
  volume.step_length = to_float(scene.step_mm.value() / scene.transfer_function.opacity_distance_mm);
  const bool is_inverted = input.role == Role::main ? scene.inverted.value_or(input.image.snapshot.metadata().inverted)
                                                    : input.image.snapshot.metadata().inverted;
  if (style.labels) {
    volume.appearance = Appearance::labels;
    plan_labels(plan, *style.labels, scene.mode == Mode::slice);
    volume.labels.filter = label_filter(input.image.placement(), main);
  } else if (style.fusion) {
    volume.appearance = Appearance::fusion;
    volume.opacity = to_float(style.fusion->opacity);
    plan_palette(plan, style.fusion->window.value(), stops_of(style.fusion->color_map), false);
  } else if (style.channel) {
    volume.appearance = Appearance::channel;
    volume.opacity = to_float(style.channel->opacity);
    plan_palette(plan, style.window.value(), std::array{Color{}, style.channel->color}, false);
    volume.gamma = to_float(style.channel->gamma);
  } else if (uses_window(scene.mode)) {
    // The sum of a radiograph's materials goes through the main stack's window.
    plan_palette(plan, style.window.value_or(Window{}), stops_of(style.color_map), is_inverted);
  } else {
    plan_material(plan, scene, style, main, options.may_approximate);
  }

  if (uses_window(scene.mode)) {
    plan_reduction(plan, scene, options.needs_values);
  } else {
    if (options.may_approximate && (style.fusion || style.channel)) skip_faintest_glow(plan, scene);
    volume.is_coarse = options.may_approximate &&
                       finest_spacing_mm(input.image.placement()) >= coarse_spacing_steps * scene.step_mm.value();
  }
}

}  // namespace lamina::detail
