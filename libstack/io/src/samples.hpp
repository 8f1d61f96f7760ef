#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "lamina/sample_type.hpp"
#include "lamina/voxel.hpp"

// Converts samples, the numbers as a file stores them, to a stack's voxels.
namespace lamina::detail {

[[nodiscard]] std::size_t sample_bytes(SampleType type);
/// The same type, or `float32` where a stack has none.
[[nodiscard]] VoxelType voxel_type_for(SampleType type);

[[nodiscard]] bool is_all_zero(std::span<const std::byte> bytes);

[[nodiscard]] inline bool needs_swapping(SampleType type) { return type != SampleType::rgb8 && sample_bytes(type) > 1; }
void swap_bytes(SampleType type, std::span<std::byte> samples);
/// Turns samples in the host's byte order into `voxel_type_for(type)`. Returns false if that changed a value.
[[nodiscard]] bool convert_samples(SampleType type, std::span<const std::byte> samples, std::span<std::byte> voxels);
/// What to tell the user when `convert_samples` has changed a value.
[[nodiscard]] std::string precision_warning(SampleType type);

}  // namespace lamina::detail
