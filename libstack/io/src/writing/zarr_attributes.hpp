#pragma once

#include <map>
#include <string>
#include <vector>

#include "lamina/pyramid.hpp"
#include "lamina/save.hpp"

namespace lamina::detail {

/// All that the metadata of a new OME-Zarr image says.
struct ZarrDescription {
  ZarrVersion version = ZarrVersion::v0_5;
  VoxelType type = VoxelType::uint8;
  int times = 1;
  /// Empty, or one for each channel.
  std::vector<ChannelInfo> channels;
  /// The least and the greatest value of each channel, once they are known.
  std::vector<std::pair<double, double>> ranges;
  /// Their axes are at right angles.
  std::vector<Level> levels;
  Metadata metadata;

  [[nodiscard]] int channel_count() const { return std::max(1, static_cast<int>(channels.size())); }
  /// Labels must be integers, so those that were loaded as floats are written as `uint32`.
  [[nodiscard]] bool has_wide_labels() const { return type == VoxelType::float32 && !metadata.labels.empty(); }
  /// The file of the chunk that holds a voxel. Frames count through the channels first.
  [[nodiscard]] std::string chunk_file(int level, int frame, Index voxel) const;
  /// The text of each metadata file, by its name.
  [[nodiscard]] std::map<std::string, std::string> metadata_files() const;
};

}  // namespace lamina::detail
