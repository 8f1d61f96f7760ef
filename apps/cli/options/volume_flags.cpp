#include "options/volume_flags.hpp"

#include <numbers>

#include "lamina/detail/directions.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

void set_volume_channel(VolumeStyle& style, const ChannelLook& look, const ChannelInfo& own) {
  style.labels.reset();
  style.fusion.reset();
  look.apply(style.channel, style.window, own);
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
  (style.fusion ? style.fusion->window : style.window) = parse_window(value, "--volume-range");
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
    {"--volume-channel", "#RRGGBB[:MIN,MAX][:gamma=G]", "Draw it as a channel of this colour",
     [](VolumeStyle& style, std::string_view value) { set_volume_channel(style, ChannelLook(value), {}); }},
    {"--volume-transform", "X,Y,Z[,RX,RY,RZ[,PX,PY,PZ]]",
     "Turn it by R degrees about the point P, then move it; or a 3x4 matrix", set_volume_transform},
};

void style_channels(Scene& scene, const std::vector<ChannelArgument>& channels, const std::optional<Window>& window,
                    const Stack* stack, const Layers* layers) {
  const int count = static_cast<int>(channels.size());
  const auto own = [&](int i) {
    ChannelInfo unknown{.color = default_channel_color(i, count)};
    if (stack == nullptr || layers == nullptr) return unknown;
    return (i == 0 ? *stack : layers->volumes[i - 1].stack).metadata().channel.value_or(unknown);
  };
  if (count > 0) channels.front().look.apply(scene.channel, scene.window, own(0));
  for (int i = 1; i < count; ++i) {
    VolumeStyle& style = scene.volumes[i - 1];
    if (window) style.window = window;
    // The channels of one scan move together.
    if (!style.transform) style.transform = scene.transform;
    set_volume_channel(style, channels[i].look, own(i));
  }
  if (stack != nullptr && layers != nullptr && stack->metadata().channel) {
    for (int i = 0; i < count; ++i)
      (i == 0 ? scene.channel : scene.volumes[i - 1].channel).value().index = own(i).index;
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
  InputChoice own = scan.beside(input, "--volume-series", index("--volume-series"));
  own.frame = index("--volume-frame");
  return own;
}

std::optional<InputChoice> VolumeArgument::mask_choice(const InputChoice& scan) const {
  if (!flags.contains("--volume-mask")) return std::nullopt;
  return scan.beside(flags.at("--volume-mask"), "a path to its files");
}

void VolumeArguments::apply(Scene& scene, const std::optional<Window>& channel_window, const Stack* stack,
                            const Layers* layers) const {
  if (count() > max_volumes) {
    throw UsageError(
        detail::text("--channel and --volume add ", count(), " volumes to the scan; the limit is ", max_volumes));
  }
  const std::size_t styled = scene.volumes.size();
  if (styled < count()) scene.volumes.resize(count());
  from_flag("--channel", [&] { style_channels(scene, channels, channel_window, stack, layers); });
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
