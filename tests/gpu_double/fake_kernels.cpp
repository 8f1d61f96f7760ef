#include "gpu_double/fake_kernels.hpp"

#include <map>
#include <stdexcept>
#include <string>

#include "buffer/linear_target.hpp"
#include "buffer/voxel_kernels.hpp"
#include "cuda/cast_kernels.hpp"
#include "cuda/light_kernels.hpp"
#include "download/tile_kernel.hpp"
#include "gpu_double/fake_array.hpp"
#include "packed/unpack_kernel.hpp"
#include "resample/resample_kernel.hpp"
#include "transfer/copy_kernel.hpp"

namespace lamina::test {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

template <class Kernel>
void run_block(const Kernel& kernel, ThreadIndex place) {
  for (; place.thread < Kernel::threads; ++place.thread) kernel.template run<FakeAccess>(place);
}

// Threads go in the opposite order in every other block, so that one that needs another's work of the same step fails.
template <RunsInSteps Kernel>
void run_block(const Kernel& kernel, ThreadIndex place) {
  typename Kernel::Shared shared;
  std::memset(static_cast<void*>(&shared), 0xCD, sizeof shared);
  for (unsigned step = 0; step < kernel.steps(place); ++step) {
    for (unsigned i = 0; i < Kernel::threads; ++i) {
      place.thread = place.block_x % 2 == 0 ? i : Kernel::threads - 1 - i;
      kernel.template run<FakeAccess>(place, step, shared);
    }
  }
}

template <class Kernel>
std::function<void()> bind(const Launch& launch) {
  Kernel kernel;
  std::memcpy(&kernel, launch.argument.data(), sizeof kernel);
  return [kernel, grid = launch.grid] {
    for (unsigned y = 0; y < grid.blocks_y; ++y) {
      for (unsigned x = 0; x < grid.blocks_x; ++x) run_block(kernel, {x, y, grid.blocks_x, 0});
    }
  };
}

template <class... Kernels>
auto by_name() {
  return std::map<std::string, std::function<void()> (*)(const Launch&)>{{Kernels::name, bind<Kernels>}...};
}

}  // namespace

std::function<void()> emulate(const Launch& launch) {
  static const auto kernels = by_name<
      CopyKernel<SurfaceTarget>, CopyKernel<LinearTarget>, packed::UnpackKernel<SurfaceTarget>,
      packed::UnpackKernel<LinearTarget>, DeviceCopyKernel<SurfaceTarget>, DeviceCopyKernel<LinearTarget>, GatherKernel,
      SliceRangeKernel, download::TileKernel, resampling::ResampleKernel<resampling::max_plain_taps>,
      resampling::ResampleKernel<resampling::max_device_taps>, CompositeKernel<Generality::plain>,
      CompositeKernel<Generality::one_volume>, CompositeKernel<Generality::any>, ProjectionKernel<Generality::plain>,
      ProjectionKernel<Generality::one_volume>, ProjectionKernel<Generality::any>, ProjectionKernel<Generality::maxima>,
      ProjectionKernel<Generality::common>, ProjectionKernel<Generality::layers>, CompositeKernel<Generality::common>,
      CompositeKernel<Generality::layers>, PathKernel<Generality::plain>, PathKernel<Generality::common>,
      PathKernel<Generality::layers>, PathKernel<Generality::any>, PathImageKernel, LampKernel<Generality::plain>,
      LampKernel<Generality::common>, LampKernel<Generality::layers>, OpticalDepthKernel, LightKernel, RangeKernel,
      ClassifyKernel, DistancePassKernel, DistanceKernel>();
  const Grid& grid = launch.grid;
  if (grid.blocks_x == 0 || grid.blocks_y == 0 || grid.blocks_y > 65'535 || launch.argument.size() > 4096) {
    throw std::logic_error(std::string(launch.name) + " has a launch shape that CUDA refuses");
  }
  return kernels.at(launch.name)(launch);
}

}  // namespace lamina::test
