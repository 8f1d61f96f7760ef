#pragma once

#include <cstddef>
#include <cstdint>

#include "ray/field.hpp"
#include "ray/ray.hpp"

// The map of empty space. The grid is cut into cubic bricks. Each has the range of the values that a sample in it can
// take, and for one transfer function the Chebyshev distance, in bricks, to the nearest brick that may show.
namespace lamina::ray {

inline constexpr int farthest_distance = 32;

/// Bricks are counted in 32 bits, and so are the two floats of their ranges.
inline constexpr int most_bricks = 1 << 30;

struct BrickGrid {
  Float3 origin;
  Int3 count;
  int side = 4;  // in voxels

  [[nodiscard]] LAMINA_HD std::size_t index(Int3 brick) const {
    return (static_cast<unsigned>(brick.z) * count.y + brick.y) * count.x + brick.x;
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
};

/// Follows one ray through a `BrickMap`. Rays spend much of their time here, so it counts its instructions.
class BrickWalker {
 public:
  LAMINA_HD BrickWalker(const BrickGrid& grid, const Ray& ray)
      : grid_(grid),
        x_(ray.origin.x - grid.origin.x, ray.step.x, grid.side, grid.count.x),
        y_(ray.origin.y - grid.origin.y, ray.step.y, grid.side, grid.count.y),
        z_(ray.origin.z - grid.origin.z, ray.step.z, grid.side, grid.count.z),
        limit_(ray.end + 1) {}

  /// Moves to the ray's parameter `time`, and returns the index of the brick there.
  LAMINA_HD std::size_t move_to(float time) {
    const std::size_t biased = grid_.index({x_.move_to(time), y_.move_to(time), z_.move_to(time)});
    return static_cast<unsigned>(biased - grid_.index({bits_of(whole), bits_of(whole), bits_of(whole)}));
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
  // Floats of this size are whole, and their low bits count up. That rounds faster than a conversion does.
  static constexpr float whole = 0x1p23F;

  // Its coordinate is whole in the middle of each brick.
  class Axis {
   public:
    LAMINA_HD Axis(float origin, float step, int side, int count) : last_(static_cast<float>(count - 1)) {
      const float per_voxel = quotient(1, static_cast<float>(side));
      const float start = origin * per_voxel - 0.5F;
      const float per_grid = quotient(1, greater(1.0F, last_));
      start_ = start * per_grid;
      rate_ = step * per_voxel * per_grid;
      // Finite, so that no product is NaN.
      steps_per_brick_ = quotient(1, std::copysign(greater(1e-20F, std::fabs(step * per_voxel)), step));
      // In steps and in bricks: against the rounding of times and of places.
      constexpr float time_margin = 0.02F;
      constexpr float place_margin = 0x1p-22F;
      offset_ = -start * steps_per_brick_ - (0.5F + place_margin * last_) * std::fabs(steps_per_brick_) - time_margin;
    }

    /// Returns the brick plus the bits of `whole`.
    LAMINA_HD int move_to(float time) {
      const float rounded = saturated(start_ + rate_ * time) * last_ + whole;
      brick_ = rounded - whole;
      return bits_of(rounded);
    }

    [[nodiscard]] LAMINA_HD float time_beyond(float distance) const {
      return distance * std::fabs(steps_per_brick_) + (brick_ * steps_per_brick_ + offset_);
    }

   private:
    float last_;
    float start_;  // these two run from 0 at the first brick to 1 at the last
    float rate_;
    float steps_per_brick_;
    float offset_;
    float brick_ = 0;
  };

  [[nodiscard]] LAMINA_HD float time_beyond(int distance) const {
    const auto bricks = static_cast<float>(distance);
    const float time = lesser(lesser(x_.time_beyond(bricks), y_.time_beyond(bricks)), z_.time_beyond(bricks));
    return clamp(time, -farthest_time, limit_);
  }

  const BrickGrid& grid_;
  Axis x_;
  Axis y_;
  Axis z_;
  float limit_;
};

}  // namespace lamina::ray
