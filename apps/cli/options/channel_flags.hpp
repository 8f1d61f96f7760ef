#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io.hpp"
#include "lamina/scene.hpp"

namespace lamina::cli {

inline constexpr const char* channel_flag_form = "N|NAME[:#RRGGBB][:MIN,MAX][:gamma=G][:name=TEXT]";

/// The colour, range and gamma that follow a channel's number, each of which may be left out.
struct ChannelLook {
  ChannelLook() = default;
  /// Reads parts that are separated by colons. Throws `InvalidArgument`.
  explicit ChannelLook(std::string_view parts);

  /// Makes `channel` that of `own` if it is unset, and then applies what was given.
  void apply(std::optional<ChannelStyle>& channel, std::optional<Window>& window, const ChannelInfo& own) const;

  std::optional<Color> color;
  std::optional<Window> range;
  std::optional<double> gamma;
};

/// One --channel.
struct ChannelArgument {
  /// Throws `InvalidArgument`.
  [[nodiscard]] static ChannelArgument parse(std::string_view value);

  /// Unset until a name is looked up.
  std::optional<int> number;
  std::string name;
  ChannelLook look;
  /// What legends, colour bars and titles call the channel, in place of the name in its file.
  std::optional<std::string> new_name;
};

/// Gives the loaded channels their new names. The first channel is `first`, and the others begin `layers.volumes`.
/// Throws `InvalidArgument` for a stack that is no channel.
void rename_channels(const std::vector<ChannelArgument>& channels, const Stack& first, const Layers& layers);

/// The number of the series' channel with this name, in any letter case. Throws `InvalidArgument`, listing the names.
[[nodiscard]] int channel_named(const SeriesInfo& series, const std::string& name);

}  // namespace lamina::cli
