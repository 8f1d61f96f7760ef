#include "writing/downsample.hpp"

#include <algorithm>
#include <array>

#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

// A box with fewer than eight voxels has each of them equally often.
template <class T>
using Corners = std::array<T, 8>;

template <class T>
T mean_of(const Corners<T>& values) {
  std::conditional_t<std::is_integral_v<T>, int, double> sum = 0;
  for (const T value : values) sum += value;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>((sum + 4) >> 3);
  } else {
    return static_cast<T>(sum / 8);
  }
}

// A tie goes to the greater, so that a thin label outlasts the background.
template <class T>
T commonest_of(const Corners<T>& values) {
  std::pair<std::ptrdiff_t, T> best{0, values.front()};
  for (const T value : values) {
    best = std::max(best, {std::ranges::count(values, value), value});
    if (2 * best.first > std::ssize(values)) break;
  }
  return best.second;
}

template <class T, T (*Reduce)(const Corners<T>&)>
void downsample_slice(const Snapshot& source, Index factor, int z, Extent extent, T* voxels) {
  const Extent from = source.extent();
  const auto last_of = [](int index, int size, int count) { return std::min(index * size + size, count) - 1; };
  for (int y = 0; y < extent.height; ++y) {
    const auto row = [&](int own_z, int own_y) {
      return reinterpret_cast<const T*>(source.slices()[own_z].row(own_y));
    };
    const int last_y = last_of(y, factor.y, from.height);
    const int last_z = last_of(z, factor.z, from.depth);
    const T* a = row(z * factor.z, y * factor.y);
    const T* b = row(z * factor.z, last_y);
    const T* c = row(last_z, y * factor.y);
    const T* d = row(last_z, last_y);
    for (int x = 0; x < extent.width; ++x) {
      const int left = x * factor.x;
      const int right = last_of(x, factor.x, from.width);
      *voxels++ = Reduce({a[left], a[right], b[left], b[right], c[left], c[right], d[left], d[right]});
    }
  }
}

}  // namespace

Stack downsampled(const Stack& stack, Index factor, bool is_label_map, int threads) {
  const Snapshot source = stack.snapshot();
  const auto [width, height, depth] = source.extent();
  const Extent extent{(width - 1) / factor.x + 1, (height - 1) / factor.y + 1, (depth - 1) / factor.z + 1};
  Stack result = Stack::allocate(source.voxel_type(), extent, {}, {}, {.contiguous = true});
  Edit edit = result.edit();
  std::byte* first = edit.bytes(0).data();
  visit_voxel_type(source.voxel_type(), [&]<class T>(T /*zero*/) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto fill = is_label_map ? downsample_slice<T, commonest_of<T>> : downsample_slice<T, mean_of<T>>;
      const auto fill_slice = [&](std::size_t z) {
        fill(source, factor, static_cast<int>(z), extent,
             reinterpret_cast<T*>(first) + z * extent.width * extent.height);
      };
      parallel_for(extent.depth, fill_slice, threads);
    }
  });
  return result;
}

}  // namespace lamina::detail
