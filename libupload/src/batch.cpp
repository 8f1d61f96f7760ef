#include "batch.hpp"

namespace lamina::detail {
namespace {

bool continues(const Source& last, const Source& next) {
  return next.region == Region{last.region.z + 1, last.region.rect} && next.stride == last.stride &&
         next.range_begin == last.range_begin &&
         next.on_device == last.on_device + last.stride * last.region.rect.height;
}

}  // namespace

std::vector<ArrayCopy> batch_copies(std::span<const Source> sources, VoxelType type) {
  std::vector<ArrayCopy> copies;
  const Source* last = nullptr;
  for (const Source& source : sources) {
    const auto& [z, rect] = source.region;
    if (last != nullptr && continues(*last, source)) {
      ++copies.back().box.extent.depth;
    } else {
      copies.push_back(
          {source.first, source.stride / voxel_bytes(type), {{rect.x, rect.y, z}, {rect.width, rect.height, 1}}});
    }
    last = &source;
  }
  return copies;
}

}  // namespace lamina::detail
