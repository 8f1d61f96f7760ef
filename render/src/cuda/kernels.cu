#include "cuda/kernels.hpp"
#include "lamina/detail/kernel.cuh"

LAMINA_DEFINE_KERNEL(lamina::detail::CastKernel<false, false>);
LAMINA_DEFINE_KERNEL(lamina::detail::CastKernel<false, true>);
LAMINA_DEFINE_KERNEL(lamina::detail::CastKernel<true, false>);
LAMINA_DEFINE_KERNEL(lamina::detail::CastKernel<true, true>);
LAMINA_DEFINE_KERNEL(lamina::detail::RangeKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::MarkKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::SpreadKernel);
