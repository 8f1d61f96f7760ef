#pragma once

#include <vector>

#include "lamina/detail/label_runs.hpp"
#include "lamina/surfaces.hpp"

namespace lamina::detail {

/// The box around some voxels, with one more voxel on each side, and with two more planes in each gap between slices.
/// Those voxels are left outside, so a surface in the box is closed.
///
/// The box leaves out each column, row and slice that neither has one of the voxels nor lies next to one that does. So
/// a label's stray voxels do not make its box as large as the scan.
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

  [[nodiscard]] Extent extent() const {
    return {static_cast<int>(columns_.size()), static_cast<int>(rows_.size()), static_cast<int>(planes_.size())};
  }
  [[nodiscard]] const std::vector<Plane>& planes() const { return planes_; }

  /// The stack's columns and rows that the box has, in ascending order. They may reach one past the stack's edges.
  [[nodiscard]] const std::vector<int>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<int>& rows() const { return rows_; }

  /// Where a run's first voxel is in an array of the box's voxels.
  [[nodiscard]] std::size_t offset_of(const Run& run) const;

  /// Moves a mesh from the box's voxels to patient space.
  void to_patient(Mesh& mesh) const;

 private:
  const Placement& placement_;
  std::vector<int> columns_;
  std::vector<int> rows_;
  std::vector<int> slices_;
  std::vector<Plane> planes_;
  /// For each of `slices_`.
  std::vector<std::size_t> plane_of_slice_;
};

}  // namespace lamina::detail
