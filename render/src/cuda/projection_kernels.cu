#define LAMINA_INLINE_STAGES
#include "cuda/cast_kernels.hpp"
#include "lamina/detail/kernel.cuh"

using lamina::detail::Generality;

LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::plain>);
LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::common>);
LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::one_volume>);
LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::layers>);
LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::maxima>);
