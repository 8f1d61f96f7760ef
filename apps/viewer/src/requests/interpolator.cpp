#include "requests/interpolator.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <type_traits>

#include "lamina/error.hpp"

namespace lamina::viewer {

Interpolator::Interpolator(const Snapshot& snapshot)
    : snapshot_(snapshot),
      placement_(snapshot.placement()),
      type_(snapshot.voxel_type()),
      padding_(snapshot.metadata().padding_value.value_or(NAN)),
      slices_(snapshot.extent().depth) {
  if (type_ == VoxelType::rgb8) throw Unsupported("a series in colour has no values");
}

double Interpolator::in_slice(const Vec3& grid_point, int z) {
  if (slices_[z] == nullptr) slices_[z] = &snapshot_.slice(z);
  const Slice& slice = *slices_[z];
  const Extent extent = placement_.extent();
  const Vec3 point = grid_point - placement_.slice(z).origin;
  if (!(point.x >= -0.5 && point.x <= extent.width - 0.5 && point.y >= -0.5 && point.y <= extent.height - 0.5))
    return NAN;
  const double x = std::clamp<double>(point.x, 0, extent.width - 1);
  const double y = std::clamp<double>(point.y, 0, extent.height - 1);
  const int column = static_cast<int>(x);
  const int row = static_cast<int>(y);
  // A neighbour that has no weight is not read, as it may be NaN or outside.
  const int next_column = x > column ? column + 1 : column;
  const int next_row = y > row ? row + 1 : row;
  return visit_voxel_type(type_, [&]<class T>(T stored) -> double {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto number_at = [&](int i, int j) -> double {
        std::memcpy(&stored, slice.row(j) + i * sizeof(T), sizeof(T));
        return stored == padding_ ? NAN : static_cast<double>(stored);
      };
      const auto along_row = [&](int j) {
        const double left = number_at(column, j);
        return left + (x - column) * (number_at(next_column, j) - left);
      };
      const double top = along_row(row);
      return slice.rescale.apply(top + (y - row) * (along_row(next_row) - top));
    }
    return NAN;
  });
}

double Interpolator::at(const Vec3& point_mm) {
  const Vec3 point = placement_.to_grid(point_mm);
  const std::optional<int> z = placement_.slice_at(point.z);
  if (!z) return NAN;
  const double nearest = in_slice(point, *z);
  const double own_z = placement_.slice(*z).origin.z;
  const int other = point.z > own_z ? *z + 1 : *z - 1;
  if (other < 0 || other >= placement_.extent().depth || placement_.slice(std::min(*z, other)).gap_after)
    return nearest;
  const double share = (point.z - own_z) / (placement_.slice(other).origin.z - own_z);
  return share < 1e-6 ? nearest : nearest + share * (in_slice(point, other) - nearest);
}

}  // namespace lamina::viewer
