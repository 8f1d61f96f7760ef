#pragma once

#include "lamina/device.hpp"
#include "lamina/extent.hpp"
#include "lamina/voxel.hpp"

namespace lamina {

/// What a kernel needs to sample a volume. Plain data that owns nothing; pass it to kernels by value.
///
/// Texels hold the stored numbers, not rescaled; `rgb8` is a `uchar4` with an alpha of 255. Coordinates are not
/// normalised, so voxel (x, y, z) is at (x + 0.5, y + 0.5, z + 0.5), and they clamp at the array's edges.
struct VolumeTexture {
  /// A `cudaTextureObject_t` with trilinear filtering that returns floats; times `linear_scale` they are stored
  /// numbers. The hardware weighs in steps of 1/256, rounds 16-bit results to whole numbers, and reads the least value
  /// of a signed type as one more.
  unsigned long long linear = 0;
  float linear_scale = 1;
  /// A `cudaTextureObject_t` with no filtering that returns texels exactly, in their own type.
  unsigned long long nearest = 0;
  cudaArray* array = nullptr;
  VoxelType voxel_type = VoxelType::uint8;
  /// The voxels that are in use. The array has `capacity` slices, and those past `extent.depth` hold nothing: keep z at
  /// or below `extent.depth - 0.5`. A stack with no slices has no array, and its handles are 0.
  Extent extent;
  int capacity = 0;
};

}  // namespace lamina
