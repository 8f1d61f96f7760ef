// Checks the options of a resampling, plans it, allocates its result and runs it.
#include "lamina/resample.hpp"

#include <algorithm>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/huge_pages.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "lamina/device_stack.hpp"
#include "resample/device_resample.hpp"
#include "resample/grid.hpp"
#include "resample/host_loops.hpp"

namespace lamina {
namespace {

namespace resampling = detail::resampling;

constexpr detail::Names<Interpolation, 5> interpolation_names{"interpolation",
                                                              {"auto", "nearest", "linear", "cubic", "labels"}};

resampling::Resampled resample_on_host(const Snapshot& source, const Placement& grid,
                                       const resampling::ValuePlan& values, const ResampleOptions& options) {
  const resampling::Plan plan(source, source.slices(), grid, values, options.smooth);
  const float outside = stored_outside_value(
      plan, values, [&] { return resampling::least_value(source, options.threads, options.stop); });
  Stack result = Stack::allocate(values.type, grid.extent(), grid.geometry(), values.metadata, {.contiguous = true});
  Edit edit = result.edit();
  edit.set_rescale(values.rescale);
  std::byte* voxels = edit.bytes(0).data();
  detail::ask_for_huge_pages(voxels, grid.extent().voxel_count() * voxel_bytes(values.type));
  return {result, resampling::run_on_host(plan, outside, voxels, options.threads, options.stop)};
}

std::vector<std::string> resampling_warnings(const Metadata& own, const ResampleOptions& options, bool is_any_inside) {
  std::vector<std::string> warnings;
  const std::string other_frame = options.like ? options.like->metadata().frame_of_reference : "";
  if (!own.frame_of_reference.empty() && !other_frame.empty() && own.frame_of_reference != other_frame) {
    warnings.emplace_back(
        "the new grid has another frame of reference than the stack, so they may not line up; align them first");
  }
  if (!is_any_inside) {
    warnings.emplace_back(
        "no voxel of the new grid lies inside the stack, so the result is blank; check their origins and orientations");
  }
  if (options.spacing_mm && !own.has_spacing)
    warnings.emplace_back("the stack's voxel size is not known, so the new spacing rests on an assumed one");
  if (!options.orientation.empty() && !own.has_orientation)
    warnings.emplace_back("the stack's orientation is not known, so the new orientation rests on an assumed one");
  return warnings;
}

}  // namespace

Interpolation parse_interpolation(std::string_view name) { return interpolation_names.parse(name); }

void check_resample_options(const ResampleOptions& options) {
  using detail::text;
  if (options.like && (options.spacing_mm || options.extent || !options.orientation.empty()))
    throw InvalidArgument("another stack's grid fixes the spacing, the size and the orientation; leave those out");
  if (const auto& mm = options.spacing_mm; mm && (!is_finite(*mm) || std::min({mm->x, mm->y, mm->z}) <= 0)) {
    throw InvalidArgument(
        text("the new spacing is ", mm->x, " x ", mm->y, " x ", mm->z, " mm; each must be finite and above 0"));
  }
  if (const auto& size = options.extent; size && std::min({size->width, size->height, size->depth}) < 1) {
    throw InvalidArgument(
        text("the new size is ", size->width, " x ", size->height, " x ", size->depth, "; each must be at least 1"));
  }
  if (!options.orientation.empty()) static_cast<void>(detail::resampling::parse_orientation(options.orientation));
  if (!interpolation_names.has(options.interpolation))
    throw InvalidArgument(text("there is no interpolation ", static_cast<int>(options.interpolation)));
  if (options.smooth && options.interpolation == Interpolation::nearest)
    throw InvalidArgument("the interpolation nearest cannot smooth; use linear, or labels for a label map");
  if (options.voxel_type > VoxelType::rgb8)
    throw InvalidArgument(text("there is no voxel type ", static_cast<int>(*options.voxel_type)));
  detail::check_thread_limit(options.threads);
}

ResampleResult resample(const Stack& stack, const ResampleOptions& options) {
  check_resample_options(options);
  const Snapshot source = stack.snapshot();
  if (source.extent().depth == 0) throw InvalidArgument("the stack has no slices to resample");
  const resampling::ValuePlan values = resampling::plan_values(source, options);
  const Placement grid = resampling::choose_grid(source.placement(), options, values.type);
  detail::check_not_stopped(options.stop);

  std::optional<Uploader> uploader = options.uploader;
  if (const auto buffer = device_buffer_of(stack); buffer && !uploader) uploader.emplace(buffer->device());
  const bool uses_gpu = uploader && suits_device(source, grid, values, options.smooth);
  auto [result, is_any_inside] = uses_gpu ? resample_on_device(*uploader, source, grid, values, options.smooth)
                                          : resample_on_host(source, grid, values, options);
  if (uses_gpu && !options.uploader) result = resampling::moved_to_host(result, options.threads);
  if (!uses_gpu && options.uploader) result = resampling::moved_to_device(*options.uploader, result);
  return {result, resampling_warnings(source.metadata(), options, is_any_inside)};
}

}  // namespace lamina
