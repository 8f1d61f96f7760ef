#pragma once

#include <deque>

#include "cpu/host_voxels.hpp"
#include "plan/cast_plan.hpp"

namespace lamina::detail {

/// A plan's volumes, set up to read the caller's slices in place. It points into the plan.
class HostVolumes {
 public:
  explicit HostVolumes(const CastPlan& plan);
  HostVolumes(const HostVolumes&) = delete;
  HostVolumes& operator=(const HostVolumes&) = delete;

  /// Call it after changing `volumes`, as `cast` has its own copy of the first.
  void publish();

  std::vector<ray::Volume> volumes;
  std::optional<ray::Illumination> illumination;
  ray::Cast cast;

 private:
  std::deque<std::vector<const std::byte*>> slice_starts_;
};

}  // namespace lamina::detail
