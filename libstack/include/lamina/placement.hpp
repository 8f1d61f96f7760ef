#pragma once

#include <array>
#include <optional>
#include <vector>

#include "lamina/extent.hpp"
#include "lamina/geometry.hpp"

namespace lamina {

/// A validated `Geometry` that converts between voxels and patient space. Immutable; any thread may read it.
///
/// It defines the stack's *grid*: the affine frame in which the first slice's first voxel is at (0, 0, 0), the last
/// slice's is at (0, 0, depth - 1), and x and y count columns and rows. Gantry tilt is a shear of the grid. In a
/// regular stack, voxel (x, y, z) is at grid point (x, y, z); otherwise `slice()` tells where each slice is.
class Placement {
 public:
  /// Where one slice lies on the grid.
  struct SlicePlace {
    /// The centre of its first voxel. z grows strictly from slice to slice.
    Vec3 origin;
    /// The z range that the slice fills: halfway to each neighbour, or half its spacing at an end or into a gap.
    double z_begin = 0;
    double z_end = 0;
    /// Whether the space from `z_end` to the next slice's `z_begin` is empty. That is so if the step to the next slice
    /// is over three times as long as the steps before and after it.
    bool gap_after = false;
  };

  /// A box on the grid.
  struct Bounds {
    Vec3 low;
    Vec3 high;
  };

  /// Throws `InvalidArgument` if a number is not finite, a spacing is not positive, the axes are near parallel, or the
  /// positions are of the wrong count or not strictly ordered.
  Placement(const Geometry& geometry, Extent extent);

  [[nodiscard]] Extent extent() const { return extent_; }
  /// The same geometry with unit axes, every optional field filled in, and `spacing_mm.z` the mean step along `z_axis`.
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// The distances between columns and between rows, and the median distance between slices along their normal.
  [[nodiscard]] Vec3 spacing_mm() const { return spacing_mm_; }
  /// The angle between the slices' normal and the line from the first slice to the last.
  [[nodiscard]] double tilt_deg() const;
  /// Whether every slice is within 2% of a voxel of its grid point (files round positions), and so is snapped to it.
  [[nodiscard]] bool is_regular() const { return regular_; }
  /// Throws `InvalidArgument` if there is no slice `z`.
  [[nodiscard]] const SlicePlace& slice(int z) const;

  /// Encloses the volume, which reaches half a voxel past its outer centres.
  [[nodiscard]] Bounds grid_bounds() const { return bounds_; }
  /// The corners of `grid_bounds()` in patient space.
  [[nodiscard]] std::array<Vec3, 8> corners_mm() const;
  /// The middle of `grid_bounds()` in patient space.
  [[nodiscard]] Vec3 center_mm() const { return to_patient((bounds_.low + bounds_.high) / 2); }

  [[nodiscard]] Vec3 to_patient(const Vec3& grid_point) const;
  [[nodiscard]] Vec3 to_grid(const Vec3& point_mm) const;
  /// As `to_grid`, for a difference between points.
  [[nodiscard]] Vec3 to_grid_direction(const Vec3& direction_mm) const;

  /// Throws `InvalidArgument` if there is no slice `voxel.z`.
  [[nodiscard]] Vec3 voxel_center_mm(Index voxel) const;
  /// The slice that fills the grid coordinate `grid_z`, or none outside the volume and in gaps.
  [[nodiscard]] std::optional<int> slice_at(double grid_z) const;
  /// The voxel that holds the point, or none outside the volume and in gaps.
  [[nodiscard]] std::optional<Index> voxel_at(const Vec3& point_mm) const;

 private:
  void place_slices();
  void measure_slices();

  Geometry geometry_;
  Extent extent_;
  Vec3 spacing_mm_;
  std::array<Vec3, 3> steps_mm_;  // the grid's axes in patient space
  std::array<Vec3, 3> inverse_;   // the rows of the inverse matrix
  std::vector<SlicePlace> slices_;
  Bounds bounds_;
  bool regular_ = true;
};

}  // namespace lamina
