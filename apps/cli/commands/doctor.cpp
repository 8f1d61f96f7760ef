// `lamina doctor`: describes the CPU, the driver and each GPU, and renders a test picture on each.
#include "commands/doctor.hpp"

#include <fmt/format.h>

#include <thread>

#include "lamina/detail/text.hpp"
#include "lamina/lamina.hpp"
#include "machine.hpp"

namespace lamina::cli {
namespace {

void print_line(std::string_view topic, std::string_view finding) { fmt::print("{:<10}{}\n", topic, finding); }

// 32 mm at an opacity of 0.05 a millimetre stop 1 - 0.95^32 = 80.6% of the light.
std::string self_test(const RendererOptions& options) {
  constexpr int expected_alpha = 206;
  Scene scene{.size = {1, 1}, .transfer_function = {.opacity = {{0, 0.05}}}, .background = std::nullopt};
  scene.camera.projection = Projection::orthographic;
  const int alpha = Renderer(options).render(Stack::allocate(VoxelType::int16, {32, 32, 32}), scene).pixels()[3];
  if (std::abs(alpha - expected_alpha) > 2) {
    throw Error(fmt::format("the {} back end drew a test picture wrongly (alpha {}, not {}); please report this",
                            to_string(options.backend), alpha, expected_alpha));
  }
  return "a test picture came out right";
}

void check_cpu() {
  print_line("CPU", cpu_name());
  const int online = static_cast<int>(std::thread::hardware_concurrency());
  print_line("cores", usable_cores() < online
                          ? fmt::format("{} of {}; the CPU affinity or a container's quota allows no more",
                                        usable_cores(), online)
                          : fmt::format("{}", usable_cores()));
  print_line("features", cpu_features());
  print_line("", self_test({.backend = Backend::cpu}));
}

bool gpu_passes_self_test(const DeviceInfo& info) {
  print_line(fmt::format("GPU {}", info.index),
             fmt::format("{}, {}, compute capability {}.{}, volumes up to {} voxels a side", info.name,
                         detail::bytes_text(info.memory_bytes), info.compute_capability / 10,
                         info.compute_capability % 10, info.max_volume_side));
  try {
    print_line("", self_test({.backend = Backend::cuda, .device = Device::open(info.index)}));
    return true;
  } catch (const DeviceError& error) {
    print_line("", error.what());
    return false;
  }
}

}  // namespace

void run_doctor() {
  const GpuSurvey survey = survey_gpus();
  print_line("Lamina",
             fmt::format("{}, built {}", version(),
                         survey.runtime_version.empty() ? "without CUDA" : "with CUDA " + survey.runtime_version));
  check_cpu();
  if (!survey.runtime_version.empty()) {
    print_line("driver", survey.driver_version.empty() ? "none" : "runs CUDA up to " + survey.driver_version);
  }
  std::vector<bool> works;
  for (const DeviceInfo& info : survey.devices) works.push_back(gpu_passes_self_test(info));
  if (works.empty()) {
    print_line("GPU", "none: " + survey.problem);
    print_line("to do", survey.advice);
  }
  fmt::print("\n{}\n", !works.empty() && works.front()
                           ? "Lamina will render on the GPU."
                           : "Lamina will render on the CPU: the same pictures, more slowly.");
}

}  // namespace lamina::cli
