#include "lamina/metadata.hpp"

#include <array>

#include "lamina/label_maps.hpp"

namespace lamina {

Rgb8 default_channel_color(int index, int count) {
  // Magenta and green are the pair that readers with red-green blindness can tell apart. ImageJ has the third order.
  constexpr std::array pair{Rgb8{255, 0, 255}, Rgb8{0, 255, 0}};
  constexpr std::array many{Rgb8{255, 0, 0},   Rgb8{0, 255, 0},   Rgb8{0, 0, 255},  Rgb8{255, 255, 255},
                            Rgb8{0, 255, 255}, Rgb8{255, 0, 255}, Rgb8{255, 255, 0}};
  if (count <= 1 || index < 0) return {255, 255, 255};
  if (count == 2) return pair.at(index % 2);
  return index < std::ssize(many) ? many.at(index) : color_of({index});
}

std::string name_of(const ChannelInfo& channel) {
  return channel.name.empty() ? "channel " + std::to_string(channel.index) : channel.name;
}

}  // namespace lamina
