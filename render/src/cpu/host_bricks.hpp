#pragma once

#include <mutex>
#include <span>

#include "plan/brick_grid.hpp"
#include "plan/cast_plan.hpp"

// The bricks and the occupancy map, in host memory. Later updates do not change what an earlier frame still reads. Both
// classes are safe to use from any thread.
namespace lamina::detail {

/// A brick and its cell take 10 bytes. With these sides, that is under a tenth of what the brick's voxels take.
[[nodiscard]] inline int host_brick_side(VoxelType type) {
  return voxel_bytes(type) == 1 ? 2 * smallest_brick_side : smallest_brick_side;
}

/// One stack's min-max bricks.
class HostBricks {
 public:
  /// Brings the bricks up to date with the slices `held`, which are all that it reads, and sets `field.bricks`. They
  /// are valid while the result lives.
  [[nodiscard]] std::shared_ptr<const void> update(const Snapshot& snapshot, SliceRange held, int threads,
                                                   ray::Field& field);

 private:
  std::mutex mutex_;
  Version version_ = 0;
  SliceRange held_;
  std::shared_ptr<std::vector<ray::Range>> ranges_;
};

/// The cells of the occupancy map that was last asked for.
class HostOccupancy {
 public:
  /// Builds the map of `cast`, unless it was last built for the same key, and sets `cast.map.cells`. They are valid
  /// while the result lives.
  [[nodiscard]] std::shared_ptr<const void> update(OccupancyKey key, SliceRange held, int threads, ray::Cast& cast);

 private:
  std::mutex mutex_;
  OccupancyKey key_;
  SliceRange held_;
  std::shared_ptr<const std::vector<std::uint8_t>> cells_;
};

/// Turns seeds, 0 or `OccupancyMap::max_distance`, into the Chebyshev distance to the nearest 0.
void distance_transform(std::span<std::uint8_t> distances, ray::Int3 count);

}  // namespace lamina::detail
