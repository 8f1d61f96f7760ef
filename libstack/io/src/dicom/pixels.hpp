#pragma once

#include <cstddef>
#include <span>

#include "dicom/framing.hpp"
#include "dicom/image.hpp"

namespace lamina::detail {

/// Throws `FileError` or `Unsupported` unless the pixels can be decoded and are as many as the layout says.
void check_pixels(const DicomFraming& framing, const PixelLayout& layout);

/// Fills `voxels` from pixels that passed `check_pixels`. Returns false if converting them changed a value.
[[nodiscard]] bool decode_pixels(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> voxels);

}  // namespace lamina::detail
