#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lamina/metadata.hpp"

// The readers' helpers for an image's channels. A reader leaves a channel's colour black if the file states none.
namespace lamina::detail {

/// `count` channels with their numbers, and with default colours where the file has none. Empty past `max_channels`.
[[nodiscard]] std::vector<ChannelInfo> complete_channels(std::vector<ChannelInfo> stated, std::int64_t count);

/// Adds a warning if a file states so many channels that they are read as plain frames.
void warn_of_too_many_channels(std::int64_t count, std::vector<std::string>& warnings);

/// Unpacks 0xRRGGBB.
[[nodiscard]] inline Rgb8 rgb_of(std::uint32_t bits) {
  return {static_cast<std::uint8_t>(bits >> 16U), static_cast<std::uint8_t>(bits >> 8U),
          static_cast<std::uint8_t>(bits)};
}

/// Unset unless `low` is below `high`, and both are of a size that a scene allows.
[[nodiscard]] std::optional<Window> window_between(double low, double high);

}  // namespace lamina::detail
