#include "figure_panels.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "color_scales.hpp"
#include "lamina/detail/ascii.hpp"
#include "lamina/detail/directions.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/scene_bounds.hpp"
#include "lamina/snapshots.hpp"
#include "outlines.hpp"

namespace lamina {
namespace detail {
namespace {

using Kind = Panel::Kind;
using Content = Panel::Content;

constexpr Names<Kind, 6> panel_kinds{"panel", {"view", "axial", "coronal", "sagittal", "mip", "3d"}};

bool is_plane_kind(Kind kind) { return PanelPlan{{kind}}.is_plane(); }

// The patient's axis that a slice is perpendicular to.
double Vec3::*axis_of(Kind plane) {
  return plane == Kind::axial ? &Vec3::z : plane == Kind::coronal ? &Vec3::y : &Vec3::x;
}

Camera camera_for(Kind kind, const Camera& camera) {
  Camera own = is_plane_kind(kind) ? Camera{.target_mm = camera.target_mm, .zoom = camera.zoom} : camera;
  if (is_plane_kind(kind)) own.look_at_plane(panel_kinds.of(kind));
  if (kind == Kind::mip) own.projection = Projection::orthographic;
  return own;
}

// The width and the height of the bounds, as parallel rays see them.
Vec3 seen_size(const Placement& bounds, const Camera& camera) {
  const auto [left, right] = range_along(bounds, axes_of(camera).right);
  const auto [bottom, top] = range_along(bounds, axes_of(camera).up);
  return {right - left, top - bottom, 0};
}

std::string modalities_in(Content content, const Subject& subject) {
  if (!subject.layers.fused) return "";
  const auto name = [](const Stack& stack) {
    return stack.metadata().modality == "PT" ? "PET" : stack.metadata().modality;
  };
  const std::string scan = name(subject.stack);
  const std::string fused = name(*subject.layers.fused);
  if (scan.empty() || fused.empty()) return "";
  return content == Content::scan ? scan : content == Content::fused ? fused : fused + "/" + scan;
}

// Along each axis, the place at which a slice cuts the most labels near their middles. It is always inside one of them.
Vec3 point_through(const std::vector<LabelStatistics>& labels) {
  constexpr std::size_t most_candidates = 256;
  std::vector<const LabelShape*> shapes;
  shapes.reserve(labels.size());
  for (const LabelStatistics& label : labels) shapes.push_back(&label.shape);
  std::ranges::stable_sort(shapes, std::greater(), &LabelShape::volume_mm3);
  shapes.resize(std::min(shapes.size(), most_candidates));
  Vec3 point;
  for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
    const auto score = [&](const LabelShape* candidate) {
      double sum = 0;
      for (const LabelShape* shape : shapes) {
        const double share =
            (candidate->inner_point_mm.*axis - shape->low_mm.*axis) / (shape->high_mm.*axis - shape->low_mm.*axis);
        // A larger label counts a little more.
        sum += std::sqrt(std::max(0.0, share * (1 - share))) * std::pow(shape->volume_mm3, 1.0 / 6);
      }
      return sum;
    };
    point.*axis = std::ranges::max(shapes, {}, score)->inner_point_mm.*axis;
  }
  return point;
}

// The radiologist's window for the tissue that a CT's labels mark.
Window ct_window_for(const std::vector<LabelStatistics>& labels) {
  const auto are_all = [&](double low, double high) {
    return std::ranges::all_of(labels, [&](const LabelStatistics& one) {
      return one.values && one.values->median > low && one.values->median < high;
    });
  };
  return are_all(-1e4, -400) ? Window{1500, -600} : are_all(250, 1e4) ? Window{1800, 400} : Window{400, 40};
}

// A channel has one window in all panels, even if they show different parts of a pyramid. Each channel's voxels are
// then also read once for the figure, and not once for each panel.
void take_channel_windows(Scene& scene, const Scene& first_panel) {
  if (first_panel.channel) scene.window = first_panel.window;
  for (std::size_t i = 0; i < first_panel.volumes.size(); ++i) {
    const VolumeStyle& style = first_panel.volumes[i];
    if (i == scene.volumes.size()) scene.volumes.push_back(style.channel ? style : VolumeStyle{});
    if (style.channel) scene.volumes[i].window = style.window;
  }
}

class PanelPlanner {
 public:
  PanelPlanner(const Subject& subject, const Statistics& labels, Team* team)
      : subject_(subject),
        labels_(labels.labels),
        team_(team),
        metadata_(subject.stack.metadata()),
        bounds_(enclosing_placement(subject.stack, subject.scene, subject.layers)),
        has_ct_values_(labels.modality == "CT" && default_preset(metadata_) != "auto") {}

