#pragma once

#include <cstddef>
#include <cstdint>

#include "ray/field.hpp"
#include "ray/ray.hpp"

// The map of empty space. The grid is cut into cubic bricks. Each has the range of the values that a sample in it can
// take, and for one transfer function the Chebyshev distance, in bricks, to the nearest brick that may show.
namespace lamina::ray {

inline constexpr int farthest_distance = 32;

struct BrickGrid {
  Float3 origin;
  Int3 count;
  int side = 4;  // in voxels

  [[nodiscard]] LAMINA_HD std::size_t index(Int3 brick) const {
    return (static_cast<std::size_t>(brick.z) * count.y + brick.y) * count.x + brick.x;
  }
  [[nodiscard]] LAMINA_HD std::size_t total() const { return index({0, 0, count.z}); }

  bool operator==(const BrickGrid&) const = default;
};

/// From `first` to `last`, both included.
struct IndexSpan {
  int first = 0;
  int last = 0;
};

/// The voxels that samples in a brick read along x or y, where the bricks begin `offset` past voxel 0.
LAMINA_HD IndexSpan voxels_under(int brick, int side, float offset, int size) {
  const float begin = offset + static_cast<float>(brick * side);
  return {clamp(floor_to_int(begin), 0, size - 1), clamp(ceil_to_int(begin + static_cast<float>(side)), 0, size - 1)};
}

/// The slices that samples in a layer of bricks read. The first layer also takes the points before it.
LAMINA_HD IndexSpan slices_under(int layer, const BrickGrid& grid, const VolumeLayout& layout) {
  const float begin = grid.origin.z + static_cast<float>(layer * grid.side);
  const float end = begin + static_cast<float>(grid.side);
  const int last = layout.slice_below(end);
  const bool reaches_next = layout.slices[last].origin.z < end && last + 1 < layout.size.z;
  return {layer == 0 ? 0 : layout.slice_below(begin), reaches_next ? last + 1 : last};
}

/// Widens `range` by the rescaled ends of `stored`.
LAMINA_HD Range including(Range range, Range stored, float slope, float intercept) {
  if (stored.low > stored.high) return range;
  const float a = stored.low * slope + intercept;
  const float b = stored.high * slope + intercept;
  return {lesser(lesser(range.low, a), b), greater(greater(range.high, a), b)};
}

template <class Voxels>
LAMINA_HD Range brick_range(const Voxels& voxels, const VolumeLayout& layout, const BrickGrid& grid, Int3 brick) {
  Range range;
  const IndexSpan slices = slices_under(brick.z, grid, layout);
  for (int z = slices.first; z <= slices.last; ++z) {
    const SliceLayout& slice = layout.slices[z];
    const IndexSpan xs = voxels_under(brick.x, grid.side, grid.origin.x - slice.origin.x, layout.size.x);
    const IndexSpan ys = voxels_under(brick.y, grid.side, grid.origin.y - slice.origin.y, layout.size.y);
    Range stored;
    for (int y = ys.first; y <= ys.last; ++y) {
      for (int x = xs.first; x <= xs.last; ++x) {
        const float value = voxels.at(x, y, z);
        stored = {lesser(stored.low, value), greater(stored.high, value)};
      }
    }
    range = including(range, stored, slice.slope, slice.intercept);
  }
  return range;
}

/// Whether `range` meets any of `count` ascending, disjoint ranges.
LAMINA_HD bool meets_any(Range range, const Range* shown, int count) {
  const int passed = count_leading(count, [&](int i) { return shown[i].high < range.low; });
  return passed < count && shown[passed].low <= range.high && range.low <= range.high;
}

struct BrickMap {
  BrickGrid grid;
  const Range* ranges = nullptr;
  /// Null turns skipping off.
  const std::uint8_t* distances = nullptr;

  [[nodiscard]] LAMINA_HD int distance_at(Int3 brick) const { return distances[grid.index(brick)]; }
};

/// Follows one ray through a `BrickMap`.
class BrickWalker {
 public:
  LAMINA_HD BrickWalker(const BrickGrid& grid, const Ray& ray)
      : count_(grid.count),
        origin_((ray.origin - grid.origin) * (1.0F / static_cast<float>(grid.side))),
        step_(ray.step * (1.0F / static_cast<float>(grid.side))),
        steps_per_brick_{quotient(1, std::fabs(step_.x)), quotient(1, std::fabs(step_.y)),
                         quotient(1, std::fabs(step_.z))},
        end_(ray.end) {}

  /// Moves to the ray's parameter `time`, and returns the brick there.
  LAMINA_HD Int3 move_to(float time) {
    time_ = time;
    point_ = origin_ + step_ * time;
    brick_ = {clamp(static_cast<int>(point_.x), 0, count_.x - 1), clamp(static_cast<int>(point_.y), 0, count_.y - 1),
              clamp(static_cast<int>(point_.z), 0, count_.z - 1)};
    return brick_;
  }

  /// The first node after `k` that may lie `distance` or more bricks from here.
  [[nodiscard]] LAMINA_HD int node_beyond(int distance, int k) const {
    return greater(k + 1, ceil_to_int(time_beyond(distance)));
  }
  /// The same for the middles of steps.
  [[nodiscard]] LAMINA_HD int middle_beyond(int distance, int k) const {
    return greater(k + 1, ceil_to_int(time_beyond(distance) - 0.5F));
  }

 private:
  [[nodiscard]] LAMINA_HD float time_beyond(int distance) const {
    const auto steps_out = [&](int brick, float point, float step, float steps_per_brick) {
      const float within = point - static_cast<float>(brick);
      return (static_cast<float>(distance - 1) + (step >= 0 ? 1 - within : within)) * steps_per_brick;
    };
    const float steps =
        lesser(lesser(lesser(end_ + 1 - time_, steps_out(brick_.x, point_.x, step_.x, steps_per_brick_.x)),
                      steps_out(brick_.y, point_.y, step_.y, steps_per_brick_.y)),
               steps_out(brick_.z, point_.z, step_.z, steps_per_brick_.z));
    constexpr float rounding_margin = 0.02F;
    return time_ + greater(0.0F, steps) - rounding_margin;
  }

  Int3 count_;
  Float3 origin_;
  Float3 step_;
  Float3 steps_per_brick_;
  float end_;
  float time_ = 0;
  Float3 point_;
  Int3 brick_;
};

}  // namespace lamina::ray
