#pragma once

#include <vector>

#include "lamina/snapshot.hpp"

namespace lamina::viewer {

/// Trilinear interpolation of a stack's rescaled values, on any grid. For one thread at a time.
///
/// `resample`'s sampler would blend padding into its neighbours, and needs every slice of a stack on a GPU.
class Interpolator {
 public:
  /// The snapshot must outlive it. Throws `Unsupported` for colour voxels.
  explicit Interpolator(const Snapshot& snapshot);

  /// NaN outside the stack, in a gap between slices, and beside padding or NaN.
  [[nodiscard]] double at(const Vec3& point_mm);

 private:
  [[nodiscard]] double in_slice(const Vec3& grid_point, int z);

  const Snapshot& snapshot_;
  const Placement& placement_;
  VoxelType type_;
  /// NaN if the stack has none.
  double padding_;
  /// Null until they are needed, as a stack on a GPU downloads each.
  std::vector<const Slice*> slices_;
};

}  // namespace lamina::viewer
