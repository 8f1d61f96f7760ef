#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "pictures/picture.hpp"
#include "pictures/tiff/tiff_handle.hpp"

namespace lamina::detail {

/// How a sequence of 2D planes is arranged into slices (Z), channels (C) and time points (T).
struct PlaneAxes {
  /// 0 if it is left to the number of planes.
  std::int64_t slices = 0;
  std::int64_t channels = 1;
  std::int64_t times = 1;
  /// The order of "Z", "C" and "T", with the fastest first.
  std::array<char, 3> order{'C', 'Z', 'T'};

  [[nodiscard]] std::int64_t frames() const { return channels * times; }
  /// The index in the sequence of slice `z` of a frame. Frames count through the channels first.
  [[nodiscard]] std::int64_t plane_of(std::int64_t z, std::int64_t frame) const;
  /// Takes three letters in either case, and ignores anything else.
  void set_order(std::string_view letters);
};

/// A TIFF file's spacing, rescale and axes, from its first page's resolution and its ImageJ or tifffile description.
struct TiffMetadata {
  TiffMetadata() = default;
  /// Throws `FileError` or `Unsupported`.
  explicit TiffMetadata(const TiffHandle& tiff);

  /// Adds the spacing, rescale and warnings to a page's shape.
  [[nodiscard]] PictureShape complete(PictureShape shape) const;

  /// As in `PictureShape`.
  Vec3 spacing_mm;
  Rescale rescale;
  std::vector<std::string> warnings;
  SampleHints hints;
  /// ImageJ's count of images, which may follow each other behind one directory; 0 if it is not stated.
  std::int64_t images = 0;
  /// The axes across pages. The samples of a pixel are a further axis.
  PlaneAxes axes;
  /// What the samples of a pixel are: "Z", "C" or "T", or "?" if they are probably slices.
  char sample_axis = 'C';
  /// As `PictureShape::stated_channels`.
  std::vector<ChannelInfo> channels;
};

}  // namespace lamina::detail
