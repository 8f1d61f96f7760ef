#pragma once

#include <cstddef>

#include "lamina/detail/slice_search.hpp"
#include "lamina/slice.hpp"
#include "ray/maths.hpp"

// A stack as rays read it: its geometry on its own grid (see `Placement`), its voxels and its min-max bricks.
namespace lamina::ray {

/// Where one slice lies on the grid, and its rescale. It has only floats, so that a vector of rays can gather them.
struct SliceLayout {
  static constexpr float floats = 8;

  Float3 origin;
  float z_begin = 0;
  float z_end = 0;
  float slope = 1;
  float intercept = 0;
  float gap_after = 0;  // 0 or 1
};

/// The geometry and the rescales of a stack's slices.
struct StackLayout {
  Int3 size;
  /// The box that the stack fills.
  Float3 low;
  Float3 high;
  /// Slice z lies at (0, 0, z).
  bool is_regular = true;
  /// No slice is shifted to the side.
  bool is_aligned = true;
  bool has_gaps = false;
  /// All slices have this `slope` and `intercept`, or only the same `intercept`.
  bool has_one_rescale = true;
  bool has_one_intercept = true;
  float slope = 1;
  float intercept = 0;
  const SliceLayout* slices = nullptr;
  /// For uneven slices: `exact_slice_coordinate` at even distances from `low.z` on. Null if it would be too long.
  const float* z_table = nullptr;
  float z_table_entries_per_unit = 0;
  float z_table_last = 0;
};

LAMINA_HD float last_slice(const StackLayout& layout) { return static_cast<float>(layout.size.z - 1); }

/// Turns a z of the grid into a slice number with a fraction, by which two slices are blended. In a gap it is the
/// number of the nearer slice.
LAMINA_HD float exact_slice_coordinate(const StackLayout& layout, float z) {
  const int own = detail::find_slice(layout.slices, layout.size.z, z);
  const float own_z = layout.slices[own].origin.z;
  const int other = z < own_z ? own - 1 : own + 1;
  if (other < 0 || other == layout.size.z || is_nan(z)) return static_cast<float>(own);
  const float fraction = (z - own_z) / std::fabs(layout.slices[other].origin.z - own_z);
  if (layout.slices[lesser(own, other)].gap_after == 0) return static_cast<float>(own) + fraction;
  return static_cast<float>(std::fabs(fraction) > 0.5F ? other : own);
}

/// Where a back end has a stack's voxels.
struct Voxels {
  VoxelType type = VoxelType::uint8;

  /// The first slice that may be read.
  float first_z = 0;

  // On the GPU: the objects of a `VolumeTexture`, which has the stack's slices `first_z` to `last_z`.
  float last_z = 0;
  unsigned long long linear = 0;
  unsigned long long nearest = 0;
  float linear_scale = 1;

  // On the host: the caller's slices. If their rows have one stride, also each slice's first voxel, and the last
  // slice's again, so that every slice has a next.
  int row_stride_bytes = 0;
  const Slice* slices = nullptr;
  const std::byte* const* slice_starts = nullptr;
};

/// Cubes of `side` units of a grid, with x fastest.
struct BrickGrid {
  Float3 origin;
  Int3 count;
  int side = 4;

  [[nodiscard]] LAMINA_HD std::size_t index(Int3 brick) const {
    return (static_cast<unsigned>(brick.z) * count.y + brick.y) * count.x + brick.x;
  }
  [[nodiscard]] LAMINA_HD std::size_t total() const { return index({0, 0, count.z}); }

  bool operator==(const BrickGrid&) const = default;
};

LAMINA_HD Float3 last_brick_of(const BrickGrid& grid) {
  return {static_cast<float>(grid.count.x - 1), static_cast<float>(grid.count.y - 1),
          static_cast<float>(grid.count.z - 1)};
}

/// The halo of the bricks of masks and of the volumes beside the main stack: a group of default steps.
inline constexpr int wide_halo = 2;

/// The least and the greatest rescaled value of each brick.
struct Bricks {
  BrickGrid grid;
  /// A range also holds the values within this distance of its brick, along each axis of the grid: 0 or `wide_halo`.
  int halo = wide_halo;
  /// Null if they are not known.
  const Range* ranges = nullptr;
};

/// How a stack is interpolated, from the fastest way to the most general.
enum class Sampling : std::uint8_t {
  /// One trilinear fetch.
  uniform,
  /// One trilinear fetch, whose z is moved to allow for uneven spacing and for each slice's slope.
  remapped,
  /// A bilinear fetch in each of two slices.
  two_slices,
  /// Eight single voxels.
  exact,
};

/// Takes the main stack's grid to another stack's.
struct Affine {
  Float3 columns[3];
  Float3 origin;

  bool operator==(const Affine&) const = default;
};

/// One stack of a frame: the rescaled value at any point of its grid.
struct Field {
  StackLayout layout;
  Voxels voxels;
  Bricks bricks;
  Affine from_main;
  bool is_on_main_grid = true;
  Sampling sampling = Sampling::exact;
  /// A stored number that exact sampling reads as NaN; or NaN.
  float padding = not_a_number;
  /// If above 0, a fetch may be wrong by this much, which would show. Steps that may be visible are then sampled again,
  /// exactly.
  float fetch_error = 0;
  /// How far a group's samples can lie from the point at which its ray read the occupancy map, along this grid's axes.
  Float3 reach;

  /// False for a mask that is not there, and for a stack with no slices.
  [[nodiscard]] LAMINA_HD bool has_voxels() const { return layout.size.z > 0; }
};

}  // namespace lamina::ray
