// All that alignment asks of ITK.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "alignment/level_image.hpp"
#include "alignment/pose.hpp"

namespace lamina::detail::alignment {

struct MetricValue {
  /// The mutual information, in nats.
  double information = 0;
  /// How many of the samples lie in both images. With none, all else is 0.
  std::size_t samples = 0;
  /// The direction in which the information grows, for the pose's versor and then its translation.
  std::array<double, 6> gradient{};
};

/// The pose takes the samples into the interpolated image. Runs on the calling thread, and serves one at a time.
using Metric = std::function<MetricValue(const Pose& pose, bool with_gradient)>;

/// Mattes et al., "PET-CT image registration in the chest using free-form deformations", 2003. The images must outlive
/// the metric. The samples must lie in `sampled`, and their nearest voxels must not all have one value.
[[nodiscard]] Metric mattes_metric(const LevelImage& sampled, const LevelImage& interpolated,
                                   std::span<const Vec3> samples_mm, int bins);

/// Throws `Unsupported` in a build without ITK.
void check_has_metric();

}  // namespace lamina::detail::alignment
