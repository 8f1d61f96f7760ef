// Where a row of voxels crosses a convex shape. The row's voxel x is at `first + x * step`.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "lamina/placement.hpp"

namespace lamina::detail {

/// A range of x, with both ends. The default is empty.
struct RowSpan {
  double low = INFINITY;
  double high = -INFINITY;

  [[nodiscard]] static RowSpan all_if(bool holds) { return holds ? RowSpan{-INFINITY, INFINITY} : RowSpan{}; }
  [[nodiscard]] RowSpan within(const RowSpan& other) const {
    const RowSpan shared{std::max(low, other.low), std::min(high, other.high)};
    return shared.low <= shared.high ? shared : RowSpan{};
  }
  [[nodiscard]] RowSpan enclosing(const RowSpan& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  /// The first and the end of its whole numbers, among those from `first` to before `end`.
  [[nodiscard]] std::pair<int, int> columns(int first, int end) const {
    const RowSpan shared = within({static_cast<double>(first), end - 1.0});
    if (shared.low > shared.high) return {first, first};
    return {static_cast<int>(std::ceil(shared.low)), static_cast<int>(std::floor(shared.high)) + 1};
  }
};

/// Where the row is within `radius` of the origin. The surface belongs, whatever the rounding.
inline RowSpan span_in_ball(const Vec3& first, const Vec3& step, double radius) {
  const double limit = radius * radius * (1 + 1e-9);
  const double step_square = dot(step, step);
  if (step_square < 1e-30) return RowSpan::all_if(dot(first, first) <= limit);
  const double middle = -dot(first, step) / step_square;
  const Vec3 nearest = first + step * middle;
  const double rest = limit - dot(nearest, nearest);
  if (rest < 0) return {};
  const double half = std::sqrt(rest / step_square);
  return {middle - half, middle + half};
}

/// Where `first + x * step` lies from `low` to `high`.
inline RowSpan span_between(double first, double step, double low, double high) {
  if (step == 0) return RowSpan::all_if(first >= low && first <= high);
  const double a = (low - first) / step;
  const double b = (high - first) / step;
  return {std::min(a, b), std::max(a, b)};
}

/// The centre of the first voxel of slice `z`, on the grid that `Placement::voxel_at` uses.
inline Vec3 slice_origin_mm(const Placement& grid, int z) { return grid.to_patient(grid.slice(z).origin); }
inline Vec3 column_step_mm(const Placement& grid) { return grid.geometry().x_axis * grid.geometry().spacing_mm.x; }
inline Vec3 row_step_mm(const Placement& grid) { return grid.geometry().y_axis * grid.geometry().spacing_mm.y; }

}  // namespace lamina::detail
