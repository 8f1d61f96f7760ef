#pragma once

#include <array>
#include <cstdint>

#include "pictures/picture.hpp"

namespace lamina::detail {

class TiffHandle;

/// What a TIFF file's first page says of all of them: in its resolution, and in a description by ImageJ, OME or
/// tifffile.
struct TiffNotes {
  /// Throws `FileError` or `Unsupported`.
  explicit TiffNotes(const TiffHandle& tiff);

  /// Returns the page of slice `z` in a frame. Frames count through the channels first.
  [[nodiscard]] std::int64_t page_of(std::int64_t z, std::int64_t frame) const;

  /// The shape of a page, with what the notes add to it.
  [[nodiscard]] PictureShape complete(PictureShape shape) const;

  /// As in `PictureShape`.
  Vec3 spacing_mm;
  Rescale rescale;
  /// ImageJ maps the values through a curve.
  bool has_calibration_curve = false;
  /// The pages that are described come first, and those of other volumes may follow.
  bool is_first_of_several = false;
  /// How many lie in a row if there is only one directory; 0 if it is not said.
  std::int64_t images = 0;
  /// 0 if it is left to the number of pages.
  std::int64_t slices = 0;
  std::int64_t channels = 1;
  std::int64_t times = 1;
  /// Of "Z", "C" and "T", the fastest first.
  std::array<char, 3> order{'C', 'Z', 'T'};
};

}  // namespace lamina::detail
