#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>

#include "lamina/stack.hpp"

namespace lamina {

/// The most columns or rows that a level can have.
inline constexpr int max_level_side = 1 << 30;

/// One resolution of a volume that is stored in chunks.
struct Level {
  Extent extent;
  /// Regular: it has no `slice_positions_mm`.
  Geometry geometry;
  /// The size of the boxes that are read at once.
  Extent chunk;

  bool operator==(const Level&) const = default;
};

/// The voxels to read from a pyramid.
struct PyramidPart {
  int level = 0;
  /// Not empty, and inside the level.
  Box box;
  /// Takes only every so many columns, rows and slices of the box.
  Index stride{1, 1, 1};
  /// If set, says whether a chunk's share of the box is needed. The voxels of the other chunks may be left as zeros.
  std::function<bool(const Box&)> is_needed;
};

/// A volume at several resolutions, each of which is read in chunks. `Catalog::load` makes those of OME-Zarr; derive
/// from it for a source of your own. `Stack::of` makes one drawable. Every member must be safe to call from any thread.
class Pyramid {
 public:
  virtual ~Pyramid() = default;

  /// At least one. Level 0 is the finest, and each is coarser than the one before.
  [[nodiscard]] virtual std::span<const Level> levels() const = 0;
  [[nodiscard]] virtual VoxelType voxel_type() const = 0;
  [[nodiscard]] virtual Metadata metadata() const = 0;
  /// The most memory that its cache may take. A frame asks for half of that at most.
  [[nodiscard]] virtual std::uint64_t cache_bytes() const = 0;

  /// A stack whose slices own the part, and perhaps more of its level. Nobody may edit it, as it may be shared.
  /// `threads` is the most to use, or 0 for all cores. Throws `Unsupported` if that does not fit into memory,
  /// `FileError` and `Cancelled`.
  [[nodiscard]] virtual Stack read(const PyramidPart& part, int threads, const std::stop_token& stop) const = 0;
  /// Whether `read` would have nothing to fetch or decode.
  [[nodiscard]] virtual bool is_cached(const PyramidPart& part) const = 0;
};

/// The size and the place of the stack that holds a part of a level.
[[nodiscard]] Level level_of_part(const Level& level, const PyramidPart& part);

/// The boxes that a part shares with each of the chunks that it needs, with x running fastest.
[[nodiscard]] std::vector<Box> chunk_boxes(const Level& level, const PyramidPart& part);

/// For the stack of a pyramid, its finest level that has at most `max_voxels`, or else the middle of its coarsest. Any
/// other stack is returned as it is. Throws as `Pyramid::read` does.
[[nodiscard]] Stack overview_of(const Stack& stack, std::int64_t max_voxels, const std::stop_token& stop = {});

}  // namespace lamina
