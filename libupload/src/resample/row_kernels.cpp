// The vector loops of resampling. Highway compiles this file once for each instruction set.
#include "resample/row_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "lamina/detail/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "resample/row_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::resampling::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using OneFloat = hn::CappedTag<float, 1>;
using Integers = hn::RebindToSigned<Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));

template <bool IsLabels, class Tag, class Vector>
HWY_INLINE Vector add_tap(Tag tag, Vector sum, Vector pivot, Vector value, Vector weight) {
  if constexpr (IsLabels) {
    return hn::IfThenElse(hn::Eq(value, pivot), sum, hn::Set(tag, NAN));
  } else {
    return hn::MulAdd(weight, hn::Sub(value, pivot), sum);
  }
}

template <class Sample, class Tag>
HWY_INLINE hn::Vec<Tag> load_rescaled(Tag tag, const RowTap& tap, int x) {
  // A slice may lie at any address, and Highway's loads need their lanes aligned.
  Sample samples[sizeof(hn::Vec<Tag>) / sizeof(float)];
  std::memcpy(samples, tap.samples + x * sizeof(Sample), hn::Lanes(tag) * sizeof(Sample));
  const auto stored = hn::LoadU(hn::Rebind<Sample, Tag>(), samples);
  const auto slope = hn::Set(tag, tap.slope);
  const auto intercept = hn::Set(tag, tap.intercept);
  if constexpr (std::is_same_v<Sample, float>) {
    return hn::MulAdd(stored, slope, intercept);
  } else {
    return hn::MulAdd(hn::ConvertTo(tag, hn::PromoteTo(hn::RebindToSigned<Tag>(), stored)), slope, intercept);
  }
}

// A last, partial vector overlaps the one before it, so `count` must fill one vector.
template <class Sample, bool IsLabels, class Tag>
void blend_rows_with(Tag tag, std::span<const RowTap> taps, int count, float* HWY_RESTRICT result) {
  const auto step = static_cast<int>(hn::Lanes(tag));
  for (int next = 0; next < count; next += step) {
    const int x = std::min(next, count - step);
    const auto pivot = load_rescaled<Sample>(tag, taps.front(), x);
    auto sum = hn::Zero(tag);
    for (const RowTap& tap : taps.subspan(1))
      sum = add_tap<IsLabels>(tag, sum, pivot, load_rescaled<Sample>(tag, tap, x), hn::Set(tag, tap.weight));
    hn::StoreU(hn::Add(pivot, sum), tag, result + x);
  }
}

template <class Sample>
void blend_rows_of(bool is_labels, std::span<const RowTap> taps, int count, float* result) {
  if (count >= lanes) {
    (is_labels ? blend_rows_with<Sample, true, Floats> : blend_rows_with<Sample, false, Floats>)({}, taps, count,
                                                                                                 result);
  } else {
    (is_labels ? blend_rows_with<Sample, true, OneFloat> : blend_rows_with<Sample, false, OneFloat>)({}, taps, count,
                                                                                                     result);
  }
}

void blend_rows(VoxelType type, bool is_labels, std::span<const RowTap> taps, int count, float* result) {
  switch (type) {
    case VoxelType::int8: return blend_rows_of<std::int8_t>(is_labels, taps, count, result);
    case VoxelType::uint16: return blend_rows_of<std::uint16_t>(is_labels, taps, count, result);
    case VoxelType::int16: return blend_rows_of<std::int16_t>(is_labels, taps, count, result);
    case VoxelType::float32: return blend_rows_of<float>(is_labels, taps, count, result);
    case VoxelType::uint8:
    case VoxelType::rgb8: return blend_rows_of<std::uint8_t>(is_labels, taps, count, result);
  }
}

