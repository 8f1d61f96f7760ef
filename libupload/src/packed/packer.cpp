// The SIMD bit packer. Highway compiles this file once for each instruction set. Every operation works within 16-byte
// blocks, one for each cell, so all sets write the same bytes.
#include "packed/packer.hpp"

#include "packed/prefetch.hpp"
#include "packed/record.hpp"

#include "lamina/detail/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packed/packer.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::packed::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

constexpr int vector_bytes = 0;

template <class Lane, int Channels, int Channel>
void subtract_bases(const std::byte* first, std::ptrdiff_t stride, Residuals<Lane>& group) {
  for (int left = 0; left < group_cells * group.cell_lanes; left += group.cell_lanes) {
    Lane least = std::numeric_limits<Lane>::max();
    Lane greatest = std::numeric_limits<Lane>::min();
    for (int i = 0; i < cell_rows * group.cell_lanes; ++i) {
      const int x = left + i / cell_rows;
      Lane& lane = group.rows[i % cell_rows][x];
      std::memcpy(&lane, first + i % cell_rows * stride + (x * Channels + Channel) * sizeof lane, sizeof lane);
      least = std::min(least, lane);
      greatest = std::max(greatest, lane);
    }
    for (int i = 0; i < cell_rows * group.cell_lanes; ++i) group.rows[i % cell_rows][left + i / cell_rows] -= least;
    group.ends[left] = least;
    group.ends[left + 1] = ~greatest;
  }
}

template <class Lane>
void write_planes(const Residuals<Lane>& group, RecordWriter& record) {
  const auto places = record.add(group);
  for (int cell = 0; cell < group_cells; ++cell) {
    for (int i = 0; i < places[cell + 1] - places[cell]; ++i) {
      const int x = cell * group.cell_lanes + i % group.cell_lanes;
      int bits = 0;
      for (int y = 0; y < cell_rows; ++y) bits |= (group.rows[y][x] >> (i / group.cell_lanes) & 1) << y;
      places[cell][i] = static_cast<std::byte>(bits);
    }
  }
}

#else

#include "packed/bit_planes-inl.hpp"

template <class Lane, int Channels, int Channel>
HWY_INLINE auto load_channel(const std::byte* voxels) {
  const hn::Repartition<Lane, Bytes> d;
  const auto* lanes = reinterpret_cast<const Lane*>(voxels);
  hn::Vec<decltype(d)> channels[3];
  if constexpr (Channels == 1) channels[0] = hn::LoadU(d, lanes);
  if constexpr (Channels == 2) hn::LoadInterleaved2(d, lanes, channels[0], channels[1]);
  if constexpr (Channels == 3) hn::LoadInterleaved3(d, lanes, channels[0], channels[1], channels[2]);
  return channels[Channel];
}

// Leaves in each block's first two lanes the least of its even lanes and of its odd lanes.
template <int Shift, class V>
HWY_INLINE V fold_pairs(V pairs) {
  const hn::DFromV<V> d;
  const V folded = hn::Min(pairs, hn::ShiftRightBytes<Shift>(d, pairs));
  if constexpr (Shift == 2 * sizeof(hn::TFromV<V>)) {
    return folded;
  } else {
    return fold_pairs<Shift / 2>(folded);
  }
}

// Vector p has plane p in its even bytes and p + 8 in its odd ones. Leaves planes 2p and 2p + 1 in it.
HWY_INLINE void sort_planes(Vector (&planes)[cell_rows]) {
  alignas(16) static constexpr std::uint8_t order[] = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
  const hn::Repartition<std::uint64_t, Bytes> d;
  hn::Vec<decltype(d)> apart[cell_rows];
  HWY_UNROLL(8)
  for (int p = 0; p < cell_rows; ++p) {
    apart[p] = hn::BitCast(d, hn::TableLookupBytes(planes[p], hn::LoadDup128(Bytes(), order)));
  }
  HWY_UNROLL(4)
  for (int p = 0; p < cell_rows; p += 2) {
    planes[p / 2] = hn::BitCast(Words(), hn::InterleaveLower(d, apart[p], apart[p + 1]));
    planes[p / 2 + 4] = hn::BitCast(Words(), hn::InterleaveUpper(d, apart[p], apart[p + 1]));
  }
}

template <class Lane, int Channels, int Channel>
HWY_INLINE void subtract_bases(const std::byte* first, std::ptrdiff_t stride, Residuals<Lane>& group) {
  const hn::Repartition<Lane, Bytes> d;
  for (std::size_t x = 0; x < std::size(group.ends); x += hn::Lanes(d), first += vector_bytes * Channels) {
    hn::Vec<decltype(d)> rows[cell_rows];
    auto least = rows[0] = load_channel<Lane, Channels, Channel>(first);
    auto greatest = least;
    HWY_UNROLL(7)
    for (int y = 1; y < cell_rows; ++y) {
      rows[y] = load_channel<Lane, Channels, Channel>(first + y * stride);
      least = hn::Min(least, rows[y]);
      greatest = hn::Max(greatest, rows[y]);
    }
    // The complement reverses the order, so one chain of minima finds both ends.
    const auto complement = hn::Not(greatest);
    const auto ends =
        fold_pairs<8>(hn::Min(hn::InterleaveLower(d, least, complement), hn::InterleaveUpper(d, least, complement)));
    hn::Store(ends, d, group.ends + x);
    const auto first_lane = hn::Set(Words(), sizeof(Lane) == 2 ? 0x0100 : 0);
    const auto base = hn::BitCast(d, hn::TableLookupBytes(ends, first_lane));
    HWY_UNROLL(8)
    for (int y = 0; y < cell_rows; ++y) hn::Store(rows[y] - base, d, group.rows[y] + x);
  }
}

