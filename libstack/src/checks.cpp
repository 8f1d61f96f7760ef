#include "checks.hpp"

#include <cmath>
#include <limits>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t max_bytes = std::numeric_limits<std::ptrdiff_t>::max();

std::string extent_text(Extent extent) { return text(extent.width, " x ", extent.height, " x ", extent.depth); }

bool fits(int first, int count, int size) { return first >= 0 && count >= 0 && first <= size && count <= size - first; }

}  // namespace

void check_extent(Extent extent, int max_side) {
  if (extent.width < 1 || extent.height < 1 || extent.depth < 0) {
    throw InvalidArgument(text("a stack cannot be ", extent_text(extent), "; a slice needs a column and a row"));
  }
  if (extent.width > max_side || extent.height > max_side || extent.depth > max_slice_count) {
    throw Unsupported(text("a stack of ", extent_text(extent), " voxels is past the limit of ",
                           extent_text({max_side, max_side, max_slice_count})));
  }
}

void check_slice_number(int z, int depth) {
  if (z < 0 || z >= depth) throw InvalidArgument(text("there is no slice ", z, " in a stack of ", depth, " slices"));
}

void check_box(const Box& box, Extent extent) {
  if (!fits(box.first.x, box.extent.width, extent.width) || !fits(box.first.y, box.extent.height, extent.height) ||
      !fits(box.first.z, box.extent.depth, extent.depth)) {
    throw InvalidArgument(text(extent_text(box.extent), " voxels from (", box.first.x, ", ", box.first.y, ", ",
                               box.first.z, ") do not lie inside a stack of ", extent_text(extent)));
  }
}

void check_rescale(const Rescale& rescale) {
  if (!std::isfinite(rescale.slope) || !std::isfinite(rescale.intercept)) {
    throw InvalidArgument(
        text("a rescale has slope ", rescale.slope, " and intercept ", rescale.intercept, "; both must be finite"));
  }
}

void check_metadata(const Metadata& metadata) {
  for (const std::optional<Window>& window : {metadata.window, metadata.channel.value_or(ChannelInfo{}).window}) {
    const auto [width, level] = window.value_or(Window{});
    if (std::isfinite(width) && std::isfinite(level) && width > 0) continue;
    throw InvalidArgument(
        text("the window has width ", width, " and level ", level, "; both must be finite, and the width above 0"));
  }
}

std::size_t checked_bytes(VoxelType type, Extent extent) {
  check_extent(extent);
  if (type > VoxelType::rgb8) throw InvalidArgument(text("there is no voxel type ", static_cast<int>(type)));
  const std::int64_t bytes = extent.voxel_count() * static_cast<std::int64_t>(voxel_bytes(type));
  if (bytes > max_bytes) throw Unsupported(text(bytes_text(bytes), " in one piece is more than can be addressed"));
  return static_cast<std::size_t>(bytes);
}

void prepare_slice(Slice& slice, int z, VoxelType type, Size size) {
  if (slice.data == nullptr) throw InvalidArgument(text("slice ", z, " is a null pointer"));
  check_rescale(slice.rescale);
  const auto row_bytes = static_cast<std::ptrdiff_t>(size.width * voxel_bytes(type));
  const std::ptrdiff_t stride = slice.row_stride_bytes == 0 ? row_bytes : slice.row_stride_bytes;
  if (stride > -row_bytes && stride < row_bytes) {
    throw InvalidArgument(text("slice ", z, " has a row stride of ", stride, " bytes, but a row of ", size.width, " ",
                               to_string(type), " voxels takes ", row_bytes, "; give the stride in bytes"));
  }
  if (stride > max_bytes / size.height || stride < -max_bytes / size.height) {
    throw InvalidArgument(text("slice ", z, " has a row stride of ", stride, " bytes, which no memory can hold"));
  }
  slice.row_stride_bytes = stride;
}

}  // namespace lamina::detail
