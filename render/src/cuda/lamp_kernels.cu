#define LAMINA_INLINE_STAGES
#include "cuda/cast_kernels.hpp"
#include "lamina/detail/kernel.cuh"

using lamina::detail::Generality;

LAMINA_DEFINE_KERNEL(lamina::detail::LampKernel<Generality::plain>);
LAMINA_DEFINE_KERNEL(lamina::detail::LampKernel<Generality::common>);
LAMINA_DEFINE_KERNEL(lamina::detail::LampKernel<Generality::layers>);
