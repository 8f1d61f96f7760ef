#pragma once

#include "cuda/brick_kernels.hpp"
#include "ray/light_volume.hpp"

// The bodies of the kernels that build a light volume. Each thread takes one cell. See lamina/detail/kernel.hpp.
namespace lamina::detail {

struct OpticalDepthKernel : BrickKernel {
  static constexpr const char* name = "the optical depth kernel";

  ray::Cast cast;
  float* depths = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (ray::Int3 cell; find_brick(place, cell))
      depths[grid.index(cell)] =
          ray::optical_depth<TextureReader<Access, Generality::any>>(cast, cast.illumination->grid, cell);
  }
};

struct LightKernel : BrickKernel {
  static constexpr const char* name = "the light volume kernel";

  ray::LightPass pass;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (ray::Int3 cell; find_brick(place, cell)) pass.run(cell);
  }
};

}  // namespace lamina::detail
