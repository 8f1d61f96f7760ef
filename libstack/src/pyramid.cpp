#include "lamina/pyramid.hpp"

#include <algorithm>

namespace lamina {
namespace {

// The ranges into which chunks of one size divide a range of voxels.
std::vector<SliceRange> split_at_chunks(int first, int count, int chunk) {
  std::vector<SliceRange> ranges;
  for (int at = first; at < first + count; at = ranges.back().end())
    ranges.push_back({at, std::min(chunk - at % chunk, first + count - at)});
  return ranges;
}

}  // namespace

Level level_of_part(const Level& level, const PyramidPart& part) {
  const auto [first, extent] = part.box;
  const auto [x, y, z] = part.stride;
  Geometry geometry = level.geometry;
  const Vec3 spacing = geometry.spacing_mm;
  const Vec3 z_axis = geometry.z_axis.value_or(cross(geometry.x_axis, geometry.y_axis));
  geometry.origin_mm = geometry.origin_mm + normalized(geometry.x_axis) * (spacing.x * first.x) +
                       normalized(geometry.y_axis) * (spacing.y * first.y) + normalized(z_axis) * (spacing.z * first.z);
  geometry.spacing_mm = {spacing.x * x, spacing.y * y, spacing.z * z};
  return {{(extent.width - 1) / x + 1, (extent.height - 1) / y + 1, (extent.depth - 1) / z + 1}, geometry, level.chunk};
}

std::vector<Box> chunk_boxes(const Level& level, const PyramidPart& part) {
  const auto [first, extent] = part.box;
  const std::vector<SliceRange> columns = split_at_chunks(first.x, extent.width, level.chunk.width);
  const std::vector<SliceRange> rows = split_at_chunks(first.y, extent.height, level.chunk.height);
  const auto has_taken_voxel = [](const SliceRange& range, int start, int stride) {
    return (stride - (range.first - start) % stride) % stride < range.count;
  };
  std::vector<Box> boxes;
  for (const SliceRange& z : split_at_chunks(first.z, extent.depth, level.chunk.depth)) {
    for (const SliceRange& y : rows) {
      for (const SliceRange& x : columns) {
        const Box box{{x.first, y.first, z.first}, {x.count, y.count, z.count}};
        if (has_taken_voxel(x, first.x, part.stride.x) && has_taken_voxel(y, first.y, part.stride.y) &&
            has_taken_voxel(z, first.z, part.stride.z) && (!part.is_needed || part.is_needed(box)))
          boxes.push_back(box);
      }
    }
  }
  return boxes;
}

Stack overview_of(const Stack& stack, std::int64_t max_voxels, const std::stop_token& stop) {
  const std::shared_ptr<const Pyramid> pyramid = stack.pyramid();
  if (!pyramid) return stack;
  const std::span<const Level> levels = pyramid->levels();
  int level = 0;
  while (level + 1 < std::ssize(levels) && levels[level].extent.voxel_count() > max_voxels) ++level;
  const Extent whole = levels[level].extent;
  Extent part = whole;
  while (part.voxel_count() > std::max<std::int64_t>(1, max_voxels)) {
    int& longest = part.depth >= std::max(part.width, part.height) ? part.depth
                   : part.height >= part.width                     ? part.height
                                                                   : part.width;
    longest /= 2;
  }
  const Index first{(whole.width - part.width) / 2, (whole.height - part.height) / 2, (whole.depth - part.depth) / 2};
  return pyramid->read({level, {first, part}}, 0, stop);
}

}  // namespace lamina
