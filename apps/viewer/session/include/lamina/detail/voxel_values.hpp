#pragma once

#include <cmath>
#include <optional>

#include "lamina/detail/stored_numbers.hpp"

namespace lamina::detail {

/// Whether a stored number of slice `z` marks a voxel outside the field of view.
[[nodiscard]] inline bool is_padding(const Snapshot& snapshot, float stored, int z) {
  const std::optional<double>& padding = snapshot.metadata().padding_value;
  return padding && snapshot.voxel_type() != VoxelType::rgb8 &&
         snapshot.rescale(z).apply(stored) == snapshot.rescale(z).apply(*padding);
}

/// The value that statistics use for a stored number of slice `z`: its rescaled value, or for RGB the brightness that
/// it is. Nothing for padding, NaN and infinities.
[[nodiscard]] inline std::optional<double> measured_value(const Snapshot& snapshot, float stored, int z) {
  if (snapshot.voxel_type() == VoxelType::rgb8) return stored;
  const double value = snapshot.rescale(z).apply(stored);
  if (!(std::abs(value) < 1e29) || is_padding(snapshot, stored, z)) return std::nullopt;
  return value;
}

[[nodiscard]] inline std::optional<double> measured_value(const Snapshot& snapshot, Index voxel) {
  return measured_value(snapshot, stored_number(snapshot, voxel), voxel.z);
}

}  // namespace lamina::detail