// Picks `window[offsets[lane]]` for each lane. Shuffling a few whole vectors is several times as fast as a gather,
// which serves wider windows as `Vectors` = 0.
template <int Vectors>
HWY_INLINE hn::Vec<Floats> pick(const float* window, const std::int32_t* offsets) {
  const Floats floats;
  const Integers integers;
  const auto wanted = hn::LoadU(integers, offsets);
  if constexpr (Vectors == 0) {
    return hn::GatherIndex(floats, window, wanted);
  } else {
    const auto shuffle = hn::IndicesFromVec(floats, hn::And(wanted, hn::Set(integers, lanes - 1)));
    auto picked = hn::TableLookupLanes(hn::LoadU(floats, window), shuffle);
    for (int i = 1; i < Vectors; ++i) {
      const auto is_here = hn::RebindMask(floats, hn::Gt(wanted, hn::Set(integers, i * lanes - 1)));
      picked = hn::IfThenElse(is_here, hn::TableLookupLanes(hn::LoadU(floats, window + i * lanes), shuffle), picked);
    }
    return picked;
  }
}

template <int Vectors, bool IsLabels>
void blend_columns_with(const ColumnTable& table, const float* HWY_RESTRICT row, float* HWY_RESTRICT result) {
  const Floats floats;
  const int taps = table.taps;
  const std::int32_t* offsets = table.offsets.data();
  const float* weights = table.weights.data();
  for (const std::int32_t start : table.block_starts) {
    const auto pivot = pick<Vectors>(row + start, offsets);
    auto sum = hn::Zero(floats);
    for (int tap = 1; tap < taps; ++tap) {
      sum = add_tap<IsLabels>(floats, sum, pivot, pick<Vectors>(row + start, offsets + tap * lanes),
                              hn::LoadU(floats, weights + tap * lanes));
    }
    hn::StoreU(hn::Add(pivot, sum), floats, result);
    offsets += taps * lanes;
    weights += taps * lanes;
    result += lanes;
  }
}

template <bool IsLabels>
void blend_columns_as(const ColumnTable& table, const float* row, float* result) {
  if (table.window_vectors == 1) return blend_columns_with<1, IsLabels>(table, row, result);
  if (table.window_vectors == 2) return blend_columns_with<2, IsLabels>(table, row, result);
  if (table.window_vectors <= RowKernels::padding_vectors)
    return blend_columns_with<RowKernels::padding_vectors, IsLabels>(table, row, result);
  blend_columns_with<0, IsLabels>(table, row, result);
}

void blend_columns(const ColumnTable& table, bool is_labels, const float* row, float* result) {
  (is_labels ? blend_columns_as<true> : blend_columns_as<false>)(table, row, result);
}

template <class Sample, class Tag>
HWY_INLINE void store_rounded(Tag tag, const float* samples, Sample* result) {
  using Limits = std::numeric_limits<Sample>;
  const hn::Rebind<Sample, Tag> narrow;
  const auto values = hn::LoadU(tag, samples);
  const auto numbers = hn::IfThenElseZero(hn::Eq(values, values), values);
  const auto clamped = hn::Min(hn::Max(numbers, hn::Set(tag, Limits::lowest())), hn::Set(tag, Limits::max()));
  hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(clamped)), narrow, result);
}

template <class Sample>
void store_integers(const float* samples, int count, std::byte* bytes) {
  auto* result = reinterpret_cast<Sample*>(bytes);
  int x = 0;
  for (; x + lanes <= count; x += lanes) store_rounded(Floats(), samples + x, result + x);
  for (; x < count; ++x) store_rounded(OneFloat(), samples + x, result + x);
}

void store(VoxelType type, const float* samples, int count, std::byte* result) {
  switch (type) {
    case VoxelType::int8: return store_integers<std::int8_t>(samples, count, result);
    case VoxelType::uint16: return store_integers<std::uint16_t>(samples, count, result);
    case VoxelType::int16: return store_integers<std::int16_t>(samples, count, result);
    case VoxelType::uint8:
    case VoxelType::rgb8: return store_integers<std::uint8_t>(samples, count, result);
    case VoxelType::float32: std::memcpy(result, samples, count * sizeof(float));
  }
}

}  // namespace

RowKernels row_kernels() { return {lanes, blend_rows, blend_columns, store}; }

}  // namespace lamina::detail::resampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail::resampling {

HWY_EXPORT(row_kernels);

RowKernels best_row_kernels() { return HWY_DYNAMIC_DISPATCH(row_kernels)(); }

}  // namespace lamina::detail::resampling
#endif
