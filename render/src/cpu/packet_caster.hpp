#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lamina/snapshot.hpp"
#include "ray/part.hpp"

namespace lamina::detail {

/// The caller's slices, as the vector kernels address them.
struct PacketVoxels {
  VoxelType type = VoxelType::uint8;
  int row_stride_bytes = 0;
  /// Each slice's first voxel, and the last one's again, so that every slice has a next.
  std::vector<const std::byte*> slices;
};

inline constexpr int most_packet_rays = 256;

/// Follows up to `most_packet_rays` that hit the volume, and writes a shot for each.
using PacketKernel = void (*)(const ray::Cast&, const PacketVoxels&, std::span<const ray::Ray>, ray::Shot*);

/// Writes one tile of a plane into the picture's pixels.
using PlaneKernel = void (*)(const ray::Cast&, const PacketVoxels&, const Rect&, std::uint32_t*);

/// For this CPU's widest vectors; null if it has none that serve.
[[nodiscard]] PacketKernel best_packet_kernel();
[[nodiscard]] PlaneKernel best_plane_kernel();

/// Draws composite and MIP pictures of a plain, uniform, grey stack with vector instructions.
class PacketCaster {
 public:
  static constexpr int tile_side = 16;

  /// Unset for a frame that it cannot draw. Points into both arguments.
  [[nodiscard]] static std::optional<PacketCaster> for_frame(const ray::Cast& cast, const Snapshot& snapshot);

  /// Does what `ray::cast_pixel` does, for a tile of at most `tile_side` along each side.
  void cast_tile(const Rect& tile, const ray::Output& output) const;
  /// Writes the first partials of a composite, without their times.
  void pass_tile(const Rect& tile, const ray::Pass& pass) const;

 private:
  PacketCaster(const ray::Cast& cast, PacketKernel kernel, PacketVoxels voxels)
      : cast_(&cast), kernel_(kernel), voxels_(std::move(voxels)) {}

  /// Calls `take(pixel of the tile, ray, shot)` for each ray through one cell of its pixel that meets the part.
  template <class Take>
  void shoot_cell(const Rect& tile, int cell, const ray::Part* part, const Take& take) const;

  const ray::Cast* cast_;
  PacketKernel kernel_;
  PlaneKernel plane_kernel_ = best_plane_kernel();
  PacketVoxels voxels_;
};

}  // namespace lamina::detail