  // `first` is the figure's first panel, or null to plan that panel.
  [[nodiscard]] PanelPlan plan(Panel panel, Size size, double pixel_mm, const PanelPlan* first) const {
    const bool has_fused = subject_.layers.fused.has_value();
    if (panel.content == Content::fused && !has_fused)
      throw InvalidArgument("a panel shows the fused scan, and there is none");
    if (panel.content == Content::automatic)
      panel.content = has_fused && panel.kind == Kind::mip ? Content::fused : Content::both;

    Scene scene = subject_.scene;
    if (scene.xray_pose) shrink_detector(scene, size);
    scene.size = size;
    scene.camera = camera_for(panel.kind, scene.camera);
    if (is_plane_kind(panel.kind) || panel.kind == Kind::mip) {
      set_mode(scene, is_plane_kind(panel.kind) ? Mode::slice : Mode::mip);
      scene.camera = fitted(scene.camera, bounds_, size);
      scene.camera.height_mm = pixel_mm * size.height;
    }
    if (is_plane_kind(panel.kind)) place_slice(scene, panel);
    if (panel.kind == Kind::volume) show_in_3d(scene);
    outline_labels_over_uptake(scene, metadata_, has_fused);
    if (!has_outlines(scene, subject_.layers)) fade_enclosing_labels(scene);
    // A PET has one window in all panels, which reaches its hottest spot.
    if (metadata_.modality == "PT" && !scene.window && scene.mode != Mode::xray)
      scene.window = resolve({.mode = Mode::mip}).window;
    if (first != nullptr) take_channel_windows(scene, first->scene);
    scene = resolve(scene);
    if (panel.content == Content::fused) show_fused_alone(scene);
    return {panel, scene, modalities_in(panel.content, subject_), "", metadata_.is_microscopy()};
  }

  [[nodiscard]] const Placement& bounds() const { return bounds_; }

 private:
  [[nodiscard]] Scene resolve(const Scene& scene) const {
    return team_ != nullptr ? resolved(scene, subject_.stack, subject_.layers, *team_)
                            : resolved(scene, subject_.stack, subject_.layers);
  }

  // The same detector, with fewer and larger pixels.
  static void shrink_detector(Scene& scene, Size size) {
    const double factor = std::max(1.0 * scene.size.width / size.width, 1.0 * scene.size.height / size.height);
    scene.xray_pose->column_step_mm = factor * scene.xray_pose->column_step_mm;
    scene.xray_pose->row_step_mm = factor * scene.xray_pose->row_step_mm;
  }

  static void set_mode(Scene& scene, Mode mode) {
    // A radiograph's windows are for integrals, so other modes choose their own.
    if (scene.mode == Mode::xray) {
      scene.window.reset();
      for (VolumeStyle& style : scene.volumes) style.window.reset();
    }
    scene.mode = mode;
    scene.xray_pose.reset();
  }

  // A magnified slice moves towards the labels, but no further than keeps the panel within the scan.
  [[nodiscard]] Vec3 target_near(Vec3 point, const Scene& scene) const {
    const CameraAxes axes = axes_of(scene.camera);
    const double pixel_mm = scene.camera.height_mm.value() / scene.camera.zoom / scene.size.height;
    for (const auto& [direction, pixels] : {std::pair(axes.right, scene.size.width), {axes.up, scene.size.height}}) {
      const auto [low, high] = range_along(bounds_, direction);
      const double margin = std::min(pixels * pixel_mm, high - low) / 2;
      const double place = dot(point, direction);
      point = point + direction * (std::min(std::max(place, low + margin), high - margin) - place);
    }
    return point;
  }

  void place_slice(Scene& scene, const Panel& panel) const {
    scene.crop.reset();
    scene.clip_planes.clear();
    if (has_ct_values_ && !scene.window && !labels_.empty()) scene.window = ct_window_for(labels_);
    const auto axis = axis_of(panel.kind);
    Vec3& target = scene.camera.target_mm.value();
    if (!subject_.scene.camera.target_mm && !labels_.empty()) {
      const Vec3 point = scene.transform.value_or(RigidTransform{}).apply(point_through(labels_));
      if (scene.camera.zoom > 1) target = target_near(point, scene);
      target.*axis = point.*axis;
    }
    if (panel.position_mm) scene.camera.move_to(bounds_, *panel.position_mm);
  }

  void show_in_3d(Scene& scene) const {
    if (uses_window(scene.mode)) set_mode(scene, Mode::composite);
    if (labels_.empty() || scene.mode != Mode::composite || scene.channel ||
        scene.transfer_function != default_scene(metadata_).transfer_function)
      return;
    // Bones are thin, and all else is as thick as the body.
    const double factor = default_preset(metadata_) == "auto" ? 0.004 : 0.03;
    scene.transfer_function = resolve(scene).transfer_function;
    for (OpacityPoint& point : scene.transfer_function.opacity) point.opacity *= factor;
  }

