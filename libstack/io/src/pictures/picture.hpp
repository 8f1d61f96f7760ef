#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "discovery.hpp"
#include "files/input_file.hpp"
#include "samples.hpp"
#include "volumes/volume_file.hpp"

// Pictures: files of one 2D image (PNG, JPEG, BMP, TIFF), each a slice. Failures are `FileError` or `Unsupported`.
namespace lamina::detail {

/// The size, sample type and spacing from a picture's header. The pictures of one volume agree in these.
struct PictureShape {
  Size size;
  SampleType type = SampleType::uint8;
  bool inverted = false;
  /// The width and height of a pixel, and the distance between slices; 0 where the file does not say.
  Vec3 spacing_mm;
  std::vector<std::string> warnings;
  Rescale rescale;
  /// How many values of `type` each pixel has. They are loaded as frames.
  int channels = 1;
  /// The file stores indices into a palette. `type` is `uint8` if that palette is grey, and else `rgb8`.
  bool is_indexed = false;
  /// What the file says of its channels, as for `complete_channels`. Empty if it knows nothing of channels.
  std::vector<ChannelInfo> stated_channels;

  [[nodiscard]] std::size_t row_bytes() const { return size.width * sample_bytes(type); }
  /// As `SeriesInfo::has_palette`. False for a grey palette, whose greys make better labels than its indices.
  [[nodiscard]] bool has_palette() const { return is_indexed && type == SampleType::rgb8; }
  /// Throws past the limits, or if a file of `file_bytes` cannot hold it at this ratio of compression.
  void check_size(std::uint64_t file_bytes, double max_ratio) const;
  bool operator==(const PictureShape&) const = default;
};

inline constexpr std::string_view deep_color_warning = "16-bit colour was reduced to 8 bits";

/// What to decode of a picture.
struct PixelRequest {
  /// Gets the pixels, top row first. If it is empty, only the header is read.
  std::span<std::byte> samples;
  int channel = 0;
  /// Only for an indexed picture. If set, it gets the palette, and `samples` gets one index for each pixel.
  std::vector<Rgb8>* palette = nullptr;

  /// False if `samples` is empty. Throws if the request does not fit the shape.
  [[nodiscard]] bool wants_pixels(const PictureShape& shape) const;
};

using PictureReader = PictureShape (*)(const InputFile& file, const PixelRequest& request);

PictureShape read_png(const InputFile& file, const PixelRequest& request);
PictureShape read_jpeg(const InputFile& file, const PixelRequest& request);
PictureShape read_bmp(const InputFile& file, const PixelRequest& request);
[[nodiscard]] bool is_bmp(std::string_view head);

/// The number at position `x` of a row of 1, 2, 4 or 8-bit numbers that are packed with the highest bit first.
[[nodiscard]] inline std::uint8_t packed_index(const std::byte* row, std::size_t x, unsigned bits) {
  return std::to_integer<unsigned>(row[x * bits / 8]) >> (8 - bits - x * bits % 8) & ((1U << bits) - 1);
}

/// A picture whose header has been read, with the function that decodes it.
struct Picture {
  FileSource source;
  std::string_view format;
  PictureReader read = nullptr;
  PictureShape shape;
};

/// The header of a stack of such pictures, with warnings for the missing spacing and orientation. Its frames count
/// through the channels first.
[[nodiscard]] VolumeHeader header_of_pictures(std::string_view format, const PictureShape& shape, std::int64_t slices,
                                              std::int64_t frames, std::int64_t channels);

/// The file's `NumberedName::pattern`, which all pictures of one volume share.
[[nodiscard]] std::string name_pattern(const std::filesystem::path& path);

/// Groups pictures into volumes. Each picture ends up in `found.series` or in `found.refused`.
void group_pictures(std::vector<Picture> pictures, DiscoveryResult& found);

}  // namespace lamina::detail
