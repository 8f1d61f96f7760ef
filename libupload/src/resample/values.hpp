// Decides how a resampled stack stores its values, and what it holds outside its source.
#pragma once

#include <optional>

#include "lamina/detail/device_voxels.hpp"
#include "lamina/resample.hpp"

namespace lamina::detail::resampling {

struct ValuePlan {
  /// Never `automatic`.
  Interpolation interpolation = Interpolation::linear;
  VoxelType type = VoxelType::float32;
  /// Whether the result holds the source's stored numbers, and not its rescaled values.
  bool keeps_stored = false;
  Rescale rescale;
  /// A rescaled value. Unset, it is the source's `least_value`.
  std::optional<double> outside_value;
  Metadata metadata;

  /// The number that the result stores for a rescaled value, before any rounding.
  [[nodiscard]] double stored(double value) const { return (value - rescale.intercept) / rescale.slope; }
};

/// Reads no voxel. Throws `InvalidArgument` for options that do not suit the source's type, and `Unsupported` for a
/// rescale that float32 cannot hold.
[[nodiscard]] ValuePlan plan_values(const Snapshot& source, const ResampleOptions& options);

/// The least finite rescaled value of a stack that is not in colour, or 0 if it has none. Throws `Cancelled`.
[[nodiscard]] double least_value(const Snapshot& source, int threads, const std::stop_token& stop);
/// The same, from the range of each slice.
[[nodiscard]] double least_value(const Snapshot& source, std::span<const StoredRange> ranges);

}  // namespace lamina::detail::resampling