  // A body's outline or a planning volume would hide the labels within it.
  void fade_enclosing_labels(Scene& scene) const {
    if (subject_.layers.more_labels.empty()) return;
    const std::vector<Snapshot> maps = snapshots_of(subject_.layers.label_maps());
    for (const LabelStatistics& outer : labels_) {
      const auto encloses = [&](const LabelStatistics& inner) {
        return 1.2 * inner.shape.volume_mm3 < outer.shape.volume_mm3 &&
               std::ranges::any_of(maps, [&](const Snapshot& map) {
                 const std::optional<Index> voxel = map.placement().voxel_at(inner.shape.inner_point_mm);
                 return voxel && map.value(*voxel) == outer.info.label;
               });
      };
      if (std::ranges::none_of(labels_, encloses)) continue;
      std::vector<LabelStyle>& styles = scene.labels.styles;
      const auto found = std::ranges::find(styles, outer.info.label, &LabelStyle::label);
      LabelStyle& style = found != styles.end() ? *found : styles.emplace_back(LabelStyle{outer.info.label});
      if (style.opacity == 1)
        style.opacity = uses_window(scene.mode) ? 0.25 : std::min(0.25, 0.6 / std::cbrt(outer.shape.volume_mm3));
    }
  }

  static void show_fused_alone(Scene& scene) {
    if (!uses_window(scene.mode) || scene.mode == Mode::xray) set_mode(scene, Mode::mip);
    scene.window = scene.fusion.window;
    scene.color_map = ColorMap::gray;
    scene.inverted = true;
    scene.channel.reset();
    scene.volumes.clear();
    scene.step_mm.reset();
    match_inverted_background(scene);
  }

