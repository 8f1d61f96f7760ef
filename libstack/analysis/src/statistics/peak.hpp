#pragma once

#include <optional>
#include <stop_token>

#include "lamina/detail/label_runs.hpp"

namespace lamina::detail {

/// The greatest mean within a sphere of 1 ml that is centred on one of the voxels, as PERCIST defines SUVpeak (Wahl et
/// al., 2009). The sphere may reach past the runs. Each voxel counts with its share of the sphere. Throws `Cancelled`.
[[nodiscard]] std::optional<double> peak_value(const Snapshot& scan, const Runs& runs, const std::stop_token& stop);

}  // namespace lamina::detail
