// Puts a region on a scan's whole grid, as a label map or as a mask.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "grid_boxes.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/region.hpp"
#include "lamina/resample.hpp"

namespace lamina {
namespace {

// A stack that only stands for a grid. Its slices share their memory.
Stack grid_only(Extent extent, const Geometry& geometry) {
  return Stack::allocate(VoxelType::uint8, extent, geometry, {}, {.only = SliceRange{}});
}

Stack bytes_on(const Stack& like, const Stack& stack, int threads) {
  return resample(stack, {.like = like,
                          .interpolation = Interpolation::nearest,
                          .outside_value = 0,
                          .voxel_type = VoxelType::uint8,
                          .threads = threads})
      .stack;
}

Stack uniform_mask(const Placement& grid, bool shows, int threads) {
  Stack mask = Stack::allocate(VoxelType::uint8, grid.extent(), grid.geometry());
  if (!shows) return mask;
  Edit edit = mask.edit();
  std::vector<std::span<std::uint8_t>> slices(grid.extent().depth);
  for (int z = 0; z < std::ssize(slices); ++z) slices[z] = edit.voxels<std::uint8_t>(z);
  detail::parallel_for(
      slices.size(), [&](std::size_t z) { std::ranges::fill(slices[z], std::uint8_t{1}); }, threads);
  return mask;
}

// Writes the mask within `box`, which holds the region.
void write_region(Stack& mask, const Box& box, const Stack& labels, bool keeps_region,
                  const std::optional<Stack>& earlier, int threads) {
  const Placement grid = mask.placement();
  const Stack like = grid_only(box.extent, detail::geometry_of_box(grid, box));
  const Snapshot inside = bytes_on(like, labels, threads).snapshot();
  const Snapshot shown =
      (earlier ? bytes_on(like, *earlier, threads) : uniform_mask(like.placement(), true, threads)).snapshot();
  Edit edit = mask.edit();
  for (int z = 0; z < box.extent.depth; ++z) {
    const std::span<std::uint8_t> slice = edit.voxels<std::uint8_t>(box.first.z + z);
    for (int y = 0; y < box.extent.height; ++y) {
      const std::byte* row = inside.slice(z).row(y);
      std::transform(row, row + box.extent.width, shown.slice(z).row(y),
                     &slice[std::size_t{1} * (box.first.y + y) * grid.extent().width + box.first.x],
                     [=](std::byte label, std::byte before) {
                       return (label != std::byte{0}) == keeps_region && before != std::byte{0};
                     });
    }
  }
}

}  // namespace

Stack on_whole_grid(const Stack& labels, const Stack& scan) {
  return resample(labels, {.like = scan, .interpolation = Interpolation::nearest, .outside_value = 0}).stack;
}

Stack region_mask(const Stack& scan, const Stack& labels, bool keeps_region, const std::optional<Stack>& earlier,
                  int threads) {
  if (earlier && earlier->voxel_type() != VoxelType::uint8)
    throw InvalidArgument(detail::text("a region cuts a mask of uint8, not of ", to_string(earlier->voxel_type())));
  detail::check_thread_limit(threads);
  if (scan.pyramid()) throw Unsupported("a region cannot mask a pyramid; load one level or a box of it");
  const Placement grid = scan.placement();
  // Only the box around the region needs a look at the labels.
  Stack mask = earlier && !keeps_region ? bytes_on(grid_only(grid.extent(), grid.geometry()), *earlier, threads)
                                        : uniform_mask(grid, !keeps_region, threads);
  mask.edit().set_metadata({.frame_of_reference = scan.metadata().frame_of_reference});
  const Box box = detail::box_around(grid, labels.placement().corners_mm(), 0);
  if (box.extent.depth > 0) write_region(mask, box, labels, keeps_region, earlier, threads);
  return mask;
}

}  // namespace lamina
