#pragma once

#include "lamina/detail/label_runs.hpp"
#include "lamina/statistics.hpp"

namespace lamina::detail {

[[nodiscard]] LabelShape shape_of(const Runs& runs, const Placement& placement);

[[nodiscard]] double volume_of(const Runs& runs, const Placement& placement);

/// The volume of the voxels whose centres lie outside `other`, or in its gaps.
[[nodiscard]] double volume_outside(const Runs& runs, const Placement& placement, const Placement& other);

}  // namespace lamina::detail
