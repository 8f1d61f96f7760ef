#pragma once

#include <string>

#include "volumes/volume_file.hpp"

// Builds each output format's header, for little-endian voxels that follow it frame after frame. Each function throws
// `Unsupported` past a limit of the format.
namespace lamina::detail {

[[nodiscard]] std::string nifti_header(const VolumeHeader& header);
[[nodiscard]] std::string nrrd_header(const VolumeHeader& header);
/// NRRD as 3D Slicer saves a segmentation. The voxels that follow it are one gzip stream.
[[nodiscard]] std::string segmentation_header(const VolumeHeader& header);
[[nodiscard]] std::string metaimage_header(const VolumeHeader& header);
/// Includes all pages' directories. ImageJ needs the pixels contiguous, and libtiff would put directories between them.
[[nodiscard]] std::string tiff_header(const VolumeHeader& header);

}  // namespace lamina::detail
