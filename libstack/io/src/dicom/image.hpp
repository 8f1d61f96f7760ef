#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "dicom/framing.hpp"
#include "lamina/extent.hpp"
#include "lamina/metadata.hpp"
#include "lamina/vec3.hpp"
#include "samples.hpp"

namespace lamina::detail {

struct PixelLayout {
  Size size;
  SampleType type = SampleType::uint8;
  int bits_stored = 8;
  /// How many unused bits lie below the stored ones.
  int low_bit = 0;
  /// All red comes first, then all green, then all blue.
  bool planar = false;

  [[nodiscard]] std::size_t pixel_count() const { return static_cast<std::size_t>(size.width) * size.height; }
  [[nodiscard]] std::size_t bytes() const { return pixel_count() * sample_bytes(type); }
  bool operator==(const PixelLayout&) const = default;
};

/// What one DICOM file says about its one image. Its text is printable.
struct DicomImage {
  std::string series_uid;
  std::string instance_uid;
  std::string description;
  bool localizer = false;
  PixelLayout layout;
  Vec3 position_mm;
  Vec3 x_axis;
  Vec3 y_axis;
  /// Between columns, between rows, and the slice's thickness, which is 0 if the file gives none.
  Vec3 spacing_mm;
  Rescale rescale;
  Metadata metadata;

  bool operator==(const DicomImage&) const = default;
};

struct DicomResult {
  DicomImage image;
  /// No value changed on its way into the buffer.
  bool exact = true;
};

/// The one call that parses DICOM. It touches no file and shares nothing, so it can as well run in another process.
///
/// Describes the image, and unless `voxels` is empty decodes it into them as `voxel_type_for(layout.type)`.
/// Throws `FileError`, also if `voxels` is of another size, `Unsupported` or `NeedsWholeFile`.
[[nodiscard]] DicomResult read_dicom(FileBytes file, std::span<std::byte> voxels = {});

}  // namespace lamina::detail
