#pragma once

#include <array>
#include <string>
#include <vector>

#include "lamina/geometry.hpp"
#include "lamina/metadata.hpp"
#include "zarr/json_node.hpp"

// What Lamina needs of OME-NGFF, the attributes of an OME-Zarr image. The names are those of its specification.
namespace lamina::detail {

/// The version of the attributes that Lamina adds, for what OME-NGFF cannot say: the modality and the orientation.
inline constexpr int own_attributes_version = 1;

/// Where each kind of axis is among those of the arrays, or -1.
struct OmeAxes {
  int count = 0;
  int time = -1;
  int channel = -1;
  /// x, y and z.
  std::array<int, 3> space{-1, -1, -1};
};

struct OmeDataset {
  /// Of its array, within the image.
  std::string path;
  Geometry geometry;
};

struct OmeMultiscale {
  /// `ome` has the key "multiscales", and `own` is Lamina's attributes. Throws `FileError` or `Unsupported`.
  OmeMultiscale(const JsonNode& ome, const JsonNode& own);

  std::string name;
  OmeAxes axes;
  /// The finest is first.
  std::vector<OmeDataset> datasets;
  /// Only those that the store describes. A colour that it does not give is black.
  std::vector<ChannelInfo> channels;
  /// With no channel. It has labels if this is a label image.
  Metadata metadata;
  std::vector<std::string> warnings;
};

}  // namespace lamina::detail
