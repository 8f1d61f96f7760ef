#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "volumes/volume_file.hpp"

namespace lamina::detail {

/// De-interleaves all frames of a volume into memory. A file whose frames or colours are interleaved is then read once,
/// instead of once for each frame.
class ReorderedVoxels {
 public:
  /// Fills a buffer from an offset in the file's voxels. The offsets rise.
  using Reader = std::function<void(std::uint64_t offset, std::span<std::byte>)>;

  ReorderedVoxels(const VolumeHeader& header, const Reader& read);

  /// Safe to call from any thread.
  void copy_slice(int frame, int z, std::span<std::byte> samples) const;

 private:
  std::size_t slice_bytes_;
  std::uint64_t frame_bytes_;
  std::uint64_t color_stride_;
  // A vector would zero all pages, and so use up memory even if the file then proves too short.
  std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace lamina::detail
