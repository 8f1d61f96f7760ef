#pragma once

#include <cmath>

#include "lamina/snapshot.hpp"

namespace lamina::viewer {

/// An elliptical region of interest in patient space.
struct Ellipse {
  Vec3 center_mm;
  /// The two semi-axes, which are perpendicular.
  Vec3 first_mm;
  Vec3 second_mm;
};

struct EllipseStatistics {
  /// The voxels' count or area. It is 0 for an ellipse that has no area or meets no voxel.
  double weight = 0;
  double mean = 0;
  /// The population standard deviation: it divides by the weight.
  double deviation = 0;
  double min = INFINITY;
  double max = -INFINITY;
};

/// Statistics of the stored voxels in the ellipse, without interpolation, padding or gaps. In the plane of a slice,
/// each voxel whose centre is inside counts once. In any other plane, voxels are weighted by their exact area in it.
[[nodiscard]] EllipseStatistics statistics_in(const Snapshot& snapshot, const Ellipse& ellipse);

}  // namespace lamina::viewer
