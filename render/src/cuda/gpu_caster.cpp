#include "cuda/gpu_caster.hpp"

#include "cuda/kernels.hpp"

namespace lamina::detail {
namespace {

// The texture unit interpolates to 16 bits: whole numbers for 16-bit voxels, which would show as steps in a mask of
// zeros and ones. It serves where that is too little to move the transfer function or the window by a 64th.
bool can_filter(const CastPlan& plan, VoxelType type) {
  const ray::VolumeLayout& layout = plan.cast.layout;
  // It reads -128 as -127.
  if (!layout.uniform || type == VoxelType::int8) return false;
  const double quantum = type == VoxelType::float32 ? 0 : type == VoxelType::uint8 ? 1.0 / 257 : 1;
  return plan.transfer.steepest_ramp >= 64 * quantum * std::abs(layout.slope);
}

template <bool Mip, bool Filtered>
void launch_cast(const WorkQueue& queue, const ray::Cast& cast, const VolumeTexture& texture, std::uint32_t* pixels) {
  using Kernel = CastKernel<Mip, Filtered>;
  launch(*queue.gpu, Kernel{cast, texture, pixels}, divide_up<unsigned>(cast.width, Kernel::side),
         divide_up<unsigned>(cast.height, Kernel::side), queue.stream.get());
}

auto choose_launch(const CastPlan& plan, VoxelType type) {
  const bool filtered = can_filter(plan, type);
  if (plan.mode == Mode::mip) return filtered ? launch_cast<true, true> : launch_cast<true, false>;
  return filtered ? launch_cast<false, true> : launch_cast<false, false>;
}

}  // namespace

GpuCaster::GpuCaster(const Device& device, const RendererOptions& options)
    : skip_(options.skip_empty_space),
      uploader_(device, {.strategy = options.strategy, .threads = options.threads}),
      queue_(std::make_shared<WorkQueue>(gpu_of(device))),
      frame_memory_(std::make_shared<FrameMemory>(gpu_of(device))),
      segments_(queue_) {}

std::shared_ptr<FrameSource> GpuCaster::cast(const Stack& stack, const Snapshot& snapshot, const CastPlan& plan) {
  queue_->gpu->check_usable();
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Resident> resident = cache_.of(stack, queue_);
  try {
    return cast(*resident, snapshot, plan);
  } catch (const OutOfDeviceMemory&) {
    if (!cache_.keep_only(stack.id())) throw;
    return cast(*resident, snapshot, plan);
  }
}

std::shared_ptr<FrameSource> GpuCaster::cast(Resident& resident, const Snapshot& snapshot, const CastPlan& plan) {
  CudaStream stream = queue_->stream.get();
  const Ticket ticket = uploader_.upload(snapshot, resident.volume);
  const VolumeTexture texture = ticket.texture();
  auto frame = std::make_shared<DeviceFrame>(frame_memory_, Size{plan.cast.width, plan.cast.height});
  try {
    resident.slices.assign(plan.slices);
    segments_.assign(plan.transfer.segments);
    ray::Cast cast = plan.cast;
    cast.layout.slices = resident.slices.data();
    cast.transfer.segments = segments_.data();
    cast.least_transmittance = early_termination;

    ticket.enqueue_wait(stream);
    frame->began.record(stream);
    if (skip_ && !plan.slices.empty()) cast.bricks = resident.bricks.update(snapshot, plan, cast.layout, texture);
    frame->prepared.record(stream);
    choose_launch(plan, texture.voxel_type)(*queue_, cast, texture, frame->device_pixels());
    frame->drawn->record(stream);
    ticket.protect_until_done(stream);
  } catch (...) {
    // No event guards the array and the frame against what was queued so far.
    queue_->stream.drain();
    throw;
  }
  frame->upload_report = deferred_report(ticket);
  return frame;
}

}  // namespace lamina::detail
