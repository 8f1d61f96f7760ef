// Builds the header and all directories of a TIFF or BigTIFF stack that ImageJ can read.
#include <fmt/format.h>
#include <tiff.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "binary_numbers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "writing/headers.hpp"

namespace lamina::detail {
namespace {

// Pixels in a centimetre, as a fraction of two 32-bit numbers.
std::string resolution_of(const Vec3& step_mm) {
  const double per_cm = 10 / length(step_mm);
  if (per_cm > 4e9 || per_cm < 1e-3)
    throw Unsupported(text("TIFF cannot state pixels of ", length(step_mm), " mm; write NRRD or MetaImage"));
  const double denominator = std::floor(4e9 / std::max(1.0, per_cm));
  return little_endian(std::llround(per_cm * denominator), 4) + little_endian(std::llround(denominator), 4);
}

// Lays out TIFF image file directories (IFDs) in a row, each followed by the values that do not fit into it.
class IfdWriter {
 public:
  explicit IfdWriter(bool is_big) : word_(is_big ? 8 : 4) {
    bytes = is_big ? "II" + little_endian(43, 2) + little_endian(8, 4) + little_endian(16, 8)
                   : "II" + little_endian(42, 2) + little_endian(8, 4);
  }

  void add(int tag, TIFFDataType type, std::size_t count, const std::string& value) {
    entries_.push_back({tag, type, count, value});
  }
  void add_short(int tag, int value, std::size_t count = 1) {
    std::string values;
    for (std::size_t i = 0; i < count; ++i) values += little_endian(value, 2);
    add(tag, TIFF_SHORT, count, values);
  }
  void add_long(int tag, std::uint64_t value) { add(tag, TIFF_LONG, 1, little_endian(value, 4)); }
  void add_offset(int tag, std::uint64_t value) {
    add(tag, word_ == 8 ? TIFF_LONG8 : TIFF_LONG, 1, little_endian(value, word_));
  }

  void end_page(bool is_last) {
    bytes += little_endian(entries_.size(), word_ == 8 ? 8 : 2);
    const std::uint64_t end = bytes.size() + entries_.size() * (4 + 2 * word_) + word_;
    std::string outside;
    for (auto& [tag, type, count, value] : entries_) {
      bytes += little_endian(tag, 2) + little_endian(type, 2) + little_endian(count, word_);
      if (value.size() <= word_) {
        bytes += value.append(word_ - value.size(), '\0');
      } else {
        bytes += little_endian(end + outside.size(), word_);
        outside += value.append(value.size() % 2, '\0');
      }
    }
    bytes += little_endian(is_last ? 0 : end + outside.size(), word_) + outside;
    entries_.clear();
  }

  std::string bytes;

 private:
  struct Entry {
    int tag;
    TIFFDataType type;
    std::size_t count;
    std::string value;
  };

  std::size_t word_;
  std::vector<Entry> entries_;
};

// ImageJ's own tags: a list of blocks, then the channels' ranges if all have one, and a colour table for each.
void add_channel_looks(IfdWriter& out, std::span<const ChannelInfo> channels) {
  constexpr int counts_tag = 50838;
  constexpr int blocks_tag = 50839;
  const bool has_ranges = std::ranges::all_of(channels, [](const ChannelInfo& one) { return one.window.has_value(); });
  // The kinds' letters are little-endian numbers.
  std::vector<std::string> blocks{
      text("JIJI", has_ranges ? text("gnar", little_endian(1, 4)) : "", "stul", little_endian(channels.size(), 4))};
  if (has_ranges) blocks.emplace_back();
  for (const auto& [index, name, color, window] : channels) {
    for (const double side : {-0.5, 0.5}) {
      if (has_ranges)
        blocks[1] += little_endian(std::bit_cast<std::uint64_t>(window.value().level + side * window.value().width), 8);
    }
    std::string& table = blocks.emplace_back();
    for (const int primary : {color.r, color.g, color.b}) {
      for (int level = 0; level < 256; ++level) table += static_cast<char>(primary * level / 255);
    }
  }
  std::string counts;
  std::string bytes;
  for (const std::string& block : blocks) {
    counts += little_endian(block.size(), 4);
    bytes += block;
  }
  out.add(counts_tag, TIFF_LONG, blocks.size(), counts);
  out.add(blocks_tag, TIFF_BYTE, bytes.size(), bytes);
}

std::string directories_of(const VolumeHeader& header, bool is_big, std::uint64_t first_pixel) {
  const std::uint64_t pages = header.total_bytes() / header.slice_bytes();
  const int channels = header.type == SampleType::rgb8 ? 3 : 1;
  const bool is_signed = header.type == SampleType::int8 || header.type == SampleType::int16;
  const int channel_count = std::max(1, static_cast<int>(header.channels.size()));
  const int times = header.frames / channel_count;
  const std::string description =
      fmt::format("ImageJ=1.11a\nimages={}\nslices={}\n{}{}{}unit=cm\nspacing={}\n", pages, header.extent.depth,
                  header.frames > 1 ? "hyperstack=true\n" : "", times > 1 ? fmt::format("frames={}\n", times) : "",
                  channel_count > 1 ? fmt::format("channels={}\nmode=composite\n", channel_count) : "",
                  exact_text(length(header.steps_mm[2]) / 10)) +
      '\0';
  IfdWriter out(is_big);
  for (std::uint64_t page = 0; page < pages; ++page) {
    out.add_long(TIFFTAG_IMAGEWIDTH, header.extent.width);
    out.add_long(TIFFTAG_IMAGELENGTH, header.extent.height);
    out.add_short(TIFFTAG_BITSPERSAMPLE, 8 * static_cast<int>(sample_bytes(header.type)) / channels, channels);
    out.add_short(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    out.add_short(TIFFTAG_PHOTOMETRIC, channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (page == 0) out.add(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description.size(), description);
    out.add_offset(TIFFTAG_STRIPOFFSETS, first_pixel + page * header.slice_bytes());
    out.add_short(TIFFTAG_SAMPLESPERPIXEL, channels);
    out.add_long(TIFFTAG_ROWSPERSTRIP, header.extent.height);
    out.add_offset(TIFFTAG_STRIPBYTECOUNTS, header.slice_bytes());
    out.add(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, resolution_of(header.steps_mm[0]));
    out.add(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, resolution_of(header.steps_mm[1]));
    out.add_short(TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
    out.add_short(TIFFTAG_SAMPLEFORMAT,
                  header.type == SampleType::float32 ? SAMPLEFORMAT_IEEEFP
                  : is_signed                        ? SAMPLEFORMAT_INT
                                                     : SAMPLEFORMAT_UINT,
                  channels);
    if (page == 0 && channel_count > 1) add_channel_looks(out, header.channels);
    out.end_page(page + 1 == pages);
  }
  constexpr std::size_t alignment = 16;
  out.bytes.resize((out.bytes.size() + alignment - 1) / alignment * alignment);
  return out.bytes;
}

}  // namespace

std::string tiff_header(const VolumeHeader& header) {
  const bool is_big = directories_of(header, false, 0).size() + header.total_bytes() > UINT32_MAX;
  return directories_of(header, is_big, directories_of(header, is_big, 0).size());
}

}  // namespace lamina::detail
