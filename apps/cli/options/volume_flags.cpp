#include "options/volume_flags.hpp"

#include <numbers>

#include "lamina/detail/directions.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

int parse_index(std::string_view value) {
  constexpr int max_index = 1'000'000;
  const int index = parse_integer(value);
  if (index < 0 || index > max_index) throw InvalidArgument(detail::text(index, " is not from 0 to ", max_index));
  return index;
}

// Reads "#RRGGBB[:MIN,MAX]" into a `Scene` or a `VolumeStyle`.
template <class Style>
void set_channel(Style& style, std::string_view value) {
  const std::size_t colon = value.find(':');
  if (!style.channel) style.channel.emplace();
  style.channel->color = parse_color(value.substr(0, colon));
  if (colon != std::string_view::npos) style.window = parse_range(value.substr(colon + 1));
}

void set_volume_channel(VolumeStyle& style, std::string_view value) {
  style.labels.reset();
  style.fusion.reset();
  set_channel(style, value);
}

void set_volume_preset(VolumeStyle& style, std::string_view name) {
  const Scene look = preset(name);
  style.transfer_function = look.transfer_function;
  style.window = look.window;
}

void set_volume_color(VolumeStyle& style, std::string_view value) {
  style.isosurface.color = parse_color(value);
  style.transfer_function.color = {{0, style.isosurface.color}};
}

void set_volume_window(VolumeStyle& style, std::string_view value) {
  const std::vector<double> numbers = parse_numbers(value, "WIDTH,LEVEL");
  (style.fusion ? style.fusion->window : style.window) = Window{numbers[0], numbers[1]};
}

void set_volume_range(VolumeStyle& style, std::string_view value) {
  (style.fusion ? style.fusion->window : style.window) = parse_range(value);
}

// Turns about the patient's x, y and z axes in that order, through `pivot_mm`, and then translates.
RigidTransform from_euler_angles(const Vec3& translation_mm, const Vec3& angles_deg, const Vec3& pivot_mm) {
  RigidTransform transform;
  const Vec3 angles = angles_deg * (std::numbers::pi / 180);
  // A row of the matrix is the inverse rotation of that axis.
  for (Vec3& row : transform.rotation) {
    row = detail::rotated(row, {0, 0, 1}, -angles.z);
    row = detail::rotated(row, {0, 1, 0}, -angles.y);
    row = detail::rotated(row, {1, 0, 0}, -angles.x);
  }
  transform.translation_mm = translation_mm + pivot_mm - transform.rotate(pivot_mm);
  return transform;
}

void set_volume_transform(VolumeStyle& style, std::string_view value) {
  std::vector<double> n;
  for (const std::string_view part : split(value, ',')) n.push_back(parse_number(part));
  const auto triple = [&](std::size_t i) { return i < n.size() ? Vec3{n[i], n[i + 1], n[i + 2]} : Vec3{}; };
  if (n.size() == 12) {
    style.transform = RigidTransform{{triple(0), triple(4), triple(8)}, {n[3], n[7], n[11]}};
  } else if (n.size() == 3 || n.size() == 6 || n.size() == 9) {
    style.transform = from_euler_angles(triple(0), triple(3), triple(6));
  } else {
    throw InvalidArgument(detail::text(detail::quoted_text(value), " is not of the form X,Y,Z[,RX,RY,RZ[,PX,PY,PZ]], ",
                                       "nor the 12 numbers of a 3 x 4 matrix"));
  }
}

constexpr VolumeFlag volume_flag_table[]{
    {"--volume-series", "N", "The series of the --volume before it"},
    {"--volume-frame", "N", "Its time frame or channel"},
    {"--volume-mask", "INPUT", "Hide it where this volume is 0"},
    {"--volume-preset", "NAME", "Its preset; bone for CT, else auto", set_volume_preset},
    {"--volume-color", "#RRGGBB", "The colour of its material or its surface", set_volume_color},
    {"--volume-window", "WIDTH,LEVEL", "Its window", set_volume_window},
    {"--volume-range", "MIN,MAX", "Its window, by its ends", set_volume_range},
    {"--volume-channel", "#RRGGBB[:MIN,MAX]", "Draw it as a channel of this colour", set_volume_channel},
    {"--volume-transform", "X,Y,Z[,RX,RY,RZ[,PX,PY,PZ]]",
     "Turn it by R degrees about the point P, then move it; or a 3x4 matrix", set_volume_transform},
};

