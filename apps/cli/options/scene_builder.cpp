#include "options/scene_builder.hpp"

#include <algorithm>

#include "lamina/detail/text.hpp"
#include "lamina/picture.hpp"
#include "lamina/presets.hpp"
#include "lamina/scene_bounds.hpp"
#include "lamina/slicer_vp.hpp"
#include "options/label_inputs.hpp"
#include "options/parsing.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

using detail::text;

// Returns why a flag with this requirement has no effect, or an empty string if it has one.
std::string unmet_requirement(Needs needs, const Scene& scene, const SceneContext& context) {
  const Mode mode = context.has_panels() && scene.mode == Mode::slice ? Mode::composite : scene.mode;
  const bool material = mode == Mode::composite || mode == Mode::cinematic;
  const auto unless = [&](bool met, std::string_view advice) {
    return met ? "" : text("with --mode ", to_string(mode), "; use ", advice);
  };
  const std::string_view instead = mode == Mode::iso ? "--isovalue and --iso-color" : "--window and --color-map";
  if (scene.channel && (needs == Needs::material_mode || needs == Needs::transfer_function))
    return "on a channel; use its colour and range, and --channel-opacity";
  if (scene.channel && (needs == Needs::lighting || needs == Needs::lights) && !context.labels &&
      context.volumes.volumes.empty())
    return "on channels, which give their own light";
  switch (needs) {
    case Needs::opacity_distance: return unless(material, instead);
    case Needs::window_mode:
      return unless(uses_window(mode) || context.has_panels() || scene.channel.has_value(),
                    "--opacity, or --mode mip or slice");
    case Needs::material_mode: return unless(material, instead);
    case Needs::transfer_function: return unless(material || (mode == Mode::iso && !scene.isosurface.value), instead);
    case Needs::lighting: return unless(mode == Mode::composite || mode == Mode::iso, "--mode composite or iso");
    case Needs::lights: return unless(!uses_window(mode), "--mode composite, iso or cinematic");
    case Needs::slice: return unless(mode == Mode::slice || context.has_panels(), "--mode slice");
    case Needs::iso: return unless(mode == Mode::iso, "--mode iso");
    case Needs::cinematic: return unless(mode == Mode::cinematic, "--mode cinematic");
    case Needs::perspective:
      return mode != Mode::slice && scene.camera.projection == Projection::perspective ? "" : "on parallel rays";
    case Needs::eye: return unless(mode != Mode::slice, "--position or --target");
    case Needs::labels_in_2d:
      return context.labels ? unless(uses_window(mode) || context.has_panels(), "--mode slice or mip")
                            : "without --labels";
    case Needs::labels: return context.labels ? "" : "without --labels";
    case Needs::fused: return context.fused ? "" : "without --fuse";
    case Needs::nothing: break;
  }
  return "";
}

// A PET's activity runs to thousands of Bq/ml, so a window that ends below 100 was meant for SUV.
void warn_of_suv_window(const std::optional<Window>& window, const Metadata& metadata, std::string_view flag) {
  if (window && metadata.modality == "PT" && metadata.unit == "Bq/ml" && window->level + window->width / 2 < 100)
    warn(text("the PET is in Bq/ml, and its window seems to be for SUV; add ", flag));
}

// Turns "170x60mm" into pixels, and leaves any other size as it is.
std::string size_in_pixels(std::string_view size, std::optional<int> dpi) {
  if (!size.ends_with("mm")) return std::string(size);
  if (!dpi) throw InvalidArgument("a size in mm needs --dpi");
  const auto [width_mm, height_mm] = parse_size(size.substr(0, size.size() - 2));
  const auto pixels = [&](int mm) { return std::to_string(std::llround(mm / 25.4 * *dpi)); };
  return pixels(width_mm) + "x" + pixels(height_mm);
}

