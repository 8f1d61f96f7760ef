#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "lamina/stack.hpp"

// Curved planar reformation: a scan, straightened along a curve. All functions are safe to call from any thread.
namespace lamina {

inline constexpr std::size_t max_curve_points = 4096;

/// A smooth curve through points in LPS millimetres: a centripetal Catmull-Rom spline. Immutable.
class Curve {
 public:
  /// A place on the curve, with three perpendicular unit vectors. `right` and `down` span the cross-section, and twist
  /// as little as they can along the curve; `tangent` is `cross(right, down)`.
  struct Station {
    Vec3 point_mm;
    Vec3 tangent;
    Vec3 right;
    Vec3 down;
  };

  /// A point that repeats the one before it is left out. Throws `InvalidArgument` for a number that is not finite or
  /// fewer than two different points, and `Unsupported` for more than `max_curve_points`.
  explicit Curve(const std::vector<Vec3>& points_mm);

  [[nodiscard]] double length_mm() const;
  /// The station at an arc length from the first point, which is clamped to the curve.
  [[nodiscard]] Station at(double distance_mm) const;

 private:
  std::vector<Station> stations_;
  std::vector<double> distances_mm_;
};

struct StraightenOptions {
  /// The side of each square cross-section.
  double width_mm = 80;
  /// The distance between the result's voxels, along the curve and across it. Unset, the stack's least spacing.
  std::optional<double> spacing_mm;
  /// Turns the cross-sections about the curve.
  double angle_deg = 0;
  /// Takes the nearest voxel instead of interpolating. Unset, that is done for a label map.
  std::optional<bool> nearest;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  std::stop_token stop;
};

/// A stack whose slices are the curve's cross-sections, with rescaled values. In its geometry the curve runs down the z
/// axis: the first point is at the origin, and the point at the arc length s is at (0, 0, -s). So lengths along the curve
/// and across it are true, a coronal or sagittal slice through the origin is the straightened view, and stacks on other
/// grids that are straightened along the same curve line up with it. It has no orientation in the patient.
///
/// Throws `InvalidArgument` for options out of range, `Unsupported` past a limit of size, and `Cancelled`.
[[nodiscard]] Stack straighten(const Stack& stack, const Curve& curve, const StraightenOptions& options = {});

}  // namespace lamina
