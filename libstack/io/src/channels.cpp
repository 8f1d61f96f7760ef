#include "channels.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/detail/text.hpp"
#include "lamina/io.hpp"

namespace lamina::detail {

std::vector<ChannelInfo> complete_channels(std::vector<ChannelInfo> stated, std::int64_t count) {
  if (count > max_channels) return {};
  stated.resize(count, {.color = {}});
  // Writers fill in white for each channel, and channels of one colour could not be told apart.
  const auto is_like_first = [first = stated.front().color](const ChannelInfo& channel) {
    return channel.color == first;
  };
  const bool are_alike = count > 1 && std::ranges::all_of(stated, is_like_first);
  for (int index = 0; ChannelInfo & channel : stated) {
    channel.index = index++;
    if (are_alike || channel.color == Rgb8{})
      channel.color = default_channel_color(channel.index, static_cast<int>(count));
  }
  return stated;
}

void warn_of_too_many_channels(std::int64_t count, std::vector<std::string>& warnings) {
  if (count > max_channels)
    warnings.push_back(
        text("its ", count, " channels are past the limit of ", max_channels, ", so they count as time points"));
}

std::optional<Window> window_between(double low, double high) {
  if (!(high - low >= 1e-29 && std::abs(low) <= 1e29 && std::abs(high) <= 1e29)) return std::nullopt;
  return Window{high - low, (low + high) / 2};
}

}  // namespace lamina::detail
