#pragma once

#include <string_view>
#include <vector>

#include "lamina/metadata.hpp"

namespace lamina::detail {

/// Reads the channels' colours, display ranges and names from the two private tags in which ImageJ keeps them. They
/// only say how the image looks, so what is damaged is left out. A colour that is not stated is black.
///
/// `counts` has the length of each block in `blocks`. Names are read only if each channel is one image.
[[nodiscard]] std::vector<ChannelInfo> read_imagej_channels(std::string_view counts, std::string_view blocks,
                                                            std::size_t channel_count);

}  // namespace lamina::detail
