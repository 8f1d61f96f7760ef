#include "hounsfield.hpp"

#include <algorithm>

namespace lamina::detail {

bool looks_like_ct(const Snapshot& snapshot, int z) {
  if (snapshot.voxel_type() == VoxelType::rgb8) return false;
  constexpr int samples_per_side = 96;
  const auto [width, height, depth] = snapshot.extent();
  std::vector<double> values;
  for (int y = 0; y < height; y += 1 + height / samples_per_side) {
    for (int x = 0; x < width; x += 1 + width / samples_per_side) values.push_back(snapshot.value({x, y, z}));
  }
  const auto share_of = [&](double low, double high) {
    const auto count = std::ranges::count_if(values, [&](double value) { return value >= low && value < high; });
    return static_cast<double>(count) / static_cast<double>(values.size());
  };
  const double air = share_of(-1100, -800);
  const double tissue = share_of(-150, 150);
  // Other signed data, such as a phase image, has as much between the two peaks and below air as in them.
  const double elsewhere = std::max(share_of(-600, -300), share_of(-1400, -1100));
  return std::min(air, tissue) >= std::max(0.02, 2 * elsewhere);
}

}  // namespace lamina::detail
