#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pictures/tiff/tiff_metadata.hpp"

// What Lamina needs of OME-XML, the description of an OME-TIFF. The names are those of its schema.
namespace lamina::detail {

/// A TiffData element: maps a run of an image's planes to a run of TIFF pages.
struct OmeTiffData {
  /// The file that has the pages. Both are empty if that is the file with the description.
  std::string file_name;
  std::string uuid;
  std::int64_t ifd = 0;
  /// Unset for all pages of the file.
  std::optional<std::int64_t> plane_count;
  std::int64_t first_z = 0;
  std::int64_t first_c = 0;
  std::int64_t first_t = 0;
};

struct OmeImage {
  std::string name;
  /// 0 where it is not stated.
  Size size;
  /// `channels` counts each sample of a pixel.
  PlaneAxes axes;
  /// As in `PictureShape`.
  Vec3 spacing_mm;
  std::vector<std::string> warnings;
  std::vector<OmeTiffData> tiff_data;
  /// As `PictureShape::stated_channels`.
  std::vector<ChannelInfo> channels;
};

struct OmeXml {
  /// The constructor and `uuid_of` throw `FileError`.
  explicit OmeXml(std::string_view xml);
  /// The UUID of the file that has the description; may be empty.
  [[nodiscard]] static std::string uuid_of(std::string_view xml);

  /// If not empty, the images are described in this other file.
  std::string metadata_file;
  std::vector<OmeImage> images;
};

}  // namespace lamina::detail
