#include "plan/level_of_detail.hpp"

#include <algorithm>
#include <cstring>

#include "lamina/detail/gpu.hpp"
#include "lamina/detail/workers.hpp"
#include "plan/cast_geometry.hpp"

namespace lamina::detail {
namespace {

// The voxels within a crop box, with a halo for interpolation and gradients. The box is rounded outwards, so that a
// small move of the crop gives the same box.
Box box_around(const Placement& placement, const CropBox& crop) {
  constexpr double halo = 2;
  constexpr int alignment = 8;
  Vec3 low{INFINITY, INFINITY, INFINITY};
  Vec3 high = -low;
  for (const Vec3& corner : box_corners(crop.low_mm, crop.high_mm)) {
    const Vec3 p = placement.to_grid(corner);
    low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
  }
  const Extent extent = placement.extent();
  int below = 0;
  int through = 0;
  double most_shift = 0;
  for (int z = 0; z < extent.depth; ++z) {
    const Vec3& origin = placement.slice(z).origin;
    below += origin.z < low.z ? 1 : 0;
    through += origin.z < high.z ? 1 : 0;
    most_shift = std::max({most_shift, std::abs(origin.x), std::abs(origin.y)});
  }
  const auto range = [](double from, double to, int size) {
    const int first = static_cast<int>(std::clamp<double>(from - halo, 0, size - 1)) / alignment * alignment;
    const int end = static_cast<int>(std::clamp<double>(to + halo, first, size)) / alignment * alignment + alignment;
    return SliceRange{first, std::min(end, size) - first};
  };
  const SliceRange x = range(low.x - most_shift, high.x + most_shift, extent.width);
  const SliceRange y = range(low.y - most_shift, high.y + most_shift, extent.height);
  const SliceRange z = range(below, through, extent.depth);
  return {{x.first, y.first, z.first}, {x.count, y.count, z.count}};
}

// The geometry of the voxels of `box`, subsampled by `every`.
Geometry geometry_within(const Placement& placement, const Box& box, int every) {
  Geometry geometry = placement.geometry();
  geometry.spacing_mm = geometry.spacing_mm * every;
  geometry.slice_positions_mm.clear();
  for (int z = 0; z < box.extent.depth; ++z)
    geometry.slice_positions_mm.push_back(
        placement.voxel_center_mm({box.first.x, box.first.y, box.first.z + z * every}));
  return geometry;
}

Stack view_of(const Snapshot& snapshot, const Box& box) {
  std::vector<Slice> slices;
  for (const Slice& slice : snapshot.slices().subspan(box.first.z, box.extent.depth))
    slices.push_back({slice.row(box.first.y) + box.first.x * voxel_bytes(snapshot.voxel_type()), slice.row_stride_bytes,
                      slice.rescale});
  return Stack::borrow(std::move(slices), snapshot.voxel_type(), {box.extent.width, box.extent.height},
                       geometry_within(snapshot.placement(), box, 1), snapshot.metadata());
}

Box subsampled_box(Extent extent, int every) {
  const auto first = [&](int size) { return (size - 1) % every / 2; };
  const auto count = [&](int size) { return (size - 1) / every + 1; };
  return {{first(extent.width), first(extent.height), first(extent.depth)},
          {count(extent.width), count(extent.height), count(extent.depth)}};
}

// Takes single voxels and no means, so that most of a mapped file stays unread.
Stack subsampled_copy(const Snapshot& snapshot, int every, int threads) {
  const Box box = subsampled_box(snapshot.extent(), every);
  Stack copy = Stack::allocate(snapshot.voxel_type(), box.extent, geometry_within(snapshot.placement(), box, every),
                               snapshot.metadata());
  const auto source = [&](std::size_t z) -> const Slice& { return snapshot.slices()[box.first.z + z * every]; };
  Edit edit = copy.edit();
  std::vector<std::byte*> targets;
  for (int z = 0; z < box.extent.depth; ++z) {
    targets.push_back(edit.bytes(z).data());
    edit.set_rescale(z, source(z).rescale);
  }
  visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) {
    const auto copy_slice = [&](std::size_t z) {
      std::byte* next = targets[z];
      for (int y = 0; y < box.extent.height; ++y) {
        const std::byte* row = source(z).row(box.first.y + y * every) + box.first.x * sizeof(T);
        for (int x = 0; x < box.extent.width; ++x, next += sizeof(T))
          std::memcpy(next, row + x * every * sizeof(T), sizeof(T));
      }
    };
    parallel_for(box.extent.depth, copy_slice, threads);
  });
  return copy;
}

}  // namespace

std::uint64_t resident_bytes(VoxelType type, Extent extent) {
  const std::uint64_t voxels = extent.voxel_count();
  return voxels * texel_bytes(type) + voxels / 6;
}

std::optional<LevelsOfDetail::Proxy> LevelsOfDetail::choose(const Snapshot& snapshot,
                                                            const std::optional<CropBox>& crop,
                                                            std::uint64_t budget_bytes, int most_side, int threads) {
  const auto fits = [&](Extent extent) {
    return resident_bytes(snapshot.voxel_type(), extent) <= budget_bytes &&
           std::max({extent.width, extent.height, extent.depth}) <= most_side;
  };
  const std::lock_guard lock(mutex_);
  if (std::exchange(version_, snapshot.version()) != snapshot.version()) {
    cropped_.reset();
    subsampled_.reset();
  }
  if (const Box box = crop ? box_around(snapshot.placement(), *crop) : Box{}; crop && fits(box.extent)) {
    if (!cropped_ || box != box_) cropped_ = {view_of(snapshot, box)};
    box_ = box;
    return cropped_;
  }
  // Frames of different sizes have different budgets. Any copy that fits is kept, or each size would make a new one.
  if (subsampled_ && fits(subsampled_->stack.extent())) return subsampled_;
  constexpr int most_reduction = 128;
  for (int every = 2; every <= most_reduction; ++every) {
    if (fits(subsampled_box(snapshot.extent(), every).extent))
      return subsampled_ = {subsampled_copy(snapshot, every, threads), every};
  }
  return std::nullopt;
}

}  // namespace lamina::detail
