#include "copy_kernel.hpp"
#include "lamina/detail/kernel.cuh"

LAMINA_DEFINE_KERNEL(lamina::detail::CopyKernel);
