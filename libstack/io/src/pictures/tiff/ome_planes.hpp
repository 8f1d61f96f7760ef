#pragma once

#include <cstdint>

#include "pictures/tiff/ome_files.hpp"
#include "pictures/tiff/tiff_volume.hpp"

namespace lamina::detail {

/// How many of an OME image's channels (SizeC) one TIFF page of this shape holds.
[[nodiscard]] inline int ome_channels_in(const PictureShape& shape) {
  return shape.type == SampleType::rgb8 && !shape.is_indexed ? 3 : shape.channels;
}

/// Follows an image's TiffData elements to its pages. A frame that lacks a plane is left out with a warning.
///
/// Subtracts the image's planes from `planes_left`, which bounds the work for a whole description. Throws `FileError`
/// if no frame is whole, and `Unsupported` past that limit.
[[nodiscard]] TiffVolume map_ome_planes(const OmeImage& image, OmeReferences& references, std::int64_t& planes_left);

}  // namespace lamina::detail
