#include <dlpack/dlpack.h>

#include "boundary.hpp"
#include "handles.hpp"
#include "lamina/detail/gpu.hpp"

namespace c = lamina::c;

namespace {

bool is_depth(int32_t plane) { return c::enum_of(plane, LAMINA_PLANE_DEPTH, "plane") == LAMINA_PLANE_DEPTH; }

const void* host_plane(const lamina::Frame& frame, int32_t plane) {
  return is_depth(plane) ? static_cast<const void*>(frame.depth().data()) : frame.pixels().data();
}

const void* device_plane(const lamina::Frame& frame, int32_t plane) {
  return is_depth(plane) ? static_cast<const void*>(frame.device_depth()) : frame.device_pixels();
}

struct LentTensor {
  LentTensor(const lamina_frame& from, int32_t plane, bool on_host) : frame(from.frame) {
    const void* data = on_host ? nullptr : device_plane(frame, plane);
    if (data != nullptr) device = from.device;
    managed.dl_tensor = {const_cast<void*>(device ? data : host_plane(frame, plane)),
                         {device ? kDLCUDA : kDLCPU, device ? device->info().index : 0},
                         is_depth(plane) ? 2 : 3,
                         is_depth(plane) ? DLDataType{kDLFloat, 32, 1} : DLDataType{kDLUInt, 8, 1},
                         shape.data()};
  }

  static void end(DLManagedTensor* tensor) {
    const std::unique_ptr<LentTensor> lent(static_cast<LentTensor*>(tensor->manager_ctx));
    // A framework drops a tensor while its kernels are still queued, and the next frame would overwrite what they read.
    if (lent->device) lamina::detail::gpu_of(*lent->device)->drain_all();
  }

  lamina::Frame frame;
  std::optional<lamina::Device> device;
  std::array<std::int64_t, 3> shape{frame.size().height, frame.size().width, 4};
  DLManagedTensor managed{.manager_ctx = this, .deleter = end};
};

}  // namespace

lamina_status lamina_frame_wait(const lamina_frame* frame) {
  return c::guarded([&] { LAMINA_REQUIRED(frame)->frame.wait(); });
}

lamina_status lamina_frame_get_info(const lamina_frame* frame, lamina_frame_info* info) {
  return c::guarded([&] {
    const auto& [report, warnings] = LAMINA_REQUIRED(frame)->report.get([&] {
      lamina::FrameReport made = frame->frame.report();
      return std::pair(made, c::as_lines(made.warnings));
    });
    c::write(info, {.width = frame->frame.size().width,
                    .height = frame->frame.size().height,
                    .backend = static_cast<int32_t>(report.backend),
                    .device_index = frame->frame.device_pixels() != nullptr ? frame->device->info().index : -1,
                    .reason = report.reason.c_str(),
                    .warnings = warnings.c_str(),
                    .bytes_in = report.upload ? report.upload->bytes_in : 0,
                    .upload_ms = report.upload ? report.upload->total_ms : 0,
                    .prepare_ms = report.prepare_ms,
                    .cast_ms = report.cast_ms});
  });
}

lamina_status lamina_frame_get_host_plane(const lamina_frame* frame, int32_t plane, const void** data) {
  return c::guarded([&] { *LAMINA_REQUIRED(data) = host_plane(LAMINA_REQUIRED(frame)->frame, plane); });
}

lamina_status lamina_frame_get_device_plane(const lamina_frame* frame, int32_t plane, const void** data) {
  return c::guarded([&] { *LAMINA_REQUIRED(data) = device_plane(LAMINA_REQUIRED(frame)->frame, plane); });
}

lamina_status lamina_frame_to_dlpack(const lamina_frame* frame, int32_t plane, int32_t on_host,
                                     DLManagedTensor** tensor) {
  return c::guarded([&] {
    LAMINA_REQUIRED(tensor);
    *tensor = &(new LentTensor(*LAMINA_REQUIRED(frame), plane, on_host != 0))->managed;
  });
}

void lamina_dlpack_release(DLManagedTensor* tensor) {
  if (tensor != nullptr) tensor->deleter(tensor);
}

void lamina_frame_release(lamina_frame* frame) { delete frame; }
