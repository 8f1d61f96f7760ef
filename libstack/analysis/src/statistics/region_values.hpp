#pragma once

#include "lamina/detail/label_runs.hpp"
#include "lamina/statistics.hpp"

namespace lamina::detail {

/// The doses of a histogram: 0, `step`, and so on.
struct DoseAxis {
  double step = 0;
  int count = 0;
};

/// Round doses that reach past the greatest in the stack.
[[nodiscard]] DoseAxis dose_axis_of(const Snapshot& dose);

/// All of `ValueStatistics` but the peak, for voxels of a stack of numbers. Unset if none has a finite value. It reads
/// the voxels a few times, and keeps few of them.
[[nodiscard]] std::optional<ValueStatistics> region_values(const Snapshot& scan, const Runs& runs,
                                                           const std::optional<DoseAxis>& dose_axis);

}  // namespace lamina::detail
