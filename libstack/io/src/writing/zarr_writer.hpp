#pragma once

#include <filesystem>
#include <functional>

#include "io_job.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/save.hpp"

namespace lamina::detail {

/// The voxels that `write_ome_zarr` writes, which it asks for box by box.
struct ZarrInput {
  VoxelType type = VoxelType::uint8;
  /// Its axes are of unit length and at right angles. Its chunk is the least box that is worth reading by itself.
  Level level;
  /// They count through the channels first.
  int frames = 1;
  std::vector<ChannelInfo> channels;
  Metadata metadata;
  /// A stack of `type` with just that box, whose rescales count for nothing.
  std::function<Stack(int frame, const Box& box)> read;
};

/// Writes the image and a pyramid of it, and holds some hundred MiB of voxels at a time. Throws what `read` throws,
/// `FileError` and `Cancelled`.
void write_ome_zarr(const std::filesystem::path& path, ZarrInput input, ZarrVersion version, IoJob& job);

}  // namespace lamina::detail
