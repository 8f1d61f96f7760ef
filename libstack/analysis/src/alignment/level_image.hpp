#pragma once

#include <cstdint>
#include <vector>

#include "lamina/placement.hpp"

namespace lamina::detail::alignment {

/// A stack at one resolution of the search, on a regular grid with right angles. x runs fastest.
struct LevelImage {
  Placement placement;
  /// From 0 to 1, and not all the same. A voxel that the stack has no value for is 0.
  std::vector<float> values;
  /// 1 where a voxel and its 26 neighbours all have values, so that interpolation and gradients read only those.
  std::vector<std::uint8_t> is_usable;
};

}  // namespace lamina::detail::alignment
