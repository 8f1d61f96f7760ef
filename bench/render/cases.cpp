#include "render/cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lamina/presets.hpp"
#include "render/case_stacks.hpp"

namespace lamina::bench {
namespace {

struct CaseName {
  std::string_view name;
  std::string_view baseline;
};

constexpr std::array<CaseName, 20> all_cases{{{"plain", ""},
                                              {"mask", "plain"},
                                              {"labels", "plain"},
                                              {"fused", "plain"},
                                              {"all-layers", "plain"},
                                              {"shadows", "plain"},
                                              {"shadows-mask", "mask"},
                                              {"shadows-labels", "labels"},
                                              {"gradient-opacity", "plain"},
                                              {"iso", "plain"},
                                              {"uneven", "plain"},
                                              {"tilt", "plain"},
                                              {"rescales", "plain"},
                                              {"mip", ""},
                                              {"mip-mask", "mip"},
                                              {"mip-no-skipping", ""},
                                              {"mean", "mip-no-skipping"},
                                              {"one-channel", ""},
                                              {"four-channels", "one-channel"},
                                              {"radiographs", ""}}};

constexpr Size radiograph_size{200, 200};

// The length of the line through two points that lies within the volume's box.
double chord_mm(const Placement& placement, const Vec3& from_mm, const Vec3& to_mm) {
  const Vec3 origin = placement.to_grid(from_mm);
  const Vec3 direction = placement.to_grid_direction(normalized(to_mm - from_mm));
  const Placement::Bounds box = placement.grid_bounds();
  double t_min = 0;
  double t_max = INFINITY;
  for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
    const double t_low = (box.low.*axis - origin.*axis) / direction.*axis;
    const double t_high = (box.high.*axis - origin.*axis) / direction.*axis;
    t_min = std::max(t_min, std::min(t_low, t_high));
    t_max = std::min(t_max, std::max(t_low, t_high));
  }
  return std::max(0.0, t_max - t_min);
}

double mean_chord_mm(const Placement& placement, const std::vector<XrayPose>& poses) {
  constexpr std::array shares{-0.4, -0.2, 0.0, 0.2, 0.4};
  double sum = 0;
  for (const XrayPose& pose : poses) {
    for (const double down : shares) {
      for (const double right : shares) {
        sum += chord_mm(placement, pose.source_mm,
                        pose.detector_center_mm + pose.column_step_mm * (right * radiograph_size.width) +
                            pose.row_step_mm * (down * radiograph_size.height));
      }
    }
  }
  return sum / static_cast<double>(poses.size() * shares.size() * shares.size());
}

// One turn of a C-arm that rocks by 20 degrees. Its field is narrower than the volume, so that no ray is free.
void add_radiographs(RenderCase& made, int pose_count) {
  const Placement placement = made.stack.placement();
  const auto corners = placement.corners_mm();
  const Vec3 sides = corners.back() - corners.front();
  const double field_mm = 0.75 * std::min({sides.x, sides.y, sides.z});
  constexpr double magnification = 1.6;
  CArm arm{.isocenter_mm = corners.front() + sides / 2, .source_to_isocenter_mm = 1.2 * length(sides)};
  arm.source_to_detector_mm = magnification * arm.source_to_isocenter_mm;
  arm.pixel_mm = magnification * field_mm / radiograph_size.width;
  for (int i = 0; i < pose_count; ++i) {
    arm.primary_angle_deg = 360.0 * i / pose_count;
    arm.secondary_angle_deg = 20 * std::sin(i);
    made.poses.push_back(pose_of(arm));
  }
  made.scene.mode = Mode::xray;
  made.scene.size = radiograph_size;
  made.scene.window.reset();
  made.scene.step_mm = mean_chord_mm(placement, made.poses) / radiograph_samples;
}

void add_channels(RenderCase& made, int count) {
  constexpr std::array<Color, 4> colors{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}}};
  made.scene.mode = Mode::mip;
  made.scene.channel = ChannelStyle{colors[0]};
  for (int i = 1; i < count; ++i) {
    made.layers.volumes.push_back({rolled_copy(made.stack, i * made.stack.extent().depth / count)});
    made.scene.volumes.push_back({.window = made.scene.window, .channel = ChannelStyle{colors[i]}});
  }
}

