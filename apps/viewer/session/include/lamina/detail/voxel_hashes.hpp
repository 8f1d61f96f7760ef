#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lamina/label_maps.hpp"

// Hashes of loaded voxels. Sessions store them, so neither they nor the sampling may ever change.
namespace lamina::detail {

/// Of a pyramid, histograms, windows and the checksum are taken from the `overview_of` this size.
inline constexpr std::int64_t max_described_voxels = 1 << 22;

/// Up to 65,536 values by stratified sampling: one random voxel from each run. It leaves out padding and NaN.
[[nodiscard]] std::vector<double> sample_values(const Snapshot& snapshot);

/// A checksum of a scan's `sample_values` and its corners.
[[nodiscard]] std::string voxel_checksum(std::span<const double> values, const Placement& placement);

/// A hash of every stored voxel, with as many digits as one of `FileHasher`.
[[nodiscard]] std::string voxel_hash(const LabelMaps& maps);

}  // namespace lamina::detail
