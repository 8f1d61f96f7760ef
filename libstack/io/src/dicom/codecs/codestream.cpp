#include "dicom/codecs/codestream.hpp"

#include <algorithm>
#include <set>

#include "binary_numbers.hpp"
#include "dicom/codecs/rle.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

using ColorSpace = StreamFormat::ColorSpace;

constexpr std::string_view jpeg_start = "\xFF\xD8";
constexpr std::string_view jpeg_2000_start = "\xFF\x4F\xFF\x51";
constexpr std::string_view end_marker = "\xFF\xD9";

[[noreturn]] void throw_malformed_stream() { throw_damaged("has compressed pixels with a malformed header"); }

std::int64_t big_endian(std::string_view stream, std::size_t offset, std::size_t bytes) {
  if (offset + bytes > stream.size()) throw_malformed_stream();
  return read_uint(stream.substr(offset, bytes), true);
}

// `marked` is what a JFIF or Adobe segment has said. Each component has a name, its sampling factors and a table.
ColorSpace dct_color_space(std::string_view components, ColorSpace marked) {
  if (components.size() < 9) throw_malformed_stream();
  if (lower_case(std::string{components[0], components[3], components[6]}) == "rgb") return ColorSpace::rgb;
  // Only chroma is ever subsampled.
  return marked == ColorSpace::unstated && components[1] != components[4] ? ColorSpace::ybr : marked;
}

// JPEG and JPEG-LS are a run of segments, of which a start of frame has the format.
StreamFormat jpeg_format(std::string_view stream) {
  if (!stream.starts_with(jpeg_start)) throw_malformed_stream();
  ColorSpace marked = ColorSpace::unstated;
  for (std::size_t at = 2;;) {
    const std::int64_t marker = big_endian(stream, at, 2);
    if (marker < 0xFF00) throw_malformed_stream();
    if (marker == 0xFFFF) {  // A fill byte.
      ++at;
      continue;
    }
    const auto length = static_cast<std::size_t>(big_endian(stream, at + 2, 2));
    const std::string_view segment = stream.substr(at + 4, length - 2);
    if (marker == 0xFFE0 && segment.starts_with("JFIF") && marked == ColorSpace::unstated) marked = ColorSpace::ybr;
    // Some slide scanners end Adobe's segment before the byte that names the colour transform.
    if (marker == 0xFFEE && segment.starts_with("Adobe") && segment.size() > 11)
      marked = big_endian(segment, 11, 1) == 0 ? ColorSpace::rgb : ColorSpace::ybr;
    const bool is_table = marker == 0xFFC4 || marker == 0xFFC8 || marker == 0xFFCC;
    if ((marker >= 0xFFC0 && marker <= 0xFFCF && !is_table) || marker == 0xFFF7) {
      StreamFormat format{.width = big_endian(segment, 3, 2),
                          .height = big_endian(segment, 1, 2),
                          .channels = big_endian(segment, 5, 1),
                          .bits = big_endian(segment, 0, 1),
                          .is_lossless_jpeg = marker % 4 == 3};
      // Lossless writers add JFIF segments whatever their colours are.
      if (format.channels == 3 && !format.is_lossless_jpeg)
        format.color_space = dct_color_space(segment.substr(6), marked);
      return format;
    }
    at += 2 + length;
  }
}

// The offset of a segment in the main header of a bare JPEG 2000 codestream.
std::size_t find_segment(std::string_view stream, std::int64_t marker) {
  std::size_t at = 2;
  while (big_endian(stream, at, 2) != marker) at += 2 + static_cast<std::size_t>(big_endian(stream, at + 2, 2));
  return at;
}

StreamFormat jpeg_2000_format(std::string_view stream) {
  constexpr std::int64_t coding_style = 0xFF52;
  const bool undoes_color_transform = big_endian(stream, find_segment(stream, coding_style) + 8, 1) != 0;
  return {.width = big_endian(stream, 8, 4) - big_endian(stream, 16, 4),
          .height = big_endian(stream, 12, 4) - big_endian(stream, 20, 4),
          .channels = big_endian(stream, 40, 2),
          .bits = big_endian(stream, 42, 1) % 128 + 1,
          .is_signed = big_endian(stream, 42, 1) >= 128,
          .color_space = undoes_color_transform ? ColorSpace::rgb : ColorSpace::unstated};
}

