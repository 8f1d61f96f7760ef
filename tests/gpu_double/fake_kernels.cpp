#include "gpu_double/fake_kernels.hpp"

#include <map>
#include <stdexcept>
#include <string>

#include "copy_kernel.hpp"
#include "cuda/kernels.hpp"
#include "gpu_double/fake_array.hpp"

namespace lamina::test {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

template <class Kernel>
std::function<void()> bind(const Launch& launch) {
  Kernel kernel;
  std::memcpy(&kernel, launch.argument.data(), sizeof kernel);
  return [kernel, grid = launch.grid] {
    for (unsigned y = 0; y < grid.blocks_y; ++y) {
      for (unsigned x = 0; x < grid.blocks_x; ++x) {
        for (unsigned thread = 0; thread < grid.threads; ++thread) {
          kernel.template run<FakeAccess>({x, y, grid.blocks_x, thread});
        }
      }
    }
  };
}

template <class... Kernels>
auto by_name() {
  return std::map<std::string, std::function<void()> (*)(const Launch&)>{{Kernels::name, bind<Kernels>}...};
}

}  // namespace

std::function<void()> emulate(const Launch& launch) {
  static const auto kernels =
      by_name<CopyKernel, CastKernel<false, false>, CastKernel<false, true>, CastKernel<true, false>,
              CastKernel<true, true>, RangeKernel, MarkKernel, SpreadKernel>();
  const Grid& grid = launch.grid;
  if (grid.blocks_x == 0 || grid.blocks_y == 0 || grid.blocks_y > 65'535 || launch.argument.size() > 4096) {
    throw std::logic_error(std::string(launch.name) + " has a launch shape that CUDA refuses");
  }
  return kernels.at(launch.name)(launch);
}

}  // namespace lamina::test
