#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "lamina/stack.hpp"

// Curved planar reformation: a scan, straightened along a curve. All functions are safe to call from any thread.
namespace lamina {

inline constexpr std::size_t max_curve_points = 4096;
/// The most voxels that `straighten` makes.
inline constexpr std::int64_t max_straightened_voxels = 1 << 29;

/// A smooth curve through points in LPS millimetres: a centripetal Catmull-Rom spline. Immutable.
///
/// The length of a circle or a helix is short by up to 1.5% with six points to a turn, 0.5% with eight and 0.1%
/// with 12.
class Curve {
 public:
  /// A place on the curve, with three perpendicular unit vectors. `right` and `down` span the cross-section, and twist
  /// as little as they can along the curve. `tangent` is `cross(down, right)`: it points at the viewer, as the
  /// direction from head to feet does in an axial picture.
  ///
  /// On average, `down` points to the patient's back if the curve runs mostly along the body, and otherwise to the
  /// feet. If the curve bends clearly within one plane, as a jaw does, `right` or `down` is that plane's normal.
  struct Station {
    Vec3 point_mm;
    Vec3 tangent;
    Vec3 right;
    Vec3 down;

    /// The station with `right` turned towards `down`.
    [[nodiscard]] Station turned(double angle_deg) const;
  };

  /// A point that repeats the one before it is left out. Throws `InvalidArgument` for fewer than two different points
  /// or a coordinate that is not within a kilometre of 0, and `Unsupported` for more than `max_curve_points`.
  explicit Curve(const std::vector<Vec3>& points_mm);

  [[nodiscard]] double length_mm() const;
  /// The station at an arc length from the first point, which is clamped to the curve. Throws `InvalidArgument` for
  /// NaN.
  [[nodiscard]] Station at(double distance_mm) const;

 private:
  std::vector<Station> stations_;
  std::vector<double> distances_mm_;
};

struct StraightenOptions {
  /// The side of each square cross-section.
  double width_mm = 80;
  /// The distance between the result's voxels, along the curve and across it. Unset, it is the stack's least
  /// spacing, or more if the result would exceed about 2^25 voxels. Along the curve it is adjusted to divide the
  /// length.
  std::optional<double> spacing_mm;
  /// Turns the cross-sections about the curve; see `Station::turned`.
  double angle_deg = 0;
  /// Takes the nearest voxel instead of interpolating. Unset, that is done for a label map.
  std::optional<bool> nearest;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  std::stop_token stop;
};

/// A stack whose slices are the curve's cross-sections, with rescaled values. In its geometry the curve runs down the z
/// axis: the first point is at the origin, and the point at the arc length s is at (0, 0, -s). So lengths along the
/// curve and across it are true, a coronal or sagittal slice through the origin is the straightened view, and stacks on
/// other grids that are straightened along the same curve line up with it. It has no orientation in the patient.
///
/// The point (x, y, -s) shows the scan at `point_mm + x * right + y * down` of `curve.at(s).turned(angle_deg)`, so
/// nothing is mirrored. The curve runs through the middle voxel of each slice, and its ends are in the end slices.
///
/// The voxels are float32, but colour stays colour and `nearest` keeps the type where `resample` would. Outside the
/// scan they are 0 for a label map and for colour. Otherwise they are the scan's padding or, if it has none, just below
/// its least value, and `Metadata::padding_value` marks them. With `nearest` they are the least value itself, which is
/// marked only if it is negative, so that a mask stays a mask.
///
/// Of a pyramid, only the box around the curve is read, from the coarsest level that is fine enough.
///
/// Throws `InvalidArgument` for options out of range, `Unsupported` past a limit of size, `Cancelled`, and what
/// `Pyramid::read` throws.
[[nodiscard]] Stack straighten(const Stack& stack, const Curve& curve, const StraightenOptions& options = {});

}  // namespace lamina
