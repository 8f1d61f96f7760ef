#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "lamina/detail/label_runs.hpp"

namespace lamina::detail {

/// A sphere's voxels by their slice and row relative to its centre, then by their column, each with its weight.
using SphereWeights = std::map<std::pair<int, int>, std::map<int, float>>;

/// Finds SUVpeak in the labels of one scan, as PERCIST defines it (Wahl et al., 2009). Safe to use from any thread.
class PeakFinder {
 public:
  /// `scan` must outlive the finder.
  explicit PeakFinder(const Snapshot& scan);

  /// The greatest mean within a sphere of 1 ml that is centred on one of the voxels. The sphere may reach past the
  /// runs. Each voxel counts with its share of the sphere. Throws `Cancelled`.
  [[nodiscard]] std::optional<double> find(const Runs& runs, const std::stop_token& stop);

 private:
  struct CachedSphere {
    std::once_flag made;
    SphereWeights weights;
  };

  [[nodiscard]] const SphereWeights& sphere_at(int z);

  const Snapshot& scan_;
  /// One for each slice, or one for all slices of a regular scan. Each takes milliseconds to make, so labels share it.
  std::vector<CachedSphere> spheres_;
};

}  // namespace lamina::detail
