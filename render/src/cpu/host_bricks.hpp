#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "brick_grid.hpp"

namespace lamina::detail {

/// One stack's map of empty space in host memory. For one thread at a time.
class HostBricks {
 public:
  /// Catches up with the stack and the transfer function. The map is valid until the next call.
  [[nodiscard]] ray::BrickMap update(const Snapshot& snapshot, const ray::VolumeLayout& layout,
                                     const std::vector<ray::Range>& shown, int threads);

 private:
  void update_ranges(const Snapshot& snapshot, const ray::VolumeLayout& layout, int threads);

  Version version_ = 0;
  ray::BrickGrid grid_;
  std::vector<ray::Range> ranges_;
  std::optional<std::vector<ray::Range>> shown_;  // what the distances are for
  std::vector<std::uint8_t> distances_;
};

/// Turns marks, 0 for a brick that may show and `ray::farthest_distance` for the others, into distances.
void spread_distances(std::vector<std::uint8_t>& distances, ray::Int3 count);

}  // namespace lamina::detail
