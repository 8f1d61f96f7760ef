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
  /// Channels times time points, with the channel changing fastest.
  int frames = 1;
  std::vector<ChannelInfo> channels;
  Metadata metadata;
  /// Returns that box as a stack of `type`. The writer takes its stored numbers, and ignores its rescales.
  std::function<Stack(int frame, const Box& box)> read;
};

/// Writes the image and a pyramid of it, and holds some hundred MiB of voxels at a time. Throws what `read` throws,
/// `FileError` and `Cancelled`.
void write_ome_zarr(const std::filesystem::path& path, ZarrInput input, ZarrVersion version, IoJob& job);

}  // namespace lamina::detail
