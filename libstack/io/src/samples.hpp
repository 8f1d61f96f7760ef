#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "lamina/voxel.hpp"

namespace lamina::detail {

/// How a file stores a voxel. The first six are `VoxelType`'s.
enum class SampleType { uint8, int8, uint16, int16, float32, rgb8, uint32, int32, uint64, int64, float64 };

[[nodiscard]] std::size_t sample_bytes(SampleType type);
/// The same type, or `float32` where a stack has none.
[[nodiscard]] VoxelType voxel_type_for(SampleType type);

/// Reverses the byte order of every sample.
void swap_bytes(SampleType type, std::span<std::byte> samples);
/// Turns samples in the host's byte order into `voxel_type_for(type)`. Returns false if that changed a value.
[[nodiscard]] bool convert_samples(SampleType type, std::span<const std::byte> samples, std::span<std::byte> voxels);
/// What to tell the user when `convert_samples` has changed a value.
[[nodiscard]] std::string precision_warning(SampleType type);

}  // namespace lamina::detail
