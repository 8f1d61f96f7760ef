#include "scene_flags.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

std::string read_scene_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  // One byte past the limit is enough for it to be refused.
  std::string text(max_scene_bytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    throw FileError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return text;
}

template <class Point, class Parse>
std::vector<Point> parse_points(std::string_view text, std::string_view form, Parse parse_second) {
  std::vector<Point> points;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> parts = split(item, ':');
    if (parts.size() != 2)
      throw InvalidArgument(fmt::format("{} is not of the form {}", detail::quoted_text(item), form));
    points.push_back({parse_number(parts[0]), parse_second(parts[1])});
  }
  return points;
}

void apply_flags(const SceneFlags& flags, Scene& scene) {
  using Text = const std::string&;
  const auto apply = [&](std::string_view flag, const std::optional<std::string>& value, const auto& change) {
    if (!value) return;
    from_flag(flag, [&] {
      change(*value);
      validate(scene);
    });
  };
  apply("--preset", flags.preset, [&](Text name) {
    const Scene look = preset(name);
    scene.transfer_function = look.transfer_function;
    scene.window = look.window;
    scene.lighting = look.lighting;
  });
  apply("--mode", flags.mode, [&](Text name) { scene.mode = parse_mode(name); });
  apply("--view", flags.view, [&](Text name) { scene.camera.look_from(parse_view(name)); });
  apply("--zoom", flags.zoom, [&](Text text) { scene.camera.zoom = parse_number(text); });
  apply("--size", flags.size, [&](Text text) { scene.size = parse_size(text); });
  apply("--step", flags.step, [&](Text text) { scene.step_mm = parse_number(text); });
  apply("--window", flags.window, [&](Text text) {
    const std::vector<double> numbers = parse_numbers(text, "WIDTH,LEVEL");
    scene.window = {numbers[0], numbers[1]};
  });
  apply("--opacity", flags.opacity, [&](Text text) {
    scene.transfer_function.opacity = parse_points<OpacityPoint>(text, "VALUE:ALPHA", parse_number);
    scene.transfer_function.opacity_distance_mm = 1;
  });
  apply("--color", flags.color, [&](Text text) {
    scene.transfer_function.color = parse_points<ColorPoint>(text, "VALUE:#RRGGBB", parse_color);
  });
  apply("--background", flags.background,
        [&](Text text) { scene.background = text == "transparent" ? std::nullopt : std::optional(parse_color(text)); });
  if (flags.ortho) scene.camera.projection = Projection::orthographic;
  if (flags.no_shade) scene.lighting.enabled = false;
}

void warn_of_misfits(const SceneFlags& flags, Mode mode, const Metadata& metadata) {
  // A file that names no modality may well be CT.
  if (flags.preset.value_or("auto") != "auto" && !metadata.modality.empty() && metadata.modality != "CT") {
    warn(fmt::format("the preset {} is for CT, and this scan is {}; try --preset auto", *flags.preset,
                     metadata.modality));
  }
  if (mode == Mode::composite && flags.window) {
    warn("--window has no effect on a composite picture; use --opacity, or --mode mip");
  }
  if (mode == Mode::mip && (flags.opacity || flags.color)) {
    warn("--opacity and --color have no effect with --mode mip; use --window");
  }
}

}  // namespace

SceneBuilder::SceneBuilder(SceneFlags flags) : flags_(std::move(flags)) {
  if (flags_.scene_file) file_text_ = read_scene_file(*flags_.scene_file);
  static_cast<void>(layered({}));
}

Scene SceneBuilder::scene_for(const Metadata& metadata) const {
  Scene scene = layered(metadata);
  warn_of_misfits(flags_, scene.mode, metadata);
  return scene;
}

Scene SceneBuilder::layered(const Metadata& metadata) const {
  Scene scene = preset(default_preset(metadata));
  try {
    if (flags_.scene_file) scene = scene_from_json(file_text_, scene);
  } catch (const Error& error) {
    throw FileError(fmt::format("{}: {}", *flags_.scene_file, error.what()));
  }
  apply_flags(flags_, scene);
  return scene;
}

}  // namespace lamina::cli
