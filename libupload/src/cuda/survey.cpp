// `survey_gpus()`: lists the usable GPUs, or diagnoses why there are none.
#include "cuda/errors.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/device.hpp"

namespace lamina {
namespace {

using detail::text;

constexpr int oldest_compute_capability = 75;

std::string version_text(int version) { return version == 0 ? "" : text(version / 1000, ".", version % 1000 / 10); }

void explain(GpuSurvey& survey, cudaError_t status) {
  if (survey.driver_version.empty()) {
    survey.problem = "no NVIDIA driver is installed";
    // Any driver of the runtime's major version will do.
    survey.advice = text("if this machine has an NVIDIA GPU, install a driver for CUDA ", CUDART_VERSION / 1000,
                         " or later; in a container, pass the GPU in (--gpus all)");
  } else if (status == cudaErrorInsufficientDriver) {
    survey.problem = text("the NVIDIA driver runs CUDA ", survey.driver_version, ", and Lamina was built with ",
                          survey.runtime_version);
    survey.advice = "update the driver, or build Lamina with the older toolkit (12.8 at least)";
  } else if (status == cudaErrorNoDevice) {
    survey.problem = "the NVIDIA driver sees no GPU";
    survey.advice = "check nvidia-smi, and that CUDA_VISIBLE_DEVICES does not hide it";
  } else {
    survey.problem = "CUDA did not start: " + detail::describe(status);
    survey.advice = "check nvidia-smi; after a driver update, restart the machine";
  }
}

}  // namespace

GpuSurvey survey_gpus() {
  GpuSurvey survey{.runtime_version = version_text(CUDART_VERSION)};
  if (detail::is_forked_from_cuda_user()) {
    survey.problem = "this process was forked after its parent used the GPU";
    survey.advice = "start workers with spawn or exec, or fork before the first GPU call";
    return survey;
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  survey.driver_version = version_text(driver);
  if (driver != 0) detail::note_cuda_in_use();

  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < count; ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    const int capability = properties.major * 10 + properties.minor;
    if (status != cudaSuccess || capability < oldest_compute_capability) continue;
    survey.devices.push_back(
        {index, properties.name, capability, properties.totalGlobalMem, properties.maxSurface3D[0]});
  }
  if (status != cudaSuccess) cudaGetLastError();
  if (!survey.devices.empty()) return survey;
  if (status == cudaSuccess && count > 0) {
    survey.problem = "the GPU is older than compute capability 7.5";
    survey.advice = "use a GPU from the Turing generation (2018) or later";
  } else {
    explain(survey, count == 0 && status == cudaSuccess ? cudaErrorNoDevice : status);
  }
  return survey;
}

}  // namespace lamina
