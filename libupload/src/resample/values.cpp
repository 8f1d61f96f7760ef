#include "resample/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail::resampling {
namespace {

bool can_store(VoxelType type, double number) {
  return visit_voxel_type(type, [&]<class Voxel>(Voxel /*zero*/) {
    using Limits = std::numeric_limits<std::conditional_t<std::is_same_v<Voxel, Rgb8>, std::uint8_t, Voxel>>;
    const bool is_in_range = number >= Limits::lowest() && number <= Limits::max();
    return Limits::is_integer ? is_in_range && number == std::round(number) : is_in_range || !std::isfinite(number);
  });
}

std::optional<Rescale> shared_rescale(const Snapshot& source) {
  for (int z = 1; z < source.extent().depth; ++z) {
    if (source.rescale(z) != source.rescale(0)) return std::nullopt;
  }
  return source.rescale(0);
}

void check_suits_source(const Snapshot& source, const ResampleOptions& options) {
  const bool is_color = source.voxel_type() == VoxelType::rgb8;
  if (is_color && options.interpolation == Interpolation::labels)
    throw InvalidArgument("a stack in colour has no labels; use the interpolation nearest");
  if (options.voxel_type && (options.voxel_type == VoxelType::rgb8) != is_color) {
    throw InvalidArgument(text("resampling cannot turn ", to_string(source.voxel_type()), " voxels into ",
                               to_string(*options.voxel_type), "; leave the type open"));
  }
  for (int z = 0; z < source.extent().depth; ++z) {
    const auto [slope, intercept] = source.rescale(z);
    if (is_color || (can_store(VoxelType::float32, slope) && can_store(VoxelType::float32, intercept))) continue;
    throw Unsupported(text("a rescale with slope ", slope, " and intercept ", intercept, " is too large for float32"));
  }
}

// Of the finite numbers in a slice.
template <class Voxel>
StoredRange stored_range(const Slice& slice, Extent extent) {
  Voxel least = std::numeric_limits<Voxel>::max();
  Voxel greatest = std::numeric_limits<Voxel>::lowest();
  for (int y = 0; y < extent.height; ++y) {
    const std::byte* row = slice.row(y);
    for (int x = 0; x < extent.width; ++x) {
      Voxel voxel{};
      std::memcpy(&voxel, row + x * sizeof voxel, sizeof voxel);
      if (std::is_floating_point_v<Voxel> && !std::isfinite(voxel)) continue;
      least = std::min(least, voxel);
      greatest = std::max(greatest, voxel);
    }
  }
  return {static_cast<float>(least), static_cast<float>(greatest)};
}

}  // namespace

ValuePlan plan_values(const Snapshot& source, const ResampleOptions& options) {
  check_suits_source(source, options);
  const VoxelType own_type = source.voxel_type();
  const bool is_color = own_type == VoxelType::rgb8;
  const bool is_label_map = !is_color && !source.metadata().labels.empty();
  ValuePlan plan{.interpolation = options.interpolation,
                 .type = options.voxel_type.value_or(VoxelType::float32),
                 .outside_value = options.outside_value,
                 .metadata = source.metadata()};
  if (plan.interpolation == Interpolation::automatic)
    plan.interpolation = is_label_map ? Interpolation::labels : Interpolation::linear;
  if (!plan.outside_value && (is_color || is_label_map || plan.interpolation == Interpolation::labels))
    plan.outside_value = 0;

  const bool mixes_values = plan.interpolation == Interpolation::linear || plan.interpolation == Interpolation::cubic;
  const std::optional<Rescale> shared = shared_rescale(source);
  if (is_color) {
    plan.type = own_type;
    plan.keeps_stored = true;
  } else if (!mixes_values && !options.voxel_type && own_type != VoxelType::float32 && shared && shared->slope != 0 &&
             (!plan.outside_value || can_store(own_type, (*plan.outside_value - shared->intercept) / shared->slope))) {
    plan.type = own_type;
    plan.keeps_stored = true;
    plan.rescale = *shared;
  }
  if (plan.outside_value && !can_store(plan.type, plan.stored(*plan.outside_value))) {
    throw InvalidArgument(text(to_string(plan.type), " voxels cannot hold the outside value ", *plan.outside_value,
                               "; choose another value"));
  }

  if (mixes_values) plan.metadata.labels.clear();
  if (std::optional<double>& padding = plan.metadata.padding_value; padding && !plan.keeps_stored) {
    const double value = shared ? shared->apply(*padding) : NAN;
    const bool is_kept = shared && can_store(plan.type, value);
    padding = is_kept ? std::optional<double>(static_cast<float>(value)) : std::nullopt;
  }
  return plan;
}

double least_value(const Snapshot& source, std::span<const StoredRange> ranges) {
  double least = INFINITY;
  for (int z = 0; z < std::ssize(ranges); ++z) {
    const Rescale rescale = source.rescale(z);
    if (ranges[z].least <= ranges[z].greatest)
      least = std::min({least, rescale.apply(ranges[z].least), rescale.apply(ranges[z].greatest)});
  }
  return std::abs(least) <= std::numeric_limits<float>::max() ? least : 0;
}

double least_value(const Snapshot& source, int threads, const std::stop_token& stop) {
  const std::span<const Slice> slices = source.slices();
  std::vector<StoredRange> ranges(slices.size());
  const auto measure = [&](std::size_t z) {
    check_not_stopped(stop);
    visit_voxel_type(source.voxel_type(), [&]<class Voxel>(Voxel /*zero*/) {
      if constexpr (std::is_arithmetic_v<Voxel>) ranges[z] = stored_range<Voxel>(slices[z], source.extent());
    });
  };
  parallel_for(ranges.size(), measure, threads);
  return least_value(source, ranges);
}

}  // namespace lamina::detail::resampling
