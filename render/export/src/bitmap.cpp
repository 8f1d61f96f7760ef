#include "lamina/bitmap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "pixels.hpp"

namespace lamina {
namespace detail {

void check_pixel_count(Size size, std::size_t count, int channels) {
  if (size.width < 1 || size.height < 1) {
    throw InvalidArgument(text("a picture needs at least one pixel, not ", size.width, " x ", size.height));
  }
  const std::uint64_t needed = std::uint64_t{1} * channels * size.width * size.height;
  if (count != needed) {
    throw InvalidArgument(text(size.width, " x ", size.height, channels == 4 ? " RGBA" : "", " pixels take ", needed,
                               channels == 4 ? " bytes" : " values", ", not ", count));
  }
}

Bitmap filled_bitmap(Size size, const std::array<std::uint8_t, 4>& rgba) {
  Bitmap bitmap{size, std::vector<std::uint8_t>(std::size_t{4} * size.width * size.height)};
  for (std::size_t i = 0; i < bitmap.rgba.size(); ++i) bitmap.rgba[i] = rgba[i % 4];
  return bitmap;
}

void paste(Bitmap& picture, const Bitmap& part, int left, int top) {
  const std::size_t row_bytes = std::size_t{4} * part.size.width;
  for (std::size_t y = 0; y < static_cast<std::size_t>(part.size.height); ++y)
    std::copy_n(&part.rgba[y * row_bytes], row_bytes, &picture.rgba[4 * ((top + y) * picture.size.width + left)]);
}

void composite_over_black(std::span<const std::uint8_t> rgba, std::uint8_t* rgb) {
  for (std::size_t i = 0; i < rgba.size(); i += 4) {
    for (int channel = 0; channel < 3; ++channel) *rgb++ = (rgba[i + channel] * rgba[i + 3] + 127) / 255;
  }
}

bool is_opaque(std::span<const std::uint8_t> rgba) {
  std::uint8_t common = 255;
  for (std::size_t alpha = 3; alpha < rgba.size(); alpha += 4) common &= rgba[alpha];
  return common == 255;
}

void check_dpi(const std::optional<double>& dpi) {
  if (dpi && !(*dpi >= min_dpi && *dpi <= max_dpi))
    throw InvalidArgument(text("the dpi is ", *dpi, "; it must be from ", min_dpi, " to ", max_dpi));
}

}  // namespace detail

void write_picture(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                   const PictureFileOptions& options) {
  detail::check_dpi(options.dpi);
  const std::string extension = detail::lower_case(path.extension().native());
  if (extension == ".jpg" || extension == ".jpeg") return detail::write_jpeg_file(path, size, rgba, options);
  if (extension == ".tif" || extension == ".tiff") return detail::write_tiff_file(path, size, rgba, options);
  detail::write_png_file(path, size, rgba, options);
}

void write_pfm(const std::filesystem::path& path, Size size, std::span<const float> values) {
  detail::check_pixel_count(size, values.size(), 1);
  // The sign of the last number gives the byte order.
  const std::string header = fmt::format("Pf\n{} {}\n{}\n", size.width, size.height,
                                         std::endian::native == std::endian::little ? "-1.0" : "1.0");
  OutputFile file(path);
  file.write(std::as_bytes(std::span(header)));
  const std::size_t width = size.width;
  for (int y = size.height - 1; y >= 0; --y) file.write(std::as_bytes(values.subspan(y * width, width)));
  file.commit();
}

}  // namespace lamina
