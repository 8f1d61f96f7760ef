#pragma once

#include "lamina/detail/label_runs.hpp"
#include "lamina/statistics.hpp"

namespace lamina::detail {

/// A label's voxels and their grid.
struct PlacedRuns {
  const Runs& runs;
  const Placement& placement;
};

/// Compares two labels that each have a voxel. `resampled` is the reference on the label's grid.
[[nodiscard]] Agreement agreement_of(const PlacedRuns& label, const PlacedRuns& reference, const Runs& resampled);

}  // namespace lamina::detail
