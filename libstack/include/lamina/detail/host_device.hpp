#pragma once

// Marks a function that is compiled for both the host and the GPU.
#ifdef __CUDACC__
#define LAMINA_HD __host__ __device__ __forceinline__
#else
#define LAMINA_HD inline
#endif
