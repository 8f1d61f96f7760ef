// The vector loops for rows that cross the source's rows. Highway compiles this file once for each instruction set.
#include "resample/oblique_kernels.hpp"

#include <algorithm>
#include <cstring>

#include "resample/sample.hpp"

#include "lamina/detail/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "resample/oblique_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::resampling::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Doubles = hn::ScalableTag<double>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));
// Each stage runs over this many samples before the next begins, so that many cache misses overlap.
constexpr int block_samples = 64;

// Where a block's samples lie along one axis: at a fraction of the way from a voxel to the next.
struct AxisPlaces {
  std::int32_t voxels[block_samples];
  float fractions[block_samples];
};

// The coordinates are doubles, as floats would be off by 1/30,000 of a voxel at column 512.
void locate(double origin, double step, int count, int voxel_count, bool is_nearest, AxisPlaces& places) {
  const Doubles doubles;
  const hn::Rebind<float, Doubles> floats;
  const hn::Rebind<std::int32_t, Doubles> integers;
  const auto shift = hn::Set(doubles, coordinate_tolerance + (is_nearest ? 0.5 : 0));
  const auto last_centre = hn::Set(doubles, voxel_count - 1);
  const auto last_voxel = hn::Set(doubles, voxel_count - (is_nearest ? 1 : 2));
  const auto lane_numbers = hn::Iota(doubles, 0);
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(doubles))) {
    const auto column = hn::Add(lane_numbers, hn::Set(doubles, i));
    const auto unclamped = hn::MulAdd(column, hn::Set(doubles, step), hn::Set(doubles, origin));
    const auto coordinate = hn::Min(hn::Max(unclamped, hn::Zero(doubles)), last_centre);
    const auto below = hn::Floor(hn::Add(coordinate, shift));
    const auto is_between = hn::Gt(hn::Sub(coordinate, below), hn::Set(doubles, coordinate_tolerance));
    const auto voxel = hn::Min(below, last_voxel);
    const auto fraction = hn::Sub(hn::IfThenElse(is_between, coordinate, below), voxel);
    hn::StoreU(hn::DemoteTo(integers, voxel), integers, places.voxels + i);
    hn::StoreU(hn::DemoteTo(floats, fraction), floats, places.fractions + i);
  }
}

// What a block's samples read from one of their two slices. Each array holds a pair for each sample.
template <class Voxel>
struct SlicePairs {
  Voxel rows[2][2 * block_samples];
  float rescales[2 * block_samples];

  HWY_INLINE void fetch(int sample, const SourceSlice& slice, int x, int y) {
    const std::byte* first = slice.data + y * slice.row_stride_bytes + x * sizeof(Voxel);
    std::memcpy(&rows[0][2 * sample], first, 2 * sizeof(Voxel));
    std::memcpy(&rows[1][2 * sample], first + slice.row_stride_bytes, 2 * sizeof(Voxel));
    rescales[2 * sample] = slice.slope;
    rescales[2 * sample + 1] = slice.intercept;
  }
};

// A value with no weight is left out, as it may be NaN or another label.
HWY_INLINE hn::Vec<Floats> mix(hn::Vec<Floats> low, hn::Vec<Floats> high, const float* fractions, bool is_labels) {
  const Floats floats;
  const auto fraction = hn::LoadU(floats, fractions);
  const auto between = is_labels ? hn::IfThenElse(hn::Eq(low, high), low, hn::Set(floats, NAN))
                                 : hn::MulAdd(fraction, hn::Sub(high, low), low);
  return hn::IfThenElse(hn::Eq(fraction, hn::Zero(floats)), low,
                        hn::IfThenElse(hn::Eq(fraction, hn::Set(floats, 1)), high, between));
}

template <class Stored>
HWY_INLINE hn::Vec<Floats> as_floats(Stored stored) {
  if constexpr (std::is_same_v<Stored, hn::Vec<Floats>>) {
    return stored;
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(hn::RebindToSigned<Floats>(), stored));
  }
}