// Makes each layer once, for the first case that needs it.
class CaseMaker {
 public:
  CaseMaker(const Stack& ct, Size size, int pose_count) : ct_(ct), size_(size), pose_count_(pose_count) {}

  [[nodiscard]] RenderCase make(const CaseName& entry) {
    const std::string_view name = entry.name;
    RenderCase made{std::string(name), std::string(entry.baseline), stack_for(name), scene_for(name), layers_for(name)};
    made.skips_empty_space = name != "mip-no-skipping";
    if (name == "one-channel") add_channels(made, 1);
    if (name == "four-channels") add_channels(made, 4);
    if (name == "radiographs") add_radiographs(made, pose_count_);
    made.scene = resolved(made.scene, made.stack, made.layers);
    return made;
  }

 private:
  [[nodiscard]] Stack stack_for(std::string_view name) const {
    if (name == "uneven") return with_uneven_spacing(ct_);
    if (name == "tilt") return with_gantry_tilt(ct_);
    return name == "rescales" ? with_slice_rescales(ct_) : ct_;
  }

  [[nodiscard]] Scene scene_for(std::string_view name) const {
    Scene scene = preset("bone");
    scene.size = size_;
    if (name == "gradient-opacity") scene.transfer_function.gradient_opacity = {{0, 0.2}, {100, 1}};
    scene.shadows = name.starts_with("shadows");
    if (name == "iso") scene.mode = Mode::iso;
    if (name.starts_with("mip")) scene.mode = Mode::mip;
    if (name == "mean") {
      scene.mode = Mode::mean;
      // The preset's window would leave a mean black.
      scene.window.reset();
    }
    return scene;
  }

  [[nodiscard]] Layers layers_for(std::string_view name) {
    const auto once = [&](std::optional<Stack>& kept, Stack (*make_layer)(const Stack&)) {
      if (!kept) kept = make_layer(ct_);
      return kept;
    };
    const bool has_all = name == "all-layers";
    Layers layers;
    if (has_all || name.ends_with("mask")) layers.mask = once(kept_.mask, body_mask);
    if (has_all || name.ends_with("labels")) layers.labels = once(kept_.labels, organ_labels);
    if (has_all || name == "fused") layers.fused = once(kept_.fused, organ_uptake);
    return layers;
  }

  Stack ct_;
  Size size_;
  int pose_count_;
  Layers kept_;
};

}  // namespace

std::vector<std::string> case_names() {
  std::vector<std::string> names{"all"};
  for (const CaseName& entry : all_cases) names.emplace_back(entry.name);
  return names;
}

std::vector<RenderCase> make_cases(const std::vector<std::string>& names, const Stack& ct, Size size, int pose_count) {
  const auto is_named = [&](std::string_view name) { return std::ranges::find(names, name) != names.end(); };
  CaseMaker maker(ct, size, pose_count);
  std::vector<RenderCase> cases;
  for (const CaseName& entry : all_cases) {
    const auto needs_it = [&](const CaseName& other) { return other.baseline == entry.name && is_named(other.name); };
    if (is_named("all") || is_named(entry.name) || std::ranges::any_of(all_cases, needs_it))
      cases.push_back(maker.make(entry));
  }
  return cases;
}

std::vector<RenderCase> make_fusion_cases(const Stack& scan, const Stack& fused, Size size) {
  Scene scene = default_scene(scan.metadata());
  scene.size = size;
  const Layers layers{.fused = fused};
  return {{"input", "", scan, resolved(scene, scan)},
          {"input-fused", "input", scan, resolved(scene, scan, layers), layers}};
}

}  // namespace lamina::bench
