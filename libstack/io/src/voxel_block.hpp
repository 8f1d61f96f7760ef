#pragma once

#include <bit>
#include <cstdint>

#include "volume_file.hpp"

namespace lamina::detail {

/// Where a file keeps its voxels, frame after frame with nothing between them.
///
/// Lamina reads these itself: libnifti2 and MetaIO fill in what a file lacks and print a complaint, and both would need
/// a second copy of the volume.
struct VoxelBlock {
  FileSource file;
  /// Where the voxels, or the compressed stream, begin.
  std::uint64_t offset = 0;
  /// A zlib or gzip stream.
  bool compressed = false;
  /// What the stream holds ahead of the voxels.
  std::uint64_t unpacked_offset = 0;
  bool big_endian = false;

  [[nodiscard]] bool is_swapped() const { return big_endian != (std::endian::native == std::endian::big); }
};

/// Throws `FileError` if the block's file cannot hold what the header promises, and warns if it holds more.
void check_block_size(const VoxelBlock& block, const FileSource& header_file, VolumeHeader& header);

/// Checks the block's size and the geometry, and makes a series that loads from the block.
[[nodiscard]] Series series_in_block(const VoxelBlock& block, const FileSource& header_file, VolumeHeader header);

}  // namespace lamina::detail
