#pragma once

#include <cstddef>
#include <span>

#include "dicom/framing.hpp"
#include "dicom/image.hpp"

namespace lamina::detail {

/// Turns off GDCM's messages on standard error. The switch is GDCM's own, and holds for the whole process.
void silence_gdcm();

/// Throws `Unsupported` for a transfer syntax that GDCM does not decode, and `FileError` if the compressed stream is
/// incomplete or of another size than the layout, on which GDCM would abort or overrun its buffer.
void check_compressed(const DicomFraming& framing, const PixelLayout& layout);

/// Decodes pixels that passed `check_compressed`, with colours interleaved. Throws `FileError`.
void decompress(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> samples);

}  // namespace lamina::detail
