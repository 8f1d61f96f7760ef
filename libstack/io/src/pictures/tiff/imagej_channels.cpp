#include "pictures/tiff/imagej_channels.hpp"

#include <iconv.h>

#include <cstring>
#include <map>

#include "binary_numbers.hpp"
#include "channels.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t lut_bytes = 3 * 256;

// The blocks of each kind, by its four letters. The first block lists the kinds, and how many blocks each has.
std::map<std::string, std::vector<std::string_view>> blocks_by_kind(std::string_view counts, std::string_view bytes,
                                                                    bool is_big_endian) {
  const auto next_block = [&] {
    std::uint32_t count = 0;
    counts.remove_prefix(counts.copy(reinterpret_cast<char*>(&count), sizeof count));
    const std::string_view block = bytes.substr(0, count);
    bytes.remove_prefix(block.size());
    return block;
  };
  std::map<std::string, std::vector<std::string_view>> blocks;
  const std::string_view header = next_block();
  for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
    std::string kind(header.substr(at, 4));
    if (!is_big_endian) kind = {kind.rbegin(), kind.rend()};
    for (std::uint32_t left = read_uint(header.substr(at + 4, 4), is_big_endian); left > 0 && !counts.empty(); --left)
      blocks[kind].push_back(next_block());
  }
  return blocks;
}

std::string from_utf16(std::string bytes, bool is_big_endian) {
  std::string utf8(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = utf8.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = utf8.size();
  iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return "";
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  return utf8.substr(0, utf8.size() - to_left);
}

}  // namespace

std::vector<ChannelInfo> read_imagej_channels(std::string_view counts, std::string_view blocks,
                                              std::size_t channel_count) {
  std::vector<ChannelInfo> channels(channel_count, {.color = {}});
  const bool is_big_endian = blocks.starts_with("IJIJ");
  if (!is_big_endian && !blocks.starts_with("JIJI")) return channels;
  auto by_kind = blocks_by_kind(counts, blocks, is_big_endian);
  const std::string_view ranges = by_kind["rang"].empty() ? "" : by_kind["rang"].front();
  const std::vector<std::string_view>& luts = by_kind["luts"];
  const std::vector<std::string_view>& labels = by_kind["labl"];
  for (std::size_t i = 0; i < channel_count; ++i) {
    if (16 * (i + 1) <= ranges.size()) {
      channels[i].window = window_between(read_double(ranges.substr(16 * i), is_big_endian),
                                          read_double(ranges.substr(16 * i + 8), is_big_endian));
    }
    // A table has 256 reds, then the greens, and then the blues.
    if (i < luts.size() && luts[i].size() == lut_bytes) {
      const auto brightest = [&](std::size_t primary) {
        return static_cast<std::uint8_t>(luts[i][256 * primary + 255]);
      };
      channels[i].color = {brightest(0), brightest(1), brightest(2)};
    }
    if (labels.size() != channel_count) continue;
    const std::string label = from_utf16(std::string(labels[i]), is_big_endian);
    // Bio-Formats labels an image with its place, such as "c:1/3".
    if (!label.starts_with("c:")) channels[i].name = printable(trimmed(label.substr(0, label.find('\n'))));
  }
  return channels;
}

}  // namespace lamina::detail
