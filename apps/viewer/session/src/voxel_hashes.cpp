#include "lamina/detail/voxel_hashes.hpp"

#include <isa-l/crc.h>

#include <bit>
#include <cmath>
#include <random>

#include "lamina/detail/checksum.hpp"
#include "lamina/detail/voxel_values.hpp"

namespace lamina::detail {

std::vector<double> sample_values(const Snapshot& snapshot) {
  const Extent extent = snapshot.extent();
  const std::int64_t run_length = extent.voxel_count() / 65'536 + 1;
  std::mt19937_64 random(run_length);
  std::vector<Index> voxels;
  for (std::int64_t start = 0; start + run_length <= extent.voxel_count(); start += run_length) {
    const std::int64_t i = start + static_cast<std::int64_t>(random() % run_length);
    voxels.push_back({static_cast<int>(i % extent.width), static_cast<int>(i / extent.width % extent.height),
                      static_cast<int>(i / extent.width / extent.height)});
  }
  const std::vector<float> stored = stored_numbers(snapshot, voxels);
  std::vector<double> values;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (const std::optional<double> value = measured_value(snapshot, stored[i], voxels[i].z)) values.push_back(*value);
  }
  return values;
}

std::string voxel_checksum(std::span<const double> values, const Placement& placement) {
  Checksum sum;
  // Drops the low 8 bits, which another compiler may round differently.
  const auto add = [&](double number) {
    sum.add((std::bit_cast<std::uint32_t>(static_cast<float>(number)) + 128) >> 8);
  };
  for (std::size_t i = 0; i < values.size(); i += 8) add(values[i]);
  for (const Vec3& corner : placement.corners_mm()) {
    for (const double mm : {corner.x, corner.y, corner.z}) add(std::abs(mm) < 1e-6 ? 0 : mm);
  }
  return sum.hex();
}

std::string voxel_hash(const LabelMaps& maps) {
  Checksum sum;
  for (const Stack& map : maps) {
    const Snapshot snapshot = map.snapshot();
    const std::size_t row_bytes = snapshot.extent().width * voxel_bytes(snapshot.voxel_type());
    std::uint32_t crc = 0;
    for (const Slice& slice : snapshot.slices()) {
      for (int y = 0; y < snapshot.extent().height; ++y)
        crc = crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(slice.row(y)), row_bytes);
    }
    sum.add(crc);
  }
  return sum.hex();
}

}  // namespace lamina::detail
