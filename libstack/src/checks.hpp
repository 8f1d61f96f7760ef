#pragma once

#include "lamina/extent.hpp"
#include "lamina/geometry.hpp"
#include "lamina/metadata.hpp"
#include "lamina/slice.hpp"

// Validates a stack's arguments. Each function throws `InvalidArgument`, or `Unsupported` past a limit.
namespace lamina::detail {

void check_extent(Extent extent, int max_side = max_slice_side);
void check_slice_number(int z, int depth);
void check_box(const Box& box, Extent extent);
void check_rescale(const Rescale& rescale);
void check_metadata(const Metadata& metadata);
/// Checks that slice `z` may lie at `position`, given the positions before it in `geometry`.
void check_next_position(const Geometry& geometry, int z, const Vec3& position);

/// The bytes of `depth` slices with no padding.
[[nodiscard]] std::size_t checked_bytes(VoxelType type, Extent extent);
/// Checks slice `z`, and fills in a stride of 0.
void prepare_slice(Slice& slice, int z, VoxelType type, Size size);

}  // namespace lamina::detail
