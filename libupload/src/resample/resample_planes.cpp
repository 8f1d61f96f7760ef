// Each plane is an oblique resampling with one slice.
#include "lamina/detail/resample_planes.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/huge_pages.hpp"
#include "lamina/detail/workers.hpp"
#include "resample/host_loops.hpp"
#include "resample/uneven_slices.hpp"

namespace lamina::detail {
namespace {

// A plan for resampling one slice, which is moved from one plane to the next. For one thread.
class MovablePlan {
 public:
  MovablePlan(const Snapshot& source, Size size, const resampling::ValuePlan& values)
      : grid_(source.placement()),
        plan_(source, source.slices(), Placement({}, {size.width, size.height, 1}), values, false) {}

  const resampling::Plan& moved_to(const SamplePlane& plane) {
    plan_.column_step = grid_.to_grid_direction(plane.column_step_mm);
    plan_.row_step = grid_.to_grid_direction(plane.row_step_mm);
    plan_.slice_origins.front() = grid_.to_grid(plane.first_voxel_mm);
    return plan_;
  }

 private:
  const Placement& grid_;
  resampling::Plan plan_;
};

// Chooses the stored number for outside the source, and marks it as padding in `values`.
float choose_outside(const Snapshot& source, std::span<const SamplePlane> planes, const PlaneOptions& options,
                     resampling::ValuePlan& values) {
  if (values.outside_value) return static_cast<float>(values.stored(*values.outside_value));
  std::optional<double>& padding = values.metadata.padding_value;
  if (padding) return static_cast<float>(*padding);
  // Finding the least value reads the whole source.
  MovablePlan plan(source, options.size, values);
  if (std::ranges::none_of(planes, [&](const SamplePlane& plane) { return plan.moved_to(plane).may_leave_source(); }))
    return 0;
  const double least = resampling::least_value(source, options.threads, options.stop);
  if (options.nearest) {
    const auto stored = static_cast<float>(values.keeps_stored ? std::round(values.stored(least)) : least);
    if (least < 0) padding = stored;
    return stored;
  }
  // Below the least value, so that statistics keep the voxels that truly have it, such as a PET's zeros.
  const auto below = static_cast<float>(
      std::max<double>(least - std::max(1e-6 * std::abs(least), 1e-30), std::numeric_limits<float>::lowest()));
  padding = below;
  return below;
}

void sample_plane(const resampling::Plan& plan, float outside, std::byte* voxels, const std::stop_token& stop) {
  check_not_stopped(stop);
  if (resampling::suits_uneven_loop(plan)) {
    resampling::sample_uneven_slice(plan, outside, reinterpret_cast<float*>(voxels));
  } else {
    static_cast<void>(resampling::run_on_host(plan, outside, voxels, 1, stop));
  }
}

}  // namespace

Stack resample_planes(const Snapshot& source, std::span<const SamplePlane> planes, const PlaneOptions& options) {
  resampling::ValuePlan values = resampling::plan_values(
      source, {.interpolation = options.nearest ? Interpolation::nearest : Interpolation::linear});
  const float outside = choose_outside(source, planes, options, values);
  values.metadata.has_orientation = false;
  values.metadata.frame_of_reference.clear();

  const Extent extent{options.size.width, options.size.height, static_cast<int>(planes.size())};
  Stack result = Stack::allocate(values.type, extent, options.geometry, values.metadata, {.contiguous = true});
  Edit edit = result.edit();
  edit.set_rescale(values.rescale);
  const std::span<std::byte> first_slice = edit.bytes(0);
  ask_for_huge_pages(first_slice.data(), first_slice.size() * extent.depth);
  // Neighbouring planes read nearly the same voxels, so a thread takes several in a row.
  constexpr int batch = 16;
  std::atomic<int> next = 0;
  run_on_workers(thread_count(options.threads), [&](int /*worker*/) {
    MovablePlan plan(source, options.size, values);
    for (int first = next.fetch_add(batch); first < extent.depth; first = next.fetch_add(batch)) {
      for (int z = first; z < std::min(first + batch, extent.depth); ++z)
        sample_plane(plan.moved_to(planes[z]), outside, first_slice.data() + z * first_slice.size(), options.stop);
    }
  });
  return result;
}

}  // namespace lamina::detail
