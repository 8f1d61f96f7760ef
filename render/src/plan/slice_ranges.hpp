#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "lamina/snapshot.hpp"
#include "ray/maths.hpp"

namespace lamina::detail {

/// Caches each slice's least and greatest value, so that empty slabs are not uploaded. Safe to use from any thread.
class SliceRanges {
 public:
  /// Whether samples among these slices can take a value in `visible`. Stops reading once the answer is known.
  [[nodiscard]] bool may_show(const Snapshot& snapshot, SliceRange slices, const std::vector<ray::Range>& visible,
                              int threads);

 private:
  std::mutex mutex_;
  Version version_ = 0;
  std::vector<std::optional<ray::Range>> ranges_;
};

}  // namespace lamina::detail
