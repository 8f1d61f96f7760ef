#include "cuda/errors.hpp"

#include <pthread.h>

#include <atomic>

#include "lamina/detail/text.hpp"

namespace lamina::detail {
namespace {

std::atomic<bool> forked = false;

}  // namespace

bool is_fatal(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorLaunchFailure:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorContextIsDestroyed:
    case cudaErrorCudartUnloading: return true;
    default: return false;
  }
}

std::string describe(cudaError_t status) {
  return text(cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
}

void note_cuda_in_use() {
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked_from_cuda_user() noexcept { return forked.load(std::memory_order_relaxed); }

}  // namespace lamina::detail
