#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/scene.hpp"
#include "options/channel_flags.hpp"
#include "options/input_flags.hpp"

// The flags behind `Layers::volumes` and `Scene::volumes`: each --channel after the first, and then each --volume.
namespace lamina::cli {

/// One row in the table of flags that describe the --volume before them.
struct VolumeFlag {
  std::string_view name;
  std::string_view form;
  std::string_view help;
  /// Throws `Error` for a bad value. Null for a flag that chooses what to load.
  void (*apply)(VolumeStyle& style, std::string_view value) = nullptr;
};

/// In the order in which they are applied.
[[nodiscard]] std::span<const VolumeFlag> volume_flags();

/// One --volume, and the values of the `volume_flags` that follow it, as typed.
struct VolumeArgument {
  std::string input;
  std::map<std::string_view, std::string> flags;

  /// Throws `UsageError`.
  [[nodiscard]] InputChoice choice(const InputChoice& scan) const;
  [[nodiscard]] std::optional<InputChoice> mask_choice(const InputChoice& scan) const;
};

/// All channels and volumes of one command, as typed.
struct VolumeArguments {
  std::vector<ChannelArgument> channels;
  std::optional<std::string> channel_opacity;
  /// The scan's frames for each time point.
  std::optional<int> channel_count;
  std::vector<VolumeArgument> volumes;

  /// How many entries of `Layers::volumes` are channels of the scan. They come first.
  [[nodiscard]] std::size_t further_channels() const { return channels.empty() ? 0 : channels.size() - 1; }
  /// The number of entries of `Layers::volumes`.
  [[nodiscard]] std::size_t count() const { return further_channels() + volumes.size(); }

  /// Applies the flags over the scene's own styles. A channel with no range takes `channel_window`, if that is set. If
  /// the stacks are not null, a volume with no style in the scene starts from its default preset, and a channel from
  /// its own colour. Throws `UsageError`.
  void apply(Scene& scene, const std::optional<Window>& channel_window, const Stack* stack, const Layers* layers) const;
};

}  // namespace lamina::cli
