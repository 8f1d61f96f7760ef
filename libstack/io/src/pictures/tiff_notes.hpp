#pragma once

#include <array>
#include <cstdint>

#include "lamina/vec3.hpp"

namespace lamina::detail {

class TiffHandle;

/// What a TIFF file's first page says of all of them: in its resolution, and in a description by ImageJ or in OME-XML.
struct TiffNotes {
  /// Throws `FileError` or `Unsupported`.
  explicit TiffNotes(const TiffHandle& tiff);

  /// Returns the page of slice `z` in a frame. Frames count through the channels first.
  [[nodiscard]] std::int64_t page_of(std::int64_t z, std::int64_t frame) const;

  /// As in `PictureShape`.
  Vec3 spacing_mm;
  /// ImageJ's count; 0 if there is none.
  std::int64_t images = 0;
  /// 0 if it is left to the number of pages.
  std::int64_t slices = 0;
  std::int64_t channels = 1;
  std::int64_t times = 1;
  /// Of "Z", "C" and "T", the fastest first.
  std::array<char, 3> order{'C', 'Z', 'T'};
};

}  // namespace lamina::detail
