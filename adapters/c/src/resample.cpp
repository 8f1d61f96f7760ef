// The C API for resampling.
#include "lamina/resample.hpp"

#include "arguments.hpp"
#include "stop.hpp"

namespace lamina::c {
namespace {

ResampleOptions resample_options_of(const lamina_resample_options& given, const std::stop_token& stop) {
  ResampleOptions own{.orientation = given.orientation != nullptr ? given.orientation : "",
                      .interpolation = enum_of(given.interpolation, Interpolation::labels, "interpolation"),
                      .smooth = given.smooth != 0,
                      .max_bytes = given.max_bytes,
                      .threads = given.threads,
                      .stop = stop};
  if (vec_of(given.spacing_mm) != Vec3{}) own.spacing_mm = vec_of(given.spacing_mm);
  if (const Extent extent{given.size[0], given.size[1], given.size[2]}; extent != Extent{}) own.extent = extent;
  if (given.like != nullptr) own.like = given.like->stack;
  if (given.uploader != nullptr) own.uploader = given.uploader->uploader;
  if (given.has_outside_value != 0) own.outside_value = given.outside_value;
  if (given.has_voxel_type != 0) own.voxel_type = enum_of(given.voxel_type, VoxelType::rgb8, "voxel type");
  return own;
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_resample(const lamina_stack* stack, const lamina_resample_options* options, lamina_stack** result,
                              char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(result);
    const lamina_resample_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    const lamina::ResampleResult resampled =
        lamina::resample(LAMINA_REQUIRED(stack)->stack, c::resample_options_of(given, stop.token));
    c::set_stacks(result, {resampled.stack}, warnings, resampled.warnings);
  });
}