template <class Lane>
HWY_INLINE void write_planes(const Residuals<Lane>& group, RecordWriter& record) {
  const hn::Repartition<Lane, Bytes> d;
  constexpr int cells = vector_bytes / cell_row_bytes;
  const auto places = record.add(group);
  HWY_UNROLL(4)
  for (int first = 0; first < group_cells; first += cells) {
    Vector planes[cell_rows];
    HWY_UNROLL(8)
    for (int y = 0; y < cell_rows; ++y)
      planes[y] = hn::BitCast(Words(), hn::Load(d, group.rows[y] + first * group.cell_lanes));
    transpose_bits(planes);
    if constexpr (sizeof(Lane) == 2) sort_planes(planes);
    gather_blocks(planes);
    HWY_UNROLL(4)
    for (int cell = 0; cell < cells; ++cell) {
      auto* out = reinterpret_cast<std::uint16_t*>(places[first + cell]);
      HWY_UNROLL(8)
      for (int i = cell; i < cell_rows; i += cells, out += hn::Lanes(Words())) hn::StoreU(planes[i], Words(), out);
    }
  }
}

#endif

template <class Lane, int Channels, int Channel = 0>
HWY_INLINE void read_group(const std::byte* first, std::ptrdiff_t stride, Prefetcher& prefetcher,
                           Residuals<Lane>* channels) {
  prefetcher.step();
  subtract_bases<Lane, Channels, Channel>(first, stride, channels[Channel]);
  if constexpr (Channel + 1 < Channels) read_group<Lane, Channels, Channel + 1>(first, stride, prefetcher, channels);
}

// Reads a few groups before it writes any. A group's output address depends on the voxels before it. With speculative
// store bypass disabled, as in most virtual machines, a single pass would therefore serialise the groups.
template <class Lane, int Channels>
std::size_t pack_as(const Strip& strip, const Strip& next, std::byte* out) {
  constexpr CellLayout layout{sizeof(Lane), Channels};
  constexpr int size = sizeof(Lane) * Channels;
  const auto [origin, stride, rect, z] = strip;
  Prefetcher prefetcher(next, size);
  RecordWriter record(out, layout.cells(rect.x, rect.width, rect.height));
  PaddedGroup<size, layout.group_width()> padded;
  std::array<Residuals<Lane>, 8> batch;
  for (int y = 0, x = -layout.lead(rect.x); y < rect.height;) {
    std::size_t count = 0;
    for (; count + Channels <= batch.size() && y < rect.height; count += Channels) {
      const bool whole = x >= 0 && x + layout.group_width() <= rect.width && y + cell_rows <= rect.height;
      const std::byte* first = HWY_LIKELY(whole) ? origin + y * stride + x * size : padded.load(strip, x, y);
      read_group<Lane, Channels>(first, whole ? stride : padded.stride, prefetcher, &batch[count]);
      if ((x += layout.group_width()) < rect.width) continue;
      x = -layout.lead(rect.x);
      y += cell_rows;
    }
    for (std::size_t i = 0; i < count; ++i) {
      prefetcher.step();
      record.prefetch();
      write_planes(batch[i], record);
    }
  }
  prefetcher.finish();
  return record.end() - out;
}

std::size_t pack_strip(VoxelType type, const Strip& strip, const Strip& next, std::byte* out) {
  switch (type) {
    case VoxelType::uint8: return pack_as<std::uint8_t, 1>(strip, next, out);
    case VoxelType::int8: return pack_as<std::int8_t, 1>(strip, next, out);
    case VoxelType::uint16: return pack_as<std::uint16_t, 1>(strip, next, out);
    case VoxelType::int16: return pack_as<std::int16_t, 1>(strip, next, out);
    case VoxelType::float32: return pack_as<std::uint16_t, 2>(strip, next, out);
    case VoxelType::rgb8: break;
  }
  return pack_as<std::uint8_t, 3>(strip, next, out);
}

PackerInfo describe() { return {HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET), vector_bytes}; }

}  // namespace lamina::detail::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail::packed {

HWY_EXPORT(pack_strip);
HWY_EXPORT(describe);

std::size_t pack(VoxelType type, const Strip& strip, const Strip& next, std::byte* out) {
  return HWY_DYNAMIC_DISPATCH(pack_strip)(type, strip, next, out);
}

PackerInfo current_packer() { return HWY_DYNAMIC_DISPATCH(describe)(); }

}  // namespace lamina::detail::packed
#endif
