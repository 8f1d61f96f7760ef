#pragma once

#include "lamina/snapshot.hpp"
#include "lamina/team.hpp"

namespace lamina::detail {

/// How a stack's rescaled values are spread, leaving out padding, NaN and infinities. The numbers ascend.
struct ValueSummary {
  double low = 0;         // all but a few outliers are above this
  double background = 0;  // the mean below the threshold
  double threshold = 0;   // parts the subject from its background
  double foreground = 0;  // the mean above it
  double high = 0;        // all but a few outliers are below this
  double peak = 0;        // what a projection, which favours outliers, reaches
  /// No subject stands out from the noise.
  bool is_noise = false;

  [[nodiscard]] bool is_constant() const { return high <= low; }
};

/// From a fixed sample of the voxels, so it takes a few milliseconds for any stack that is not nearly constant.
[[nodiscard]] ValueSummary summarize_values(const Snapshot& snapshot, int threads, Team* team = nullptr);

}  // namespace lamina::detail
