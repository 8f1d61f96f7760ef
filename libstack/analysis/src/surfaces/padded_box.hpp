#pragma once

#include <vector>

#include "lamina/detail/label_runs.hpp"
#include "lamina/surfaces.hpp"

namespace lamina::detail {

/// The box around some voxels, with one more voxel on each side, and with two more planes in each gap between slices.
/// Those voxels are left outside, so a surface in the box is closed.
class PaddedBox {
 public:
  struct Plane {
    /// For a plane that the stack lacks, the slice next to it.
    int slice = 0;
    bool is_in_stack = true;
    /// Its first voxel, on the stack's grid.
    Vec3 origin;
  };

  /// `runs` must not be empty, and `placement` must outlive the box.
  PaddedBox(const Runs& runs, const Placement& placement);

  [[nodiscard]] Extent extent() const { return {width_, height_, static_cast<int>(planes_.size())}; }
  [[nodiscard]] const std::vector<Plane>& planes() const { return planes_; }

  /// The stack's column and row at the box's corner. Each may be -1.
  [[nodiscard]] int first_x() const { return first_x_; }
  [[nodiscard]] int first_y() const { return first_y_; }

  /// Where a run's first voxel is in an array of the box's voxels.
  [[nodiscard]] std::size_t offset_of(const Run& run) const;

  /// Moves a mesh from the box's voxels to patient space.
  void to_patient(Mesh& mesh) const;

 private:
  const Placement& placement_;
  int first_x_ = 0;
  int first_y_ = 0;
  int first_z_ = 0;
  int width_ = 0;
  int height_ = 0;
  std::vector<Plane> planes_;
  /// From `first_z_` on.
  std::vector<std::size_t> plane_of_slice_;
};

}  // namespace lamina::detail
