// A quick way to interpolate slices that are unevenly spaced, for which there is no vector loop.
#pragma once

#include <array>
#include <type_traits>

#include "resample/plan.hpp"
#include "resample/sample.hpp"

namespace lamina::detail::resampling {

inline bool suits_uneven_loop(const Plan& plan) {
  const Source& source = plan.source;
  return !source.z.is_even && source.is_aligned && source.interpolation == Interpolation::linear &&
         plan.result_type == VoxelType::float32;
}

/// Fills the result's first slice. Between two slices of the source, z maps linearly to a slice number with a fraction,
/// and there the source is like an even one. Edges and gaps take the general path.
template <class Voxel>
void sample_uneven_slice_of(const Plan& plan, float outside, float* result) {
  const Source source = plan.source;
  Source even = source;
  even.z.is_even = true;
  std::array<std::array<float, max_plain_taps>, 3> weights{};
  const TapStorage storage{weights[0].data(), weights[1].data(), weights[2].data()};
  int low = 0;
  for (int y = 0; y < plan.result_extent.height; ++y) {
    const Vec3 origin = plan.row_origin(y, 0);
    for (int x = 0; x < plan.result_extent.width; ++x, ++result) {
      const Vec3 point = origin + plan.column_step * x;
      while (low > 0 && point.z < source.z.centre(low)) --low;
      while (low + 2 < source.z.count && point.z >= source.z.centre(low + 1)) ++low;
      const double fraction = (point.z - source.z.centre(low)) / (source.z.centre(low + 1) - source.z.centre(low));
      const Vec3 mapped{point.x, point.y, low + fraction};
      if (source.z.run_last(low) > low && is_trilinear(even, mapped, even.voxel_at(mapped))) {
        *result = trilinear<Voxel>(even, mapped, 0);
      } else {
        const Index nearest = source.voxel_at(point);
        *result = nearest.z < 0 ? outside : sample<Voxel>(source, point, nearest, 0, storage);
      }
    }
  }
}

inline void sample_uneven_slice(const Plan& plan, float outside, float* result) {
  visit_voxel_type(plan.source_type, [&]<class Voxel>(Voxel /*zero*/) {
    if constexpr (std::is_arithmetic_v<Voxel>) sample_uneven_slice_of<Voxel>(plan, outside, result);
  });
}

}  // namespace lamina::detail::resampling
