#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "brick_grid.hpp"

namespace lamina::detail {

/// One stack's map of empty space in host memory. Safe to use from any thread.
class HostBricks {
 public:
  /// Keeps `map` valid. Frames with any transfer functions hold theirs side by side; only a change of voxels waits.
  struct Lease {
    ray::BrickMap map;
    std::shared_ptr<const std::vector<std::uint8_t>> distances;
    std::shared_lock<std::shared_mutex> ranges;
  };

  /// Catches up with the stack and the transfer function.
  [[nodiscard]] Lease update(const Snapshot& snapshot, const ray::VolumeLayout& layout,
                             const std::vector<ray::Range>& shown, int threads);

 private:
  void update_ranges(const Snapshot& snapshot, const ray::VolumeLayout& layout, int threads);

  std::mutex updating_;
  Version version_ = 0;
  ray::BrickGrid grid_;
  std::shared_mutex ranges_in_use_;
  std::vector<ray::Range> ranges_;
  std::vector<ray::Range> shown_;  // what the distances are for
  std::shared_ptr<const std::vector<std::uint8_t>> distances_;
};

/// Turns marks, 0 for a brick that may show and `ray::farthest_distance` for the others, into distances.
void spread_distances(std::vector<std::uint8_t>& distances, ray::Int3 count);

}  // namespace lamina::detail
