#pragma once

#include <cuda_runtime.h>

#include "lamina/detail/kernel.hpp"

namespace lamina::detail {

// Texture and surface access on the GPU: the `Access` parameter of a kernel (see kernel.hpp).
struct CudaAccess {
  /// A surface store is unformatted: it writes `sizeof(T)` bytes at a byte offset, whatever the array's texel.
  template <class T>
  static __device__ void store(unsigned long long surface, T bits, int x_bytes, int y, int z) {
    surf3Dwrite(bits, surface, x_bytes, y, z);
  }

  static __device__ void store(unsigned long long surface, const Vector16& bits, int x_bytes, int y, int z) {
    surf3Dwrite(make_uint4(bits.words[0], bits.words[1], bits.words[2], bits.words[3]), surface, x_bytes, y, z);
  }

  /// A surface load is unformatted too.
  static __device__ std::uint8_t load_byte(unsigned long long surface, int x_bytes, int y, int z) {
    return surf3Dread<unsigned char>(surface, x_bytes, y, z);
  }

  static __device__ Vector16 load_vector(unsigned long long surface, int x_bytes, int y, int z) {
    const uint4 bits = surf3Dread<uint4>(surface, x_bytes, y, z);
    return {{bits.x, bits.y, bits.z, bits.w}};
  }

  static __device__ float sample(unsigned long long linear, float x, float y, float z) {
    return tex3D<float>(linear, x, y, z);
  }

  template <class T>
  static __device__ T fetch(unsigned long long nearest, float x, float y, float z) {
    return tex3D<T>(nearest, x + 0.5F, y + 0.5F, z + 0.5F);
  }

  static __device__ Vector16 fetch_color(unsigned long long nearest, float x, float y, float z) {
    const uint4 texel = fetch<uint4>(nearest, x, y, z);
    return {{texel.x, texel.y, texel.z, texel.w}};
  }
};

template <class Kernel>
constexpr unsigned resident_blocks() {
  if constexpr (requires { Kernel::resident_blocks; }) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800 && __CUDA_ARCH__ != 900
    // Turing and others have room for no more.
    return Kernel::resident_blocks < 16 ? Kernel::resident_blocks : 16;
#else
    return Kernel::resident_blocks;
#endif
  } else {
    return 0;  // the compiler chooses
  }
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_blocks<Kernel>())
    run_kernel(const __grid_constant__ Kernel kernel) {
  const ThreadIndex place{blockIdx.x, blockIdx.y, gridDim.x, threadIdx.x};
  if constexpr (RunsInSteps<Kernel>) {
    __shared__ typename Kernel::Shared shared;
    for (unsigned step = 0, steps = kernel.steps(place); step < steps; ++step) {
      kernel.template run<CudaAccess>(place, step, shared);
      __syncthreads();
    }
  } else {
    kernel.template run<CudaAccess>(place);
  }
}

template <class Kernel>
const void* kernel_entry() {
  return reinterpret_cast<const void*>(&run_kernel<Kernel>);
}

}  // namespace lamina::detail

#define LAMINA_DEFINE_KERNEL(...) template const void* lamina::detail::kernel_entry<__VA_ARGS__>()
