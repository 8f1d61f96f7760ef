#include "cuda/light_kernels.hpp"
#include "lamina/detail/kernel.cuh"

LAMINA_DEFINE_KERNEL(lamina::detail::RangeKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::ClassifyKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::DistancePassKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::DistanceKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::OpticalDepthKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::LightKernel);
