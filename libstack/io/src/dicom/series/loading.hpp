#pragma once

#include <functional>
#include <span>

#include "dicom/series/volume.hpp"

// Decodes the DICOM images of a series and describes that series, for both volumes and segmentations.
namespace lamina::detail {

struct DecodeOutcome {
  /// For each slice, why it could not be read; else empty.
  std::vector<std::string> failures;
  /// No value changed on its way into the buffers.
  bool exact = true;
};

/// Decodes the slices, reading each file and each frame only once. Slice i goes to `buffer_for(i)`, or to temporary
/// memory if that is empty. Then `take(i, voxels)` is called, if it is set. Both callbacks may run on any thread.
[[nodiscard]] DecodeOutcome decode_slices(const DicomSlices& slices, const LoadOptions& options, IoJob& job,
                                          const std::function<std::span<std::byte>(std::size_t)>& buffer_for,
                                          const std::function<void(std::size_t, std::span<const std::byte>)>& take = {},
                                          int color_bits = 0);

/// How many bits the colours of these slices use, at least 8, to pass as `color_bits`. Counts only files that may
/// overstate their Bits Stored, and is 0 if none needs scaling. Decodes the slices until one uses all bits.
[[nodiscard]] int used_color_bits(const DicomSlices& slices, const LoadOptions& options, IoJob& job);

/// The image's axes and spacing, at these positions. Throws `FileError` if no stack can have them.
[[nodiscard]] Placement placement_of(const DicomImage& image, std::vector<Vec3> positions_mm);

/// Makes the `Series` of a volume, except for its `load` and its files.
[[nodiscard]] Series describe_series(const DicomFile& file, const Placement& placement);

}  // namespace lamina::detail