template <class Voxel>
HWY_INLINE hn::Vec<Floats> mix_in_row(const SlicePairs<Voxel>& pairs, int row, int sample, const AxisPlaces& x,
                                      bool is_labels) {
  const hn::Rebind<Voxel, Floats> voxels;
  auto left = hn::Zero(voxels);
  auto right = left;
  auto slope = hn::Zero(Floats());
  auto intercept = slope;
  hn::LoadInterleaved2(voxels, &pairs.rows[row][2 * sample], left, right);
  hn::LoadInterleaved2(Floats(), &pairs.rescales[2 * sample], slope, intercept);
  return mix(hn::MulAdd(as_floats(left), slope, intercept), hn::MulAdd(as_floats(right), slope, intercept),
             x.fractions + sample, is_labels);
}

template <class Voxel>
HWY_INLINE hn::Vec<Floats> mix_in_slice(const SlicePairs<Voxel>& pairs, int sample, const AxisPlaces& x,
                                        const AxisPlaces& y, bool is_labels) {
  return mix(mix_in_row(pairs, 0, sample, x, is_labels), mix_in_row(pairs, 1, sample, x, is_labels),
             y.fractions + sample, is_labels);
}

// `count` is a multiple of `lanes`. The slices lie anywhere in memory, so no gather instruction can fetch from them.
template <class Voxel>
void sample_block(const Source& source, const AxisPlaces (&places)[3], int count, float* HWY_RESTRICT result) {
  const AxisPlaces& x = places[0];
  const AxisPlaces& y = places[1];
  const AxisPlaces& z = places[2];
  const SourceSlice* slices = source.z.slices;
  if (source.interpolation == Interpolation::nearest) {
    for (int i = 0; i < count; ++i) result[i] = read_voxel<Voxel>(slices[z.voxels[i]], x.voxels[i], y.voxels[i], 0);
    return;
  }
  SlicePairs<Voxel> low;
  SlicePairs<Voxel> high;
  for (int i = 0; i < count; ++i) {
    low.fetch(i, slices[z.voxels[i]], x.voxels[i], y.voxels[i]);
    high.fetch(i, slices[z.voxels[i] + 1], x.voxels[i], y.voxels[i]);
  }
  const bool is_labels = source.interpolation == Interpolation::labels;
  for (int i = 0; i < count; i += lanes) {
    const auto samples =
        mix(mix_in_slice(low, i, x, y, is_labels), mix_in_slice(high, i, x, y, is_labels), z.fractions + i, is_labels);
    hn::StoreU(samples, Floats(), result + i);
  }
}

}  // namespace

void oblique_row(const Plan& plan, const Vec3& origin, int first, int end, float* row) {
  const Source& source = plan.source;
  const Vec3& step = plan.column_step;
  const bool is_nearest = source.interpolation == Interpolation::nearest;
  AxisPlaces places[3];
  for (int x = first; x < end; x += block_samples) {
    const int count = (std::min(block_samples, end - x) + lanes - 1) / lanes * lanes;
    const Vec3 start = origin + step * x;
    locate(start.x, step.x, count, source.x.count, is_nearest, places[0]);
    locate(start.y, step.y, count, source.y.count, is_nearest, places[1]);
    locate(start.z, step.z, count, source.z.count, is_nearest, places[2]);
    switch (plan.source_type) {
      case VoxelType::int8: sample_block<std::int8_t>(source, places, count, row + x); break;
      case VoxelType::uint16: sample_block<std::uint16_t>(source, places, count, row + x); break;
      case VoxelType::int16: sample_block<std::int16_t>(source, places, count, row + x); break;
      case VoxelType::float32: sample_block<float>(source, places, count, row + x); break;
      default: sample_block<std::uint8_t>(source, places, count, row + x);
    }
  }
}

}  // namespace lamina::detail::resampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail::resampling {

HWY_EXPORT(oblique_row);

bool suits_oblique_kernels(const Plan& plan) {
  const Source& source = plan.source;
  return source.z.is_even && std::min({source.x.count, source.y.count, source.z.count}) > 1 &&
         plan.source_type != VoxelType::rgb8 && source.interpolation != Interpolation::cubic &&
         source.footprint == Vec3{};
}

void sample_oblique_row(const Plan& plan, const Vec3& origin, int first, int end, float* row) {
  HWY_DYNAMIC_DISPATCH(oblique_row)(plan, origin, first, end, row);
}

}  // namespace lamina::detail::resampling
#endif