// A label flag's value with numbers in place of names and ranges. Before the labels are loaded, 1 stands in for those.
std::string with_label_numbers(std::string_view flag, const std::string& value,
                               const std::optional<std::vector<LabelInfo>>& labels) {
  const bool is_list = flag == "--only-labels" || flag == "--hide-labels";
  std::string result;
  const auto add = [&](const std::string& item) { result += (result.empty() ? "" : ",") + item; };
  for (const std::string_view item : is_list ? std::vector<std::string_view>{value} : split(value, ',')) {
    const std::size_t end = is_list ? item.size() : item.rfind(':');
    if (end == std::string_view::npos) {
      add(std::string(item));
      continue;
    }
    const std::array selector{std::string(item.substr(0, end))};
    std::vector<int> numbers = labels ? chosen_labels(flag, *labels, selector) : choose_labels({}, selector).labels;
    if (!labels && numbers.empty()) numbers = {1};
    for (const int number : numbers) add(std::to_string(number).append(item.substr(end)));
  }
  return result;
}

}  // namespace

SceneBuilder::SceneBuilder(SceneFlags flags, SceneContext context, const std::optional<std::string>& pane)
    : flags_(std::move(flags)), context_(std::move(context)) {
  if (has("--scene")) scene_text_ = read_text(value("--scene"));
  try {
    session_ = detail::read_session(scene_text_, pane);
  } catch (const Error& error) {
    throw FileError(text(value("--scene"), ": ", error.what()));
  }
  if (pane && !session_) throw UsageError("--pane needs a session that the viewer saved, and this is a scene");
  if (session_) {
    scene_text_ = to_json(session_->scene);
    context_.labels = context_.labels || session_->content.labels;
    context_.fused = context_.fused || session_->content.fused;
  }
  if (has("--vp")) vp_text_ = read_text(value("--vp"));
  refuse_conflicts(build(nullptr));
}

bool SceneBuilder::has_xray_pose() const {
  const Scene scene = build(nullptr);
  return scene.mode == Mode::xray && (context_.c_arm || context_.poses || scene.xray_pose);
}

Scene SceneBuilder::scene_for(const Stack& stack, const Layers& layers) const {
  Scene scene = build(&stack, &layers);
  if (scene.volumes.size() > layers.volumes.size()) {
    warn(text("the scene has styles for ", scene.volumes.size(), " further volumes, and --channel and --volume give ",
              layers.volumes.size()));
    scene.volumes.resize(layers.volumes.size());
  }
  const Metadata metadata = stack.metadata();
  if (has("--position")) {
    naming_flag("--position", [&] {
      scene.camera.move_to(enclosing_placement(stack, scene, layers), parse_length(value("--position")));
    });
  }
  if (has_xray_pose()) warn_of_unused_camera();
  warn_of_ineffective_flags(scene, metadata);
  if (has("--window") || has("--range")) warn_of_suv_window(scene.window, metadata, "--suv");
  if (layers.fused && (has("--fuse-window") || has("--fuse-range")))
    warn_of_suv_window(scene.fusion.window, layers.fused->metadata(), "--fuse-suv");
  const auto corners = stack.placement().corners_mm();
  const double across_mm = length(corners.back() - corners.front());
  if (has("--opacity") && !has("--opacity-distance") && across_mm < 5) {
    warn(text("--opacity is for each millimetre, and the scan is ", across_mm,
              " mm across; --opacity-distance gives a shorter length"));
  }
  return scene;
}

Vec3 SceneBuilder::turntable_axis(const Stack& stack) const {
  SceneBuilder unrotated = *this;
  unrotated.flags_.erase("--elevation");
  unrotated.flags_.erase("--roll");
  const Camera camera = unrotated.build(&stack).camera;
  const Vec3 up = normalized(camera.up);
  return length(cross(up, normalized(camera.direction))) < 1e-6 ? axes_of(camera).up : up;
}

void SceneBuilder::apply_flags(Scene& scene, const Stack* stack, const Layers* layers) const {
  std::optional<std::vector<LabelInfo>> labels;
  const auto apply_value = [&](const SceneFlag& flag, std::string given) {
    if (flag.name == "--size") given = size_in_pixels(given, context_.dpi);
    if (flag.form.find("LABEL") != std::string_view::npos) {
      if (layers != nullptr && layers->labels && !labels) labels = labels_in(layers->label_maps());
      given = with_label_numbers(flag.name, given, labels);
      if (given.empty() && flag.name != "--only-labels") return;
    }
    flag.apply(scene, given);
  };
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) {
      if (!has(flag.name)) continue;
      if (flag.apply == nullptr) {
        apply(flag.name, scene, stack);
        continue;
      }
      // The flags' lights replace a scene's.
      if (flag.name == "--light") scene.lights.clear();
      from_flag(flag.name, [&] {
        for (const std::string& given : flags_.at(flag.name)) apply_value(flag, given);
        validate(scene);
      });
    }
  }
}

