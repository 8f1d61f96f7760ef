#include "resample/device_resample.hpp"

#include <algorithm>

#include "buffer/buffer_destination.hpp"
#include "buffer/buffer_voxels.hpp"
#include "lamina/detail/huge_pages.hpp"
#include "lamina/device_stack.hpp"
#include "resample/resample_kernel.hpp"

namespace lamina::detail::resampling {
namespace {

DeviceBuffer allocate_voxels(const Device& device, VoxelType type, Extent extent) {
  return DeviceBuffer::allocate(device, {element_type_of(type), extent, type == VoxelType::rgb8 ? 3 : 1});
}

// The snapshot's slices, as they lie in a buffer.
std::vector<Slice> slices_in(const std::byte* first, const BufferLayout& layout, const Snapshot& snapshot) {
  std::vector<Slice> slices(snapshot.extent().depth);
  for (int z = 0; z < std::ssize(slices); ++z)
    slices[z] = {first + z * layout.slice_stride_bytes, layout.row_stride_bytes, snapshot.rescale(z)};
  return slices;
}

template <class Axis>
int most_taps(const Axis& axis, double footprint) {
  int radius = 0;
  for (int voxel = 0; footprint > 0 && voxel < axis.count && radius < max_device_taps; ++voxel) {
    const Gaussian<Axis> gaussian(axis, voxel, footprint);
    radius = std::max({radius, voxel - gaussian.first, gaussian.last - voxel});
  }
  return std::min(axis.count, max_plain_taps + 2 * radius);
}

// The plan's lists in GPU memory, followed by the kernel's flag.
class DevicePlan {
 public:
  DevicePlan(const Device& device, const Plan& plan)
      : slices_(std::as_bytes(std::span(plan.source.z.slices, plan.source.z.count))),
        origins_(std::as_bytes(std::span(plan.slice_origins))),
        memory_(allocate_table(device, slices_.size() + origins_.size() + sizeof(std::uint32_t))) {}

  [[nodiscard]] std::uint32_t* flag() const { return reinterpret_cast<std::uint32_t*>(origins() + origins_.size()); }

  template <int MaxTaps>
  void launch_kernel(Gpu& gpu, const Plan& plan, float outside, const DeviceBuffer& result, CudaStream stream) const {
    std::vector<std::byte> bytes(memory_->bytes());
    std::ranges::copy(origins_, std::ranges::copy(slices_, bytes.begin()).out);
    gpu.copy({memory_->data(), bytes.data(), bytes.size()}, stream);
    ResampleKernel<MaxTaps> kernel{.source = plan.source,
                                   .column_step = plan.column_step,
                                   .row_step = plan.row_step,
                                   .slice_origins = reinterpret_cast<const Vec3*>(origins()),
                                   .outside = outside,
                                   .result = LinearView::of(result),
                                   .is_any_inside = flag()};
    kernel.source.z.slices = memory_->data<SourceSlice>();
    const auto [width, height, depth] = plan.result_extent;
    const auto blocks = static_cast<unsigned>(divide_up<std::int64_t>(std::int64_t{width} * height, kernel.threads));
    for (; kernel.first_z < depth; kernel.first_z += max_grid_rows)
      launch(gpu, kernel, blocks, std::min(depth - kernel.first_z, max_grid_rows), stream);
  }

 private:
  [[nodiscard]] std::byte* origins() const { return memory_->data() + slices_.size(); }

  std::span<const std::byte> slices_;
  std::span<const std::byte> origins_;
  std::unique_ptr<Buffer> memory_;
};

}  // namespace

bool suits_device(const Snapshot& source, const Placement& grid, const ValuePlan& values, bool smooth) {
  if (std::max(source.extent().width, source.extent().height) > max_buffer_slice_side) return false;
  if (!smooth) return true;
  const Plan plan(source, slices_in(nullptr, {}, source), grid, values, smooth);
  const Source& own = plan.source;
  return std::max({most_taps(own.x, own.footprint.x), most_taps(own.y, own.footprint.y),
                   most_taps(own.z, own.footprint.z)}) <= max_device_taps;
}

Resampled resample_on_device(const Uploader& uploader, const Snapshot& source, const Placement& grid,
                             const ValuePlan& values, bool smooth) {
  const Device& device = uploader.device();
  const std::shared_ptr<Gpu>& gpu = gpu_of(device);
  const DeviceBuffer copy = allocate_voxels(device, source.voxel_type(), source.extent());
  const DeviceBuffer result = allocate_voxels(device, values.type, grid.extent());
  const Ticket ticket = uploader.upload(source, copy);
  // The rest is prepared while the slices travel.
  const Plan plan(source, slices_in(static_cast<const std::byte*>(copy.data()), copy.layout(), source), grid, values,
                  smooth);
  const DevicePlan tables(device, plan);
  const Stack stack = borrow_device_stack(
      result, {.geometry = grid.geometry(), .rescale = values.rescale, .metadata = values.metadata});
  const Event done(gpu);
  std::uint32_t is_any_inside = 0;
  const Stream stream(gpu, Priority::normal);
  result.enqueue_wait(stream.get());
  ticket.enqueue_wait(stream.get());

  const float outside = stored_outside_value(
      plan, values, [&] { return least_value(source, BufferVoxels(copy, stream.get()).slice_ranges(NAN)); });
  if (smooth) {
    tables.launch_kernel<max_device_taps>(*gpu, plan, outside, result, stream.get());
  } else {
    tables.launch_kernel<max_plain_taps>(*gpu, plan, outside, result, stream.get());
  }
  gpu->copy({&is_any_inside, tables.flag(), sizeof is_any_inside}, stream.get());
  done.record(stream.get());
  done.wait();
  return {stack, is_any_inside != 0};
}

Stack moved_to_device(const Uploader& uploader, const Stack& on_host) {
  const Snapshot snapshot = on_host.snapshot();
  const DeviceBuffer buffer = allocate_voxels(uploader.device(), snapshot.voxel_type(), snapshot.extent());
  uploader.upload(snapshot, buffer).wait();
  return borrow_device_stack(
      buffer,
      {.geometry = snapshot.placement().geometry(), .rescale = snapshot.rescale(0), .metadata = snapshot.metadata()});
}

Stack moved_to_host(const Stack& on_device, int threads) {
  const Snapshot snapshot = on_device.snapshot();
  const DeviceBuffer& buffer = BufferVoxels::of(on_device)->buffer;
  Stack stack = Stack::allocate(snapshot.voxel_type(), snapshot.extent(), snapshot.placement().geometry(),
                                snapshot.metadata(), {.contiguous = true});
  Edit edit = stack.edit();
  edit.set_rescale(snapshot.rescale(0));
  const std::span voxels(edit.bytes(0).data(), snapshot.extent().voxel_count() * voxel_bytes(snapshot.voxel_type()));
  ask_for_huge_pages(voxels.data(), voxels.size());
  Downloader(buffer.device(), {.threads = threads}).download(buffer, voxels);
  return stack;
}

}  // namespace lamina::detail::resampling
