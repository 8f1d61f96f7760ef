#pragma once

// Mark a function that is compiled for both the host and the GPU. One that is large and called from many places is
// compiled once, and not into each.
#ifdef __CUDACC__
#define LAMINA_HD __host__ __device__ __forceinline__
#define LAMINA_HD_ONCE __host__ __device__ __noinline__
#else
#define LAMINA_HD inline
#define LAMINA_HD_ONCE inline
#endif
