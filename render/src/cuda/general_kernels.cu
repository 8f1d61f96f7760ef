// The kernels for any frame. They are too large to have every stage inlined.
#include "cuda/cast_kernels.hpp"
#include "lamina/detail/kernel.cuh"

using lamina::detail::Generality;

LAMINA_DEFINE_KERNEL(lamina::detail::CompositeKernel<Generality::any>);
LAMINA_DEFINE_KERNEL(lamina::detail::ProjectionKernel<Generality::any>);
LAMINA_DEFINE_KERNEL(lamina::detail::PathKernel<Generality::any>);
