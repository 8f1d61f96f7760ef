// Samples an uploaded stack in a kernel of your own: here, the values along a line through unevenly spaced slices.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <lamina/uploader.hpp>

__global__ void profile(lamina::VolumeSampler volume, float* values) {
  values[threadIdx.x] = volume.value_at({4, 4, 1.75F * threadIdx.x});
}

int main() try {
  // Each slice holds a hundred times its height.
  const std::vector<lamina::Vec3> positions{{0, 0, 0}, {0, 0, 1}, {0, 0, 3}, {0, 0, 5}};
  lamina::Stack stack = lamina::Stack::allocate(lamina::VoxelType::int16, {8, 8, 4}, {.slice_positions_mm = positions});
  for (int z = 0; z < 4; ++z) std::ranges::fill(stack.edit().voxels<std::int16_t>(z), 100 * positions[z].z);

  lamina::Uploader uploader;
  lamina::DeviceVolume volume;
  cudaSetDevice(uploader.device().info().index);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  float* values = nullptr;
  cudaMallocHost(&values, 5 * sizeof(float));

  const lamina::Ticket ticket = uploader.upload(stack, volume);
  cudaStreamWaitEvent(stream, ticket.ready_event());
  profile<<<1, 5, 0, stream>>>(ticket.sampler(), values);
  ticket.protect_until_done(stream);

  if (const cudaError_t status = cudaStreamSynchronize(stream); status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
  }
  for (int i = 0; i < 5; ++i) std::printf("%.0f%c", values[i], i < 4 ? ' ' : '\n');
  cudaFreeHost(values);
  cudaStreamDestroy(stream);
} catch (const lamina::DeviceUnavailable& error) {
  std::fprintf(stderr, "needs a GPU: %s\n", error.what());
  return 1;
}
