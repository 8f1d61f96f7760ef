// `lamina straighten`: writes a curved planar reformation, as a picture or as a volume.
#include "commands/straighten.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "commands/straightened_picture.hpp"
#include "commands/volume_output.hpp"
#include "lamina/curve.hpp"
#include "lamina/output_file.hpp"
#include "lamina/presets.hpp"
#include "options/input.hpp"
#include "options/parsing.hpp"
#include "options/points.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

bool names_a_picture(const std::string& path) {
  return std::ranges::any_of(std::array{".png", ".jpg", ".jpeg", ".tif", ".tiff"},
                             [&](const char* extension) { return has_extension(path, extension); });
}

StraightenOptions straighten_options_of(const StraightenArguments& arguments) {
  StraightenOptions options{.threads = arguments.threads};
  if (arguments.width) options.width_mm = from_flag("--width", [&] { return parse_positive_length(*arguments.width); });
  if (arguments.angle) options.angle_deg = from_flag("--angle", [&] { return parse_number(*arguments.angle); });
  if (arguments.spacing)
    options.spacing_mm = from_flag("--resample", [&] { return parse_positive_length(*arguments.spacing); });
  if (arguments.nearest) options.nearest = true;
  return options;
}

Scene slice_scene(const SceneFlags& given, const Metadata& metadata) {
  Scene scene = default_scene(metadata);
  scene.mode = Mode::slice;
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) {
      if (!given.contains(flag.name)) continue;
      from_flag(flag.name, [&] {
        flag.apply(scene, given.at(flag.name).front());
        validate(scene);
      });
    }
  }
  return scene;
}

void check_straighten_output(const StraightenArguments& arguments) {
  const std::string& output = arguments.output;
  if (names_a_picture(output)) {
    check_writable(output);
  } else {
    try {
      check_volume_output("-o", output);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}; or for a picture, in .png, .jpg or .tif", error.what()));
    }
    for (const auto& flag : arguments.scene) warn(fmt::format("{} has no effect on a volume", flag.first));
    if (arguments.sections) warn("--sections has no effect on a volume");
  }
  check_is_kept("-o", output, arguments.points.front());
}

}  // namespace

void run_straighten(const StraightenArguments& arguments) {
  // Each mistake in a flag shows before the long load.
  const StraightenOptions options = straighten_options_of(arguments);
  slice_scene(arguments.scene, {});
  check_straighten_output(arguments);
  const Points points = read_points("--points", arguments.points, arguments.ras);
  const Curve curve = naming_flag("--points", [&] { return Curve(points.lps_mm); });

  const Input input(arguments.input, arguments.threads);
  check_is_kept("-o", arguments.output, input);
  const Stack scan = input.load();
  input.print_warnings();
  if (const auto warning = points.outside(scan.placement())) warn(*warning);
  const Stack straight = straighten(scan, curve, options);

  if (names_a_picture(arguments.output)) {
    // The whole scan decides the window, so that it is the same as on its slices.
    const Scene scene = resolved(slice_scene(arguments.scene, scan.metadata()), scan);
    const Bitmap picture =
        straightened_picture(straight, curve.length_mm(), scene, arguments.sections.value_or(0), arguments.threads);
    write_picture(arguments.output, picture.size, picture.rgba, {.threads = arguments.threads});
  } else {
    write_volume(arguments.output, {.threads = arguments.threads}, std::array{straight});
  }
  const char* unit = scan.metadata().has_spacing ? "mm" : "px";
  if (!arguments.json) return fmt::print("length: {:.6g} {}\n", curve.length_mm(), unit);
  const nlohmann::ordered_json json{{"format_version", 1}, {"length", curve.length_mm()}, {"length_unit", unit}};
  fmt::print("{}\n", json.dump(2));
}

}  // namespace lamina::cli
