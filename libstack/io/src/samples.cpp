#include "samples.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "lamina/detail/names.hpp"
#include "lamina/detail/text.hpp"

lamina::SampleType lamina::parse_sample_type(std::string_view name) {
  return detail::Names<SampleType, 11>{
      "voxel type",
      {"uint8", "int8", "uint16", "int16", "float32", "rgb8", "uint32", "int32", "uint64", "int64", "float64"}}
      .parse(name);
}

namespace lamina::detail {
namespace {

static_assert(static_cast<int>(SampleType::rgb8) == static_cast<int>(VoxelType::rgb8));

template <std::size_t Width>
void reverse_each(std::span<std::byte> samples) {
  for (std::size_t at = 0; at + Width <= samples.size(); at += Width) {
    std::reverse(samples.data() + at, samples.data() + at + Width);
  }
}

template <class Sample>
bool narrow(Sample sample, float& voxel) {
  if constexpr (std::is_floating_point_v<Sample>) {
    constexpr Sample largest = std::numeric_limits<float>::max();
    voxel = static_cast<float>(std::isfinite(sample) ? std::clamp(sample, -largest, largest) : sample);
    return voxel == sample || std::isnan(sample);
  } else {
    // The type's maximum rounds up to a power of two, from which there is no way back.
    voxel = static_cast<float>(sample);
    return voxel < static_cast<float>(std::numeric_limits<Sample>::max()) && static_cast<Sample>(voxel) == sample;
  }
}

template <class Sample>
bool to_floats(std::span<const std::byte> samples, std::span<std::byte> voxels) {
  bool exact = true;
  for (std::size_t i = 0; i < voxels.size() / sizeof(float); ++i) {
    Sample sample{};
    float voxel = 0;
    std::memcpy(&sample, samples.data() + i * sizeof sample, sizeof sample);
    exact = narrow(sample, voxel) && exact;
    std::memcpy(voxels.data() + i * sizeof voxel, &voxel, sizeof voxel);
  }
  return exact;
}

}  // namespace

std::size_t sample_bytes(SampleType type) { return type >= SampleType::uint64 ? 8 : voxel_bytes(voxel_type_for(type)); }

VoxelType voxel_type_for(SampleType type) {
  return type <= SampleType::rgb8 ? static_cast<VoxelType>(type) : VoxelType::float32;
}

bool is_all_zero(std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (bytes.front() == std::byte{} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

void swap_bytes(SampleType type, std::span<std::byte> samples) {
  switch (sample_bytes(type)) {
    case 2: return reverse_each<2>(samples);
    case 4: return reverse_each<4>(samples);
    case 8: return reverse_each<8>(samples);
    default: return;
  }
}

bool convert_samples(SampleType type, std::span<const std::byte> samples, std::span<std::byte> voxels) {
  switch (type) {
    case SampleType::uint32: return to_floats<std::uint32_t>(samples, voxels);
    case SampleType::int32: return to_floats<std::int32_t>(samples, voxels);
    case SampleType::uint64: return to_floats<std::uint64_t>(samples, voxels);
    case SampleType::int64: return to_floats<std::int64_t>(samples, voxels);
    case SampleType::float64: return to_floats<double>(samples, voxels);
    default: std::memcpy(voxels.data(), samples.data(), voxels.size()); return true;
  }
}

std::string precision_warning(SampleType type) {
  return text(8 * sample_bytes(type), type == SampleType::float64 ? "-bit floats" : "-bit integers",
              " were rounded to float32, which keeps about 7 digits");
}

}  // namespace lamina::detail