// Splits "N:#RRGGBB[:MIN,MAX]" after the number.
std::pair<int, std::string_view> split_channel(std::string_view value) {
  const std::size_t colon = value.find(':');
  if (colon == std::string_view::npos)
    throw InvalidArgument(detail::text(detail::quoted_text(value), " is not of the form N:#RRGGBB[:MIN,MAX]"));
  return {parse_index(value.substr(0, colon)), value.substr(colon + 1)};
}

void style_channels(Scene& scene, const std::vector<std::string>& channels, const std::optional<Window>& window) {
  if (channels.empty()) return;
  set_channel(scene, split_channel(channels.front()).second);
  for (std::size_t i = 1; i < channels.size(); ++i) {
    VolumeStyle& style = scene.volumes[i - 1];
    if (window) style.window = window;
    // The channels of one scan move together.
    if (!style.transform) style.transform = scene.transform;
    set_volume_channel(style, split_channel(channels[i]).second);
  }
  validate(scene);
}

void set_channel_opacities(Scene& scene, double opacity) {
  if (scene.channel) scene.channel->opacity = opacity;
  for (VolumeStyle& style : scene.volumes) {
    if (style.channel) style.channel->opacity = opacity;
  }
  validate(scene);
}

}  // namespace

std::span<const VolumeFlag> volume_flags() { return volume_flag_table; }

InputChoice VolumeArgument::choice(const InputChoice& scan) const {
  const auto index = [&](std::string_view flag) -> std::optional<int> {
    if (!flags.contains(flag)) return std::nullopt;
    return from_flag(flag, [&] { return parse_index(flags.at(flag)); });
  };
  return {.name = input,
          .series = index("--volume-series"),
          .frame = index("--volume-frame"),
          .timeout_s = scan.timeout_s,
          .series_flag = "--volume-series"};
}

std::optional<InputChoice> VolumeArgument::mask_choice(const InputChoice& scan) const {
  if (!flags.contains("--volume-mask")) return std::nullopt;
  return InputChoice{
      .name = flags.at("--volume-mask"), .timeout_s = scan.timeout_s, .series_flag = "a path to its files"};
}

std::vector<int> VolumeArguments::channel_numbers() const {
  std::vector<int> numbers;
  numbers.reserve(channels.size());
  for (const std::string& channel : channels) {
    numbers.push_back(from_flag("--channel", [&] { return split_channel(channel).first; }));
    if (channel_count && numbers.back() >= *channel_count) {
      throw UsageError(detail::text("--channel: there is no channel ", numbers.back(), "; --channel-count gives ",
                                    *channel_count, ", counted from 0"));
    }
  }
  return numbers;
}

void VolumeArguments::apply(Scene& scene, const std::optional<Window>& channel_window, const Layers* layers) const {
  if (count() > max_volumes) {
    throw UsageError(
        detail::text("--channel and --volume add ", count(), " volumes to the scan; the limit is ", max_volumes));
  }
  const std::size_t styled = scene.volumes.size();
  if (styled < count()) scene.volumes.resize(count());
  from_flag("--channel", [&] { style_channels(scene, channels, channel_window); });
  for (std::size_t i = further_channels(); i < count(); ++i) {
    const VolumeArgument& volume = volumes[i - further_channels()];
    if (layers != nullptr && i >= styled)
      scene.volumes[i].transfer_function = default_scene(layers->volumes[i].stack.metadata()).transfer_function;
    for (const VolumeFlag& flag : volume_flag_table) {
      if (flag.apply == nullptr || !volume.flags.contains(flag.name)) continue;
      from_flag(flag.name, [&] {
        flag.apply(scene.volumes[i], volume.flags.at(flag.name));
        validate(scene);
      });
    }
  }
  if (channel_opacity)
    from_flag("--channel-opacity", [&] { set_channel_opacities(scene, parse_number(*channel_opacity)); });
}

}  // namespace lamina::cli
