#pragma once

#include <cstddef>

#include "dicom/attributes.hpp"
#include "lamina/extent.hpp"
#include "samples.hpp"

namespace lamina::detail {

/// How one frame is stored.
struct PixelLayout {
  enum class Kind : std::uint8_t {
    plain,
    /// One bit for each pixel, with frames that need not begin on a byte. It loads as `uint8`.
    bits,
    ybr,
    /// Two pixels side by side share their chroma.
    ybr_422,
    palette,
  };

  Size size;
  SampleType type = SampleType::uint8;
  Kind kind = Kind::plain;
  int bits_stored = 8;
  /// How many unused bits lie below the stored ones.
  int low_bit = 0;
  /// All red comes first, then all green, then all blue.
  bool planar = false;

  [[nodiscard]] std::size_t pixel_count() const { return static_cast<std::size_t>(size.width) * size.height; }
  /// Once it is unpacked.
  [[nodiscard]] std::size_t bytes() const { return pixel_count() * sample_bytes(type); }
  [[nodiscard]] VoxelType voxel_type() const { return kind == Kind::palette ? VoxelType::rgb8 : voxel_type_for(type); }
  [[nodiscard]] bool is_signed() const {
    return type == SampleType::int8 || type == SampleType::int16 || type == SampleType::int32;
  }
};

/// Throws `FileError` or `Unsupported`.
[[nodiscard]] PixelLayout read_layout(const Attributes& attributes, bool has_floats);

}  // namespace lamina::detail