Scene SceneBuilder::build(const Stack* stack, const Layers* layers) const {
  const Metadata metadata = stack != nullptr ? stack->metadata() : Metadata{};
  Scene scene = leaves_look_open(metadata) ? opening_scene(metadata) : default_scene(metadata);
  // The flags may change the colour map, which the background must then match.
  scene.background = Color{};
  if (has("--color-map")) scene.inverted.reset();
  if (has("--color-map") || has("--invert")) scene.channel.reset();
  // From the front, one or two slices could fall between two rows of pixels.
  if (stack != nullptr && stack->extent().depth <= 2) {
    scene.camera.look_at_slice(stack->placement(), 0);
    scene.camera.target_mm.reset();
  }
  apply_flags(scene, stack, layers);
  // A copy, as the first channel's range replaces the scene's window.
  const std::optional<Window> channel_window = has("--window") || has("--range") ? scene.window : std::nullopt;
  context_.volumes.apply(scene, channel_window, stack, layers);
  scene.mode = implied_mode().value_or(scene.mode);
  if (context_.labels && !has("--scene")) outline_labels_over_uptake(scene, metadata, context_.fused);
  if (has("--background") || (has("--scene") && !has("--invert"))) return scene;
  // Panels have slices in any mode.
  const Mode mode = scene.mode;
  if (context_.contact_sheet || !context_.panels.empty()) scene.mode = Mode::slice;
  match_inverted_background(scene);
  scene.mode = mode;
  return scene;
}

SceneBuilder SceneBuilder::with(const VolumeArguments& volumes) const {
  SceneBuilder other = *this;
  other.context_.volumes = volumes;
  return other;
}

bool SceneBuilder::allows_channels() const {
  const Scene scene = build(nullptr);
  if (has("--scene")) return scene.channel.has_value();
  const bool is_material = scene.mode == Mode::iso || scene.mode == Mode::xray;
  const auto is_given = [&](std::string_view flag) { return has(flag); };
  return !is_material && std::ranges::none_of(std::array{"--preset", "--vp", "--opacity", "--color",
                                                         "--gradient-opacity", "--lighting", "--color-map", "--invert"},
                                              is_given);
}

std::vector<int> SceneBuilder::saved_channels() const {
  const Scene scene = build(nullptr);
  if (!scene.channel || !scene.channel->index) return {};
  std::vector numbers{*scene.channel->index};
  for (const VolumeStyle& style : scene.volumes) {
    if (!style.channel || !style.channel->index) break;
    numbers.push_back(*style.channel->index);
  }
  return numbers;
}

bool SceneBuilder::leaves_look_open(const Metadata& metadata) const {
  return !has("--scene") && !has("--preset") && !has("--mode") && !implied_mode() && !context_.fused &&
         context_.volumes.volumes.empty() && (context_.volumes.channels.empty() || metadata.channel) &&
         !has_material_flag();
}

bool SceneBuilder::has_material_flag() const {
  return std::ranges::any_of(scene_flag_groups(), [&](const SceneFlagGroup& group) {
    const auto is_given = [&](const SceneFlag& flag) { return has(flag.name); };
    return (group.title == "Material" || group.title == "Cinematic") && std::ranges::any_of(group.flags, is_given);
  });
}

std::optional<Mode> SceneBuilder::implied_mode() const {
  if (has("--mode")) return std::nullopt;
  if (context_.c_arm || context_.poses) return Mode::xray;
  if (context_.sweep || has("--plane") || has("--slice")) return Mode::slice;
  return std::nullopt;
}

