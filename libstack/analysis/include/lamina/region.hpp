#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "lamina/stack.hpp"

// A region of a scan, grown from a point and corrected with a brush. All functions are safe to call from any thread.
namespace lamina {

/// The most points that all steps of a region can have together. A `Growth` counts as one point.
inline constexpr std::size_t max_region_points = 1 << 18;

/// Adds the voxels that are within a sphere, have a value in a range, and join the seed through their faces. It takes
/// no padding, NaN or infinity, and does not cross a gap between slices. Earlier steps do not affect it.
struct Growth {
  /// The sphere's centre.
  Vec3 seed_mm;
  double radius_mm = 30;
  /// The least and the greatest rescaled value that belongs; unset for no bound.
  std::optional<double> low;
  std::optional<double> high;
  /// Takes the place of `low`: this share, from 0 to 1, of the lesion's maximum. The growth starts at that maximum.
  ///
  /// The maximum is found within the sphere, and not above `high`. First, steps to the hottest neighbour lead from the
  /// seed to a peak. The maximum is then the hottest peak whose own growth would hold that first peak. So noise does
  /// not lower the threshold. A hotter organ does not raise it if a valley below the share of that organ's peak lies
  /// between them, or if its values still rise where they leave the sphere.
  std::optional<double> share_of_maximum;
};

/// Adds or erases the voxels whose centres are within a radius of a line through the points.
struct Stroke {
  std::vector<Vec3> points_mm;
  double radius_mm = 3;
  /// If set, the brush is a disc with this normal, and not a ball. It takes only voxels that its plane passes through,
  /// and the radius is measured within the plane.
  std::optional<Vec3> normal;
  bool erases = false;
};

using RegionStep = std::variant<Growth, Stroke>;

struct RegionResult {
  /// A label map of 0 and 1, on a box of the scan's grid that encloses the region. Its label 1 is named
  /// "region". It has at least one voxel, even if the region is empty.
  Stack labels;
  /// The least value that the last growth took, if it had a bound or a share.
  std::optional<double> threshold;
  /// Such as a seed that is outside the range, or a growth that its sphere cut short.
  std::vector<std::string> warnings;
};

/// Applies the steps in order to an empty region. Time and memory grow with the box around the steps, and not with the
/// scan. Throws `InvalidArgument` for numbers out of range, `Unsupported` for colour voxels, a pyramid or more than
/// `max_region_points`, and `Cancelled`.
[[nodiscard]] RegionResult make_region(const Stack& scan, std::span<const RegionStep> steps,
                                       const std::stop_token& stop = {});

/// `RegionResult::labels` on the whole grid of the scan that it was made on, as other programs expect a saved mask.
/// Throws as `resample` does.
[[nodiscard]] Stack on_whole_grid(const Stack& labels, const Stack& scan);

/// A mask for `Layers::mask` on the grid of `scan`. It shows only the region, or all but the region, and hides what the
/// mask `earlier` hides. The three may be on different grids. `threads` is the most to use, or 0 for `usable_cores()`.
/// Throws `InvalidArgument` if `earlier` is not of uint8, and `Unsupported` if the scan is a pyramid.
[[nodiscard]] Stack region_mask(const Stack& scan, const Stack& labels, bool keeps_region,
                                const std::optional<Stack>& earlier = {}, int threads = 0);

}  // namespace lamina
