#pragma once

#include <cstring>
#include <span>

#include "lamina/slice.hpp"

namespace lamina::detail {

/// Fills `values` with the rescaled values of row `y` from column `x` on. The voxels must be numbers.
template <class Number>
void read_row(const Slice& slice, VoxelType type, int y, int x, std::span<Number> values) {
  visit_voxel_type(type, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_arithmetic_v<T>) {
      const std::byte* first = slice.row(y) + x * sizeof(T);
      const Rescale rescale = slice.rescale;
      for (std::size_t i = 0; i < values.size(); ++i) {
        T stored;
        std::memcpy(&stored, first + i * sizeof(T), sizeof stored);
        values[i] = static_cast<Number>(rescale.apply(stored));
      }
    }
  });
}

}  // namespace lamina::detail