void SceneBuilder::apply(std::string_view flag, Scene& scene, const Stack* stack) const {
  if (flag == "--position") {
    // Only checked here. The position depends on the final camera, so `scene_for` applies it.
    from_flag(flag, [&] { return parse_length(value(flag)); });
  } else if (flag == "--slice") {
    const int z = from_flag(flag, [&] { return parse_integer(value(flag)); });
    try {
      if (stack != nullptr) scene.camera.look_at_slice(stack->placement(), z);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(text("--slice: ", error.what()));
    }
    if (stack != nullptr && scene.transform) scene.camera.follow(*scene.transform);
  } else {
    try {
      scene = flag == "--vp" ? scene_from_slicer_vp(vp_text_, scene) : scene_from_json(scene_text_, scene);
    } catch (const Error& error) {
      throw FileError(text(value(flag), ": ", error.what()));
    }
  }
}

void SceneBuilder::refuse_conflicts(const Scene& scene) const {
  constexpr std::pair<std::string_view, std::string_view> conflicts[]{
      {"--plane", "--view"},         {"--slice", "--view"},   {"--slice", "--plane"},
      {"--slice", "--position"},     {"--slice", "--target"}, {"--invert", "--no-invert"},
      {"--denoise", "--no-denoise"}, {"--window", "--range"}, {"--fuse-window", "--fuse-range"}};
  for (const auto& [one, other] : conflicts) {
    if (has(one) && has(other)) throw UsageError(text(one, " and ", other, " contradict each other; give one"));
  }
  for (const std::string_view flag : {"--plane", "--slice", "--position"}) {
    if (!has(flag)) continue;
    if (context_.contact_sheet)
      throw UsageError(text(flag, ": the slices of a contact sheet meet at --target; give that"));
    if (!context_.panels.empty()) throw UsageError(text(flag, ": --panels places its own slices, as in axial@-120"));
    if (context_.sweep && flag != "--plane") throw UsageError(text(flag, ": a sweep goes through all slices"));
    if (scene.mode != Mode::slice && flag != "--plane") throw UsageError(text(flag, " needs --plane or --mode slice"));
  }
  if ((context_.c_arm || context_.poses) && scene.mode != Mode::xray)
    throw UsageError(text("--c-arm and --poses need --mode xray, not ", to_string(scene.mode)));
  if (context_.sweep && (scene.mode != Mode::slice || context_.has_panels())) {
    throw UsageError("--movie sweep moves a slice; it goes with no other --mode, nor with --contact-sheet or --panels");
  }
}

void SceneBuilder::warn_of_ineffective_flags(const Scene& scene, const Metadata& metadata) const {
  // A file that names no modality may well have the preset's.
  const std::string_view suited = has("--preset") ? preset_modality(value("--preset")) : "";
  if (!suited.empty() && !metadata.modality.empty() && metadata.modality != suited) {
    warn(text("the preset ", value("--preset"), " is for ", suited, ", and this scan is ", metadata.modality,
              "; try --preset auto"));
  }
  if (!scene.lighting.enabled && scene.mode != Mode::cinematic && (has("--light") || has("--shadows")))
    warn("--light and --shadows have no effect without shading");
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) {
      const std::string reason = has(flag.name) ? unmet_requirement(flag.needs, scene, context_) : "";
      if (!reason.empty()) warn(text(flag.name, " has no effect ", reason));
    }
  }
  if (has("--slab-mode") && scene.slab.thickness_mm == 0) warn("--slab-mode has no effect without --slab");
  const auto has_color = [](const VolumeArgument& volume) { return volume.flags.contains("--volume-color"); };
  if (uses_window(scene.mode) && !context_.has_panels() && std::ranges::any_of(context_.volumes.volumes, has_color))
    warn(text("--volume-color has no effect with --mode ", to_string(scene.mode), "; use --volume-channel"));
}

void SceneBuilder::warn_of_unused_camera() const {
  for (const std::string_view flag : {"--plane", "--view", "--azimuth", "--elevation", "--roll", "--zoom", "--target",
                                      "--distance", "--fov", "--ortho"}) {
    // The target is a C-arm's isocentre, and the slices of a contact sheet have a camera.
    const bool is_used =
        (flag == "--target" && context_.c_arm) || (context_.has_panels() && (flag == "--target" || flag == "--zoom"));
    if (has(flag) && !is_used) warn(text(flag, " has no effect on an X-ray pose, which takes the camera's place"));
  }
}

}  // namespace lamina::cli
