#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "lamina/extent.hpp"

namespace lamina {

/// An RGBA picture in host memory that owns its pixels.
struct Bitmap {
  Size size;
  /// As `Frame::pixels`: rows with no padding, top first, of 8-bit red, green, blue and straight alpha.
  std::vector<std::uint8_t> rgba;
};

/// Writes a picture as a JPEG, through an `OutputFile`: whole or not at all. What is transparent comes out black.
///
/// `rgba` is as in `Bitmap`, and `quality` from 1 to 100. Safe to call from any thread. Throws `InvalidArgument` for
/// another quality, or if `size` is empty or does not match `rgba`, and `FileError` if the file cannot be written.
void write_jpeg(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba, int quality = 90);

inline constexpr double min_dpi = 10;
inline constexpr double max_dpi = 10'000;

struct PictureFileOptions {
  /// The resolution that the file states, which gives the picture its size on paper.
  std::optional<double> dpi;
  /// For JPEG.
  int quality = 90;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
};

/// Writes a picture as JPEG (.jpg, .jpeg), as TIFF with LZW compression (.tif, .tiff), or with any other ending as PNG.
/// Throws as `write_jpeg` does, also for a dpi out of range.
void write_picture(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                   const PictureFileOptions& options = {});

/// Writes one float for each pixel, such as `Frame::depth`, as a Portable Float Map. `values` has the top row first.
/// Throws as `write_jpeg` does.
void write_pfm(const std::filesystem::path& path, Size size, std::span<const float> values);

namespace detail {
[[nodiscard]] Bitmap filled_bitmap(Size size, const std::array<std::uint8_t, 4>& rgba);
/// Copies `part` into `picture`, with its top left corner at `left` and `top`. All of it must fit there.
void paste(Bitmap& picture, const Bitmap& part, int left, int top);

/// A JPEG in memory, made for streaming: on several threads, with colour at half resolution, and ignoring alpha. Throws
/// `InvalidArgument` as `write_jpeg` does.
[[nodiscard]] std::vector<std::byte> encode_quick_jpeg(Size size, std::span<const std::uint8_t> rgba, int threads = 0);
}  // namespace detail

}  // namespace lamina
