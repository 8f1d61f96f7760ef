#pragma once

#include <filesystem>
#include <vector>

#include "dicom/image.hpp"
#include "series.hpp"

namespace lamina::detail {

struct DicomFile {
  std::filesystem::path path;
  DicomImage image;
};

/// Makes a series of files that match in size, type and orientation, and are strictly ordered along their normal.
/// Throws `FileError` if no stack can have their geometry.
[[nodiscard]] Series dicom_series(std::vector<DicomFile> slices);

}  // namespace lamina::detail
