#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pictures/tiff/tiff_file.hpp"

namespace lamina::detail {

/// Where one slice of one frame is stored.
struct TiffPlane {
  /// Indices into `TiffVolume::files`, into that file's pages, and into the page's channels.
  int file = 0;
  int page = 0;
  int channel = 0;
};

/// A series whose planes are in the pages of one or more TIFF files.
struct TiffVolume {
  std::vector<std::shared_ptr<const TiffFile>> files;
  /// Of every page, with the spacing and the warnings of the series.
  PictureShape shape;
  std::int64_t slices = 1;
  /// Slice after slice, and then frame after frame.
  std::vector<TiffPlane> planes;
  /// Frame f is channel `f % channels` of time point `f / channels`.
  std::int64_t channels = 1;
};

/// Throws `FileError`, or `Unsupported` past a limit.
[[nodiscard]] Series series_of(TiffVolume volume);

}  // namespace lamina::detail
