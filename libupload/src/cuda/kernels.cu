#include "copy_kernel.hpp"
#include "lamina/detail/kernel.cuh"
#include "packed/unpack_kernel.hpp"

LAMINA_DEFINE_KERNEL(lamina::detail::CopyKernel);
LAMINA_DEFINE_KERNEL(lamina::detail::packed::UnpackKernel);
