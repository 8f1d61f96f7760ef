#pragma once

#include <span>
#include <stop_token>

#include "lamina/stack.hpp"

namespace lamina::detail {

/// Where one slice of a result samples its source, in LPS millimetres.
struct SamplePlane {
  Vec3 first_voxel_mm;
  Vec3 column_step_mm;
  Vec3 row_step_mm;
};

struct PlaneOptions {
  /// The columns and rows of each plane.
  Size size;
  /// The result's geometry. It is free, because planes that are not parallel have no geometry in the patient.
  Geometry geometry;
  /// Takes the nearest voxel instead of interpolating.
  bool nearest = false;
  int threads = 0;
  std::stop_token stop;
};

/// Samples a stack on the CPU, on planes that need not be parallel. Each plane gives one slice of the result, which has
/// no orientation and no frame of reference. `straighten` describes its voxel type, and its values outside the source.
///
/// The source must have a slice. Throws `Cancelled`, and `Unsupported` for a rescale that float32 cannot hold.
[[nodiscard]] Stack resample_planes(const Snapshot& source, std::span<const SamplePlane> planes,
                                    const PlaneOptions& options);

}  // namespace lamina::detail
