#pragma once

#include "dicom/file.hpp"

namespace lamina::detail {

/// Fills in the file's images, whether they are placed, and their unit. Its layout and frame count must be known.
/// Throws `FileError` or `Unsupported`.
void read_images(const Attributes& attributes, DicomFile& file);

}  // namespace lamina::detail
