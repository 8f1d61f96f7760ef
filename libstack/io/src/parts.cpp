#include "parts.hpp"

#include <algorithm>

#include "lamina/detail/text.hpp"

namespace lamina::detail {

void check_box_in(const Box& box, Extent extent) {
  const auto fits = [](int first, int count, int size) { return first >= 0 && count > 0 && count <= size - first; };
  const auto [first, own] = box;
  if (fits(first.x, own.width, extent.width) && fits(first.y, own.height, extent.height) &&
      fits(first.z, own.depth, extent.depth))
    return;
  throw InvalidArgument(text("a box of ", own.width, " x ", own.height, " x ", own.depth, " voxels from column ",
                             first.x, ", row ", first.y, " and slice ", first.z,
                             " is empty or does not lie inside the ", extent.width, " x ", extent.height, " x ",
                             extent.depth, " of its level"));
}

void check_part(std::span<const Level> levels, const PyramidPart& part) {
  if (part.level < 0 || part.level >= std::ssize(levels))
    throw InvalidArgument(text("there is no level ", part.level, "; choose from 0 to ", levels.size() - 1));
  if (std::min({part.stride.x, part.stride.y, part.stride.z}) < 1) throw InvalidArgument("a stride must be 1 or more");
  check_box_in(part.box, levels[part.level].extent);
}

std::vector<Level> with_spacing(std::vector<Level> levels, const Vec3& spacing_mm) {
  const Geometry own = levels.front().geometry;
  Geometry stretched = own;
  stretched.spacing_mm = spacing_mm;
  const Placement before(own, {1, 1, 2});
  const Placement after(stretched, {1, 1, 2});
  for (Level& level : levels) {
    const Vec3 mm = level.geometry.spacing_mm;
    level.geometry.origin_mm = after.to_patient(before.to_grid(level.geometry.origin_mm));
    level.geometry.spacing_mm = {mm.x / own.spacing_mm.x * spacing_mm.x, mm.y / own.spacing_mm.y * spacing_mm.y,
                                 mm.z / own.spacing_mm.z * spacing_mm.z};
  }
  return levels;
}

Stack copy_of_box(const Stack& stack, const Box& box) {
  const Snapshot whole = stack.snapshot();
  const auto [first, extent] = box;
  Geometry geometry = whole.placement().geometry();
  geometry.spacing_mm.z = whole.placement().spacing_mm().z;
  geometry.slice_positions_mm.clear();
  for (int z = 0; z < extent.depth; ++z)
    geometry.slice_positions_mm.push_back(whole.placement().voxel_center_mm({first.x, first.y, first.z + z}));
  Stack part = Stack::allocate(whole.voxel_type(), extent, geometry, whole.metadata());
  const std::size_t size = voxel_bytes(whole.voxel_type());
  Edit edit = part.edit();
  for (int z = 0; z < extent.depth; ++z) {
    const Slice& slice = whole.slice(first.z + z);
    std::byte* next = edit.bytes(z).data();
    for (int y = 0; y < extent.height; ++y)
      next = std::copy_n(slice.row(first.y + y) + first.x * size, extent.width * size, next);
    edit.set_rescale(z, slice.rescale);
  }
  return part;
}

}  // namespace lamina::detail
