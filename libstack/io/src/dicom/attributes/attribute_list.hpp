#pragma once

#include <vector>

#include "dicom/file.hpp"
#include "lamina/attributes.hpp"

namespace lamina::detail {

/// Reads the header of the slice's file again, and lists it as `read_attributes` describes. The slice's image may be
/// null. Throws `FileError` or `Unsupported`.
[[nodiscard]] std::vector<lamina::Attribute> list_attributes(const DicomSlice& slice);

}  // namespace lamina::detail