// OpenJPEG leaves a tile that is missing blank, and reports success.
void check_tiles(std::string_view stream) {
  constexpr std::int64_t start_of_tile = 0xFF90;
  const auto tiles_along = [&](std::size_t axis) {
    const std::int64_t size = big_endian(stream, 24 + 4 * axis, 4);
    if (size == 0) throw_malformed_stream();
    return (big_endian(stream, 8 + 4 * axis, 4) - big_endian(stream, 32 + 4 * axis, 4) + size - 1) / size;
  };
  std::set<std::int64_t> tiles;
  for (std::size_t at = find_segment(stream, start_of_tile);
       at < stream.size() - 2 && big_endian(stream, at, 2) == start_of_tile;) {
    tiles.insert(big_endian(stream, at + 4, 2));
    // A length of 0 stands for the rest of the codestream.
    const auto length = static_cast<std::size_t>(big_endian(stream, at + 6, 4));
    at += length == 0 ? stream.size() : length;
  }
  const double stated = static_cast<double>(tiles_along(0)) * static_cast<double>(tiles_along(1));
  if (static_cast<double>(tiles.size()) != stated)
    throw_damaged("has a compressed image with ", tiles.size(), " of its ", stated, " tiles");
}

void check_end_marker(std::string_view stream) {
  constexpr std::size_t max_stray_bytes = 16;
  stream = stream.substr(0, stream.find_last_not_of('\0') + 1);
  if (stream.find(end_marker, stream.size() - std::min(stream.size(), max_stray_bytes)) == std::string_view::npos) {
    throw_damaged("has compressed pixels that stop before their end marker");
  }
}

// Guards against a decompression bomb: a few bytes that claim gigabytes of memory.
void check_length(const StreamFormat& format, std::size_t stream_bytes) {
  // JPEG spends at least one bit on each pixel, or on each block of 8 x 8.
  const std::size_t pixels_for_a_bit = format.is_lossless_jpeg ? 1 : 64;
  if (format.codec == Codec::jpeg && format.width * format.height / pixels_for_a_bit > 8 * stream_bytes) {
    throw_damaged("has ", stream_bytes, " bytes of compressed pixels, too few for ", format.width, " x ",
                  format.height);
  }
  // The other codecs can hold a blank image of any size in almost nothing.
  constexpr std::size_t largest_blank_bytes = 64U << 20U;
  constexpr std::size_t max_ratio = 4096;
  if (format.bytes() > std::max(largest_blank_bytes, max_ratio * stream_bytes)) {
    throw Unsupported(text("claims ", format.width, " x ", format.height, " pixels in ", stream_bytes,
                           " bytes, past the limit of ", max_ratio, " to 1 for an image of over ",
                           bytes_text(largest_blank_bytes)));
  }
}

}  // namespace

Codec codec_of(std::string_view transfer_syntax) {
  constexpr std::string_view jpeg_family = "1.2.840.10008.1.2.4.";
  const auto is_one_of = [&](std::initializer_list<std::string_view> endings) {
    return transfer_syntax.starts_with(jpeg_family) &&
           std::ranges::count(endings, transfer_syntax.substr(jpeg_family.size())) > 0;
  };
  if (is_one_of({"50", "51", "52", "53", "55", "57", "70"})) return Codec::jpeg;
  if (is_one_of({"80", "81"})) return Codec::jpeg_ls;
  if (is_one_of({"90", "91", "92", "93", "201", "202", "203"})) return Codec::jpeg_2000;
  if (transfer_syntax == "1.2.840.10008.1.2.5") return Codec::rle;
  throw_unsupported("is compressed with the transfer syntax ", quoted_text(transfer_syntax));
}

bool begins_codestream(std::string_view fragment) {
  return fragment.starts_with(jpeg_start) || fragment.starts_with(jpeg_2000_start);
}

std::string_view bare_jpeg_2000(std::string_view stream) {
  const std::size_t begin = stream.find(jpeg_2000_start);
  if (begin == std::string_view::npos) throw_malformed_stream();
  stream.remove_prefix(begin);
  const std::size_t end = stream.rfind(end_marker);
  return end == std::string_view::npos ? stream : stream.substr(0, end + end_marker.size());
}

StreamFormat check_codestream(Codec codec, std::string_view stream, const PixelLayout& layout) {
  const std::size_t bytes = sample_bytes(layout.type);
  if (codec == Codec::rle) {
    check_rle(stream, layout);
    return {codec, layout.size.width, layout.size.height, layout.channels, 8 * static_cast<std::int64_t>(bytes)};
  }
  StreamFormat format = codec == Codec::jpeg_2000 ? jpeg_2000_format(bare_jpeg_2000(stream)) : jpeg_format(stream);
  format.codec = codec;
  if (format.bits < 1 || format.bits > (codec == Codec::jpeg_2000 ? 32 : 16)) throw_malformed_stream();
  if (format.width != layout.size.width || format.height != layout.size.height || format.channels != layout.channels ||
      (format.sample_bytes() != bytes && !(format.sample_bytes() == 1 && bytes == 2))) {
    throw FileError(text("has a compressed image of ", format.width, " x ", format.height, " x ", format.channels,
                         " samples of ", format.bits, " bits, but its header says ", layout.size.width, " x ",
                         layout.size.height, " x ", layout.channels, " of ", 8 * bytes));
  }
  check_end_marker(stream);
  check_length(format, stream.size());
  if (codec == Codec::jpeg_2000) check_tiles(bare_jpeg_2000(stream));
  return format;
}

}  // namespace lamina::detail
