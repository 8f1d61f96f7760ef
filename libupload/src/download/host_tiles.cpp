// Highway compiles this file once for each instruction set. Unpacking reverses the steps of packed/packer.cpp.
#include "download/host_tiles.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "lamina/detail/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "download/host_tiles.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::packed::HWY_NAMESPACE {

// The four cells of a group in a record.
struct PackedGroup {
  std::uint16_t bases[group_cells];
  std::uint8_t counts[group_cells];
  const std::byte* planes[group_cells];
};

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

void unpack_group(const PackedGroup& group, std::byte* rows, int stride) {
  constexpr int lanes = download::tile_layout.cell_width();
  for (int x = 0; x < group_cells * lanes; ++x) {
    const int cell = x / lanes;
    for (int y = 0; y < cell_rows; ++y) {
      std::uint16_t lane = group.bases[cell];
      for (int plane = 0; plane < group.counts[cell]; ++plane)
        lane += (std::to_integer<unsigned>(group.planes[cell][plane * lanes + x % lanes]) >> y & 1U) << plane;
      std::memcpy(rows + y * stride + x * sizeof lane, &lane, sizeof lane);
    }
  }
}

void stream_lines(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

#else

#include "packed/bit_planes-inl.hpp"

// Fills each cell's lanes with its own quarter of `numbers`. The vector's first cell is `first`.
HWY_INLINE Vector spread(std::uint64_t numbers, int first) {
  const Words d;
  const Vector cell = hn::ShiftRight<3>(hn::Iota(d, 8 * first));
  const Vector bytes = cell * hn::Set(d, 0x0202) + hn::Set(d, 0x0100);
  return hn::TableLookupBytes(hn::BitCast(d, hn::Set(hn::Repartition<std::uint64_t, Bytes>(), numbers)), bytes);
}

// Decodes all 16 planes of each cell, and masks off those that belong to the next cell. So it needs no branch.
HWY_INLINE void decode_cells(const PackedGroup& group, int first, Vector (&rows)[cell_rows]) {
  constexpr int cells = vector_bytes / cell_row_bytes;
  Vector pairs[cell_rows];
  HWY_UNROLL(8)
  for (int i = 0; i < cell_rows; ++i) {
    const std::byte* planes = group.planes[first + i % cells] + i / cells * vector_bytes;
    pairs[i] = hn::BitCast(Words(), hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(planes)));
  }
  gather_blocks(pairs);
  // Vector p now has planes 2p and 2p + 1. A lane needs plane p in its lower byte, and plane p + 8 in its upper one.
  HWY_UNROLL(4)
  for (int p = 0; p < cell_rows / 2; ++p) {
    const auto lower = hn::BitCast(Bytes(), pairs[p]);
    const auto upper = hn::BitCast(Bytes(), pairs[p + cell_rows / 2]);
    rows[2 * p] = hn::BitCast(Words(), hn::InterleaveLower(Bytes(), lower, upper));
    rows[2 * p + 1] = hn::BitCast(Words(), hn::InterleaveUpper(Bytes(), lower, upper));
  }
  transpose_bits(rows);
}

HWY_INLINE void unpack_group(const PackedGroup& group, std::byte* rows, int stride) {
  std::uint64_t bases = 0;
  std::uint64_t masks = 0;
  std::memcpy(&bases, group.bases, sizeof bases);
  for (int cell = 0; cell < group_cells; ++cell) masks |= ((std::uint64_t{1} << group.counts[cell]) - 1) << (16 * cell);
  HWY_UNROLL(4)
  for (int first = 0; first < group_cells; first += vector_bytes / cell_row_bytes) {
    const Vector base = spread(bases, first);
    const auto store = [&](int y, Vector row) HWY_ATTR {
      hn::Store(row, Words(), reinterpret_cast<std::uint16_t*>(rows + y * stride + first * cell_row_bytes));
    };
    if (masks == 0) {
      HWY_UNROLL(8)
      for (int y = 0; y < cell_rows; ++y) store(y, base);
      continue;
    }
    const Vector mask = spread(masks, first);
    Vector differences[cell_rows];
    decode_cells(group, first, differences);
    HWY_UNROLL(8)
    for (int y = 0; y < cell_rows; ++y) store(y, base + (differences[y] & mask));
  }
}

void stream_lines(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += vector_bytes) {
    hn::Stream(hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(from + i)), Bytes(),
               reinterpret_cast<std::uint8_t*>(to + i));
  }
}

#endif

void unpack_tile(const download::Tile& tile, const std::byte* record, std::byte* rows) {
  const int cells = tile.cells();
  const int stride = tile.stride();
  const std::byte* planes = record + header_bytes(cells);
  for (int first = 0, x = 0; first < cells; first += group_cells) {
    PackedGroup group;
    std::memcpy(group.bases, record + 2 * first, sizeof group.bases);
    std::memcpy(group.counts, record + 2 * cells + first, sizeof group.counts);
    for (int cell = 0; cell < group_cells; ++cell) {
      group.planes[cell] = planes;
      planes += group.counts[cell] * download::tile_layout.cell_width();
    }
    unpack_group(group, rows + x, stride);
    if ((x += download::group_row_bytes) < stride) continue;
    x = 0;
    rows += cell_rows * stride;
  }
}

}  // namespace lamina::detail::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail::packed {
namespace {

HWY_EXPORT(unpack_tile);
HWY_EXPORT(stream_lines);

void unpack_with_best(const download::Tile& tile, const std::byte* record, std::byte* rows) {
  HWY_DYNAMIC_DISPATCH(unpack_tile)(tile, record, rows);
}

void stream_with_best(std::byte* to, const std::byte* from, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(stream_lines)(to, from, bytes);
}

}  // namespace
}  // namespace lamina::detail::packed

namespace lamina::detail::download {

void unpack(const Tile& tile, const std::byte* record, std::byte* rows) {
  packed::unpack_with_best(tile, record, rows);
}

void copy_streaming(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t line_bytes = 64;
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  const std::size_t lines = (bytes - head) / line_bytes * line_bytes;
  std::memcpy(to, from, head);
  packed::stream_with_best(to + head, from + head, lines);
  std::memcpy(to + head + lines, from + head + lines, bytes - head - lines);
}

void end_streaming() { hwy::FlushStream(); }

}  // namespace lamina::detail::download
#endif
