#include "pictures/picture.hpp"

#include <array>

#include "channels.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"

namespace lamina::detail {

void PictureShape::check_size(std::uint64_t file_bytes, double max_ratio) const {
  VolumeHeader().set_sizes(std::array<std::int64_t, 2>{size.width, size.height});
  const std::uint64_t bytes = row_bytes() * size.height;
  if (static_cast<double>(bytes) > static_cast<double>(file_bytes) * max_ratio) {
    throw_damaged("has ", file_bytes, " bytes, which cannot hold ", size.width, " x ", size.height, " pixels");
  }
  if (bytes > std::max(max_packed_slice_bytes, file_bytes))
    throw Unsupported(text("has a compressed image past the limit of ", bytes_text(max_packed_slice_bytes)));
}

bool PixelRequest::wants_pixels(const PictureShape& shape) const {
  if (samples.empty()) return false;
  const std::size_t row_bytes = palette != nullptr ? static_cast<std::size_t>(shape.size.width) : shape.row_bytes();
  if (samples.size() != row_bytes * shape.size.height || channel >= shape.channels ||
      (palette != nullptr && !shape.is_indexed))
    throw_changed();
  return true;
}

VolumeHeader header_of_pictures(std::string_view format, const PictureShape& shape, std::int64_t slices,
                                std::int64_t frames, std::int64_t channels) {
  VolumeHeader header{.format = std::string(format),
                      .type = shape.type,
                      .rescale = shape.rescale,
                      .metadata = {.inverted = shape.inverted}};
  header.set_sizes(std::array<std::int64_t, 4>{shape.size.width, shape.size.height, slices, frames});
  const auto [x, y, z] = shape.spacing_mm;
  if (x == 0) {
    header.warnings.emplace_back(no_spacing_warning);
  } else {
    header.steps_mm = {{{x, 0, 0}, {0, y, 0}, {0, 0, z > 0 ? z : x}}};
    if (z == 0 && slices > 1) header.warnings.emplace_back(no_slice_distance_warning);
  }
  // ImageJ and OME-TIFF also hold CT and MR, whose pixels are far larger than a light microscope's.
  constexpr double widest_microscope_pixel_mm = 0.005;
  const bool is_from_microscope = !shape.stated_channels.empty() && x > 0 && x < widest_microscope_pixel_mm;
  if (shape.type != SampleType::rgb8 && (channels > 1 || (is_from_microscope && !shape.inverted)))
    header.channels = complete_channels(shape.stated_channels, channels);
  warn_of_too_many_channels(channels, header.warnings);
  header.warnings.emplace_back(no_orientation_warning);
  header.warnings.insert(header.warnings.end(), shape.warnings.begin(), shape.warnings.end());
  return header;
}

}  // namespace lamina::detail