  const Subject& subject_;
  const std::vector<LabelStatistics>& labels_;
  Team* team_;
  Metadata metadata_;
  Placement bounds_;
  bool has_ct_values_;
};

void show_channel_alone(PanelPlan& plan, const std::vector<ShownChannel>& channels) {
  const int place = plan.panel.channel.value();
  const auto found = std::ranges::find(channels, place, &ShownChannel::place);
  if (found == channels.end()) throw InvalidArgument(text("a panel shows channel ", place, ", and there is none"));
  plan.channels = name_of(found->info);
  if (place > 0) {
    plan.scene.channel = plan.scene.volumes.at(place - 1).channel;
    plan.scene.window = plan.scene.volumes.at(place - 1).window;
  }
  plan.scene.volumes.clear();
}

}  // namespace

std::vector<ShownChannel> shown_channels(const Subject& subject) {
  const Scene& scene = subject.scene;
  if (!scene.channel) return {};
  std::vector<ShownChannel> channels{
      {0, subject.stack.metadata().channel.value_or(ChannelInfo{}), scene.channel->color}};
  for (int i = 0; i < std::ssize(subject.layers.volumes); ++i) {
    const std::optional<ChannelInfo> info = subject.layers.volumes[i].stack.metadata().channel;
    if (i >= std::ssize(scene.volumes)) {
      if (info) channels.push_back({i + 1, *info, style_of(*info).color});
    } else if (const VolumeStyle& style = scene.volumes[i]; style.channel && style.visible) {
      channels.push_back({i + 1, info.value_or(ChannelInfo{i + 1}), style.channel->color});
    }
  }
  return channels;
}

std::string PanelPlan::title() const {
  constexpr std::array of_patient{"", "Axial", "Coronal", "Sagittal", "MIP", "3D"};
  constexpr std::array of_microscope{"", "XY", "XZ", "YZ", "MIP", "3D"};
  const std::string kind = (is_microscopy ? of_microscope : of_patient).at(static_cast<int>(panel.kind));
  if (!channels.empty()) return panel.title.value_or(kind.empty() ? channels : channels + ", " + kind);
  if (kind.empty() || modalities.empty()) return panel.title.value_or(kind);
  return panel.title.value_or(panel.kind == Kind::mip ? modalities + " " + kind : kind + " " + modalities);
}

Camera PanelPlan::moved_camera(Camera camera) const {
  if (panel.kind != Kind::mip) return camera;
  camera.projection = Projection::orthographic;
  camera.height_mm = scene.camera.height_mm;
  return camera;
}

std::pair<Stack, Layers> PanelPlan::stacks_of(const Stack& stack, const Layers& layers) const {
  if (panel.content == Content::fused) {
    if (!layers.fused) throw InvalidArgument("a panel shows the fused scan, and there is none");
    return {*layers.fused, {.labels = layers.labels, .more_labels = layers.more_labels}};
  }
  Layers own = layers;
  if (panel.content == Content::scan) own.fused.reset();
  if (!panel.channel) return {stack, own};
  own.volumes.clear();
  if (*panel.channel == 0) return {stack, own};
  const VolumeLayer& channel = layers.volumes.at(*panel.channel - 1);
  own.mask = channel.mask;
  return {channel.stack, own};
}

Statistics measure_for_figure(const Subject& subject, const Team* team) {
  const Stack scan = subject.layers.fused.value_or(subject.stack);
  const Metadata metadata = scan.metadata();
  const bool needs_values =
      team == nullptr && !scan.pyramid() && scan.voxel_type() != VoxelType::rgb8 &&
      (is_suv(metadata) || (metadata.modality == "CT" && !subject.layers.fused && !subject.scene.window));
  LabelMaps maps = subject.layers.label_maps();
  for (Stack& map : maps) map = overview_of(map, max_overview_voxels);
  Statistics statistics =
      label_statistics(maps, {.scan = needs_values ? std::optional(scan) : std::nullopt, .peak = false});
  const LabelLooks looks(subject.scene.labels);
  std::erase_if(statistics.labels,
                [&](const LabelStatistics& label) { return label.shape.voxels == 0 || !looks.of(label.info); });
  return statistics;
}

double panel_aspect(std::span<const Panel> panels, const Subject& subject) {
  const Placement bounds = enclosing_placement(subject.stack, subject.scene, subject.layers);
  double width = 0;
  double height = 0;
  for (const Panel& panel : panels) {
    const Vec3 seen = seen_size(bounds, camera_for(panel.kind, subject.scene.camera));
    width = std::max(width, seen.x);
    height = std::max(height, seen.y);
  }
  return std::clamp(height / width, 0.4, 2.5);
}

std::vector<PanelPlan> plan_panels(const Figure& figure, std::span<const Size> sizes, const Subject& subject,
                                   const Statistics& labels, Team* team) {
  const std::vector<Panel>& panels = figure.panels;
  const PanelPlanner planner(subject, labels, team);
  const Size least{std::ranges::min(sizes, {}, &Size::width).width, std::ranges::min(sizes, {}, &Size::height).height};
  double pixel_mm = 0;
  for (const Panel& panel : panels) {
    if (!is_plane_kind(panel.kind) && panel.kind != Kind::mip) continue;
    const Camera camera = fitted(camera_for(panel.kind, subject.scene.camera), planner.bounds(), least);
    // Panels that have gaps between them need no margins, and their annotations then lie on the scan.
    const Vec3 seen = seen_size(planner.bounds(), camera);
    const bool has_margin = figure.is_compact || (panel.kind == Kind::mip && subject.scene.camera.height_mm);
    pixel_mm = std::max({pixel_mm, has_margin ? camera.height_mm.value() / least.height : seen.y / least.height,
                         has_margin ? 0 : seen.x / least.width});
  }
  std::vector<PanelPlan> plans;
  for (std::size_t i = 0; i < panels.size(); ++i)
    plans.push_back(planner.plan(panels[i], sizes[i], pixel_mm, i > 0 ? &plans.front() : nullptr));
  for (PanelPlan& plan : plans) {
    if (plan.panel.channel) {
      show_channel_alone(plan, shown_channels(subject));
    } else if (figure.split_channels) {
      plan.channels = "Merge";
    }
  }
  return plans;
}

}  // namespace detail

Panel parse_panel(std::string_view words) {
  constexpr detail::Names<Panel::Content, 4> contents{"content of a panel", {"auto", "both", "scan", "fused"}};
  // Takes off what follows the separator.
  const auto take_after = [&](char separator) -> std::optional<std::string_view> {
    const std::size_t at = words.find(separator);
    if (at == std::string_view::npos) return std::nullopt;
    return detail::trimmed(std::exchange(words, words.substr(0, at)).substr(at + 1));
  };
  Panel panel;
  if (const auto title = take_after('=')) panel.title = *title;
  if (const auto number = take_after('@')) {
    const auto [end, error] = std::from_chars(number->begin(), number->end(), panel.position_mm.emplace());
    if (error != std::errc() || end != number->end())
      throw InvalidArgument(detail::quoted_text(*number) + " is not a position in millimetres, such as -120.5");
  }
  if (const auto content = take_after(':')) panel.content = contents.parse(detail::lower_case(*content));
  const std::string kind = detail::lower_case(detail::trimmed(words));
  panel.kind = detail::panel_kinds.parse(kind == "xy"   ? "axial"
                                         : kind == "xz" ? "coronal"
                                         : kind == "yz" ? "sagittal"
                                                        : kind);
  if (panel.position_mm && !detail::is_plane_kind(panel.kind))
    throw InvalidArgument("only an axial, coronal or sagittal panel has a position");
  return panel;
}

}  // namespace lamina
