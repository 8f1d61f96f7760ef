#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "input_file.hpp"
#include "samples.hpp"
#include "scan.hpp"
#include "volume_file.hpp"

// Files of one 2D image, which make a volume only together. All here throws `FileError` or `Unsupported`.
namespace lamina::detail {

/// What a picture's header says. Pictures of one volume agree in it.
struct PictureShape {
  Size size;
  SampleType type = SampleType::uint8;
  bool inverted = false;
  /// The width and height of a pixel, and the distance between slices; 0 where the file does not say.
  Vec3 spacing_mm;
  /// Empty if there is nothing to say.
  std::string_view warning;
  Rescale rescale;

  [[nodiscard]] std::size_t row_bytes() const { return size.width * sample_bytes(type); }
  /// Throws past the limits, or if a file of `file_bytes` cannot hold it at this ratio of compression.
  void check_size(std::uint64_t file_bytes, double best_ratio) const;
  bool operator==(const PictureShape&) const = default;
};

inline constexpr std::string_view deep_color_warning = "16-bit colour was reduced to 8 bits";

/// Returns the shape. Unless `samples` is empty, also decodes into it, top row first, after checking that it fits.
using PictureReader = PictureShape (*)(const InputFile& file, std::span<std::byte> samples);

PictureShape read_png(const InputFile& file, std::span<std::byte> samples);
PictureShape read_jpeg(const InputFile& file, std::span<std::byte> samples);
PictureShape read_bmp(const InputFile& file, std::span<std::byte> samples);
[[nodiscard]] bool is_bmp(std::string_view head);

/// False if `samples` is empty. Throws if it is not of the shape's size.
[[nodiscard]] bool wants_pixels(const PictureShape& shape, std::span<const std::byte> samples);

struct Picture {
  FileSource source;
  std::string_view format;
  PictureReader read = nullptr;
  PictureShape shape;
};

/// The header of a stack of such pictures, with a warning for what they leave unsaid.
[[nodiscard]] VolumeHeader header_of_pictures(std::string_view format, const PictureShape& shape, std::int64_t slices,
                                              std::int64_t frames = 1);

/// What the names of one volume's pictures have in common.
[[nodiscard]] std::string name_pattern(const std::filesystem::path& path);

/// Sorts pictures into volumes. Each ends up in one series or one refusal of `findings`.
void group_pictures(std::vector<Picture> pictures, Findings& findings);

}  // namespace lamina::detail
