#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lamina/bitmap.hpp"

namespace lamina::detail {

/// Throws `InvalidArgument` unless `size` has a pixel, and `count` is `channels` for each.
void check_pixel_count(Size size, std::size_t count, int channels);

/// Lays RGBA pixels over black, and writes three bytes for each to `rgb`.
void composite_over_black(std::span<const std::uint8_t> rgba, std::uint8_t* rgb);

[[nodiscard]] bool is_opaque(std::span<const std::uint8_t> rgba);

/// Throws `InvalidArgument` for a resolution out of range.
void check_dpi(const std::optional<double>& dpi);

/// The formats of `write_picture`.
void write_png_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                    const PictureFileOptions& options);
void write_jpeg_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                     const PictureFileOptions& options);
void write_tiff_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                     const PictureFileOptions& options);

}  // namespace lamina::detail
