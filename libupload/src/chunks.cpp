#include "chunks.hpp"

#include <algorithm>
#include <cstring>

namespace lamina::detail {
namespace {

constexpr std::size_t line_bytes = 128;
// An order, and the most that aligning the table and the voxels to lines can add.
constexpr std::size_t piece_overhead = sizeof(CopyOrder) + 2 * line_bytes;
// Blocks visit every part of the largest piece of a table in each of its pieces, so pieces are kept alike.
constexpr std::size_t largest_gathered_piece = 512 << 10;
// The bus idles until the first slot is full, and the cores once the last is claimed, so both ends are small.
constexpr std::size_t smallest_chunk = 128 << 10;

// A staged row starts as far into a 16-byte vector as it does in the array, so that the kernel's loads are aligned.
struct StagedRow {
  StagedRow(const Rect& rect, VoxelType type)
      : bytes(rect.width * voxel_bytes(type)),
        lead(type == VoxelType::rgb8 ? rect.x * 3 % 4 : rect.x * voxel_bytes(type) % 16),
        stride(round_up<std::size_t>(lead + bytes, 16)) {}

  std::size_t bytes;
  std::size_t lead;
  std::size_t stride;
};

CopyOrder order_in_place(const Piece& piece) {
  const Source& source = *piece.source;
  const Rect& rect = source.region.rect;
  return {source.on_device + piece.first_row * source.stride,
          source.stride,
          source.region.z,
          static_cast<std::uint16_t>(rect.x),
          static_cast<std::uint16_t>(rect.y + piece.first_row),
          static_cast<std::uint16_t>(rect.width),
          static_cast<std::uint16_t>(piece.rows)};
}

void copy_rows(const Piece& piece, const StagedRow& row, std::byte* to) {
  const std::ptrdiff_t stride = piece.source->stride;
  const std::byte* from = piece.source->first + piece.first_row * stride;
  if (row.bytes == row.stride && stride == static_cast<std::ptrdiff_t>(row.stride)) {
    std::memcpy(to, from, row.bytes * piece.rows);
    return;
  }
  for (int y = 0; y < piece.rows; ++y) std::memcpy(to + y * row.stride, from + y * stride, row.bytes);
}

}  // namespace

void ChunkList::add(Strategy strategy, std::span<const Source> sources) {
  if (strategy == Strategy::gather) {
    add_gathered(sources);
  } else {
    add_staged(sources);
  }
}

void ChunkList::append(Strategy strategy, bool new_chunk, const Piece& piece) {
  if (new_chunk) chunks_.push_back({strategy, static_cast<std::uint32_t>(pieces_.size()), 0});
  ++chunks_.back().piece_count;
  pieces_.push_back(piece);
}

void ChunkList::add_gathered(std::span<const Source> sources) {
  std::size_t count = 0;
  for (const Source& source : sources) {
    const Rect& rect = source.region.rect;
    const auto band = static_cast<int>(largest_gathered_piece / (rect.width * voxel_bytes(type_)));
    for (int row = 0; row < rect.height; row += band) {
      append(Strategy::gather, count++ % (slot_bytes_ / sizeof(CopyOrder)) == 0,
             {&source, row, std::min(band, rect.height - row)});
    }
  }
}

void ChunkList::add_staged(std::span<const Source> sources) {
  std::size_t left = 0;
  for (const Source& source : sources) left += StagedRow(source.region.rect, type_).stride * source.region.rect.height;
  std::size_t done = 0;
  std::size_t room = 0;
  for (const Source& source : sources) {
    const std::size_t stride = StagedRow(source.region.rect, type_).stride;
    for (int row = 0, rows = 0; row < source.region.rect.height; row += rows) {
      const bool new_chunk = room < piece_overhead + stride;
      if (new_chunk)
        room = std::min(slot_bytes_, piece_overhead + smallest_chunk + std::min(done, left / 2) / threads_);
      rows = static_cast<int>(std::min<std::size_t>((room - piece_overhead) / stride, source.region.rect.height - row));
      append(Strategy::ring, new_chunk, {&source, row, rows});
      room -= piece_overhead + rows * stride;
      done += rows * stride;
      left -= rows * stride;
    }
  }
}

OrderTable ChunkList::fill(std::size_t chunk, std::byte* slot) const {
  const auto& [strategy, first_piece, piece_count] = chunks_[chunk];
  OrderTable table{slot, piece_count, 0};
  std::size_t used = piece_count * sizeof(CopyOrder);
  for (std::uint32_t i = 0; i < piece_count; ++i) {
    const Piece& piece = pieces_[first_piece + i];
    CopyOrder order = order_in_place(piece);
    if (strategy == Strategy::ring) {
      const StagedRow row(piece.source->region.rect, type_);
      used = round_up(used, line_bytes);
      copy_rows(piece, row, slot + used + row.lead);
      order.first = reinterpret_cast<std::uintptr_t>(slot + used + row.lead);
      order.stride = static_cast<std::int64_t>(row.stride);
      used += row.stride * piece.rows;
    }
    std::memcpy(slot + i * sizeof order, &order, sizeof order);
    table.parts = std::max(table.parts, CopyKernel::parts_of(order, static_cast<int>(texel_bytes(type_))));
  }
  return table;
}

}  // namespace lamina::detail
