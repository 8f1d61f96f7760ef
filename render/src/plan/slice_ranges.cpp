#include "plan/slice_ranges.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "cpu/host_voxels.hpp"
#include "lamina/detail/workers.hpp"
#include "ray/bricks.hpp"

namespace lamina::detail {
namespace {

template <class T>
ray::Range stored_range(const Slice& slice, Extent extent) {
  using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  Number low = std::numeric_limits<Number>::max();
  Number high = std::numeric_limits<Number>::lowest();
  const HostVoxels<T> voxels{&slice};
  for (int y = 0; y < extent.height; ++y) {
    for (int x = 0; x < extent.width; ++x) {
      Number value;
      if constexpr (std::is_arithmetic_v<T>) {
        value = voxels.stored(x, y, 0);
      } else {
        value = voxels.at(x, y, 0);
      }
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  }
  return {static_cast<float>(low), static_cast<float>(high)};
}

}  // namespace

bool SliceRanges::may_show(const Snapshot& snapshot, SliceRange slices, const std::vector<ray::Range>& visible,
                           int threads) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(version_, snapshot.version()) != snapshot.version()) ranges_.assign(snapshot.extent().depth, {});
  const auto measure = [&](int z) {
    if (ranges_[z]) return;
    const Slice& slice = snapshot.slices()[z];
    const Rescale rescale = snapshot.voxel_type() == VoxelType::rgb8 ? Rescale{} : slice.rescale;
    const ray::Range stored = visit_voxel_type(
        snapshot.voxel_type(), [&]<class T>(T /*zero*/) { return stored_range<T>(slice, snapshot.extent()); });
    ranges_[z] = ray::including({}, stored, static_cast<float>(rescale.slope), static_cast<float>(rescale.intercept));
  };
  // The middle slice usually gives the answer.
  measure(slices.first + slices.count / 2);
  ray::Range known;
  const auto include = [&](int z) { known = ray::including(known, ranges_[z].value_or(ray::Range{}), 1, 0); };
  std::vector<int> unknown;
  for (int z = slices.first; z < slices.end(); ++z) {
    include(z);
    if (!ranges_[z]) unknown.push_back(z);
  }
  const std::size_t batch_size = std::size_t{2} * thread_count(threads);
  for (std::span<const int> rest = unknown; !ray::meets_any(known, visible.data(), static_cast<int>(visible.size()));) {
    if (rest.empty()) return false;
    const std::span<const int> batch = rest.first(std::min(batch_size, rest.size()));
    parallel_for(
        batch.size(), [&](std::size_t i) { measure(batch[i]); }, threads);
    std::ranges::for_each(batch, include);
    rest = rest.subspan(batch.size());
  }
  return true;
}

}  // namespace lamina::detail
