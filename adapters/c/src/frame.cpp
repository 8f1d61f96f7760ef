// The C API for frames, including their export as DLPack tensors.
#include "boundary.hpp"
#include "dlpack_export.hpp"
#include "handles.hpp"
#include "lamina/detail/gpu_resources.hpp"

namespace {

// The volume whose values are in `plane`, which is neither the pixels nor the depth.
int volume_of_plane(int32_t plane) {
  if (plane < LAMINA_PLANE_VALUES) throw lamina::InvalidArgument(lamina::detail::text("there is no plane ", plane));
  return plane - LAMINA_PLANE_VALUES;
}

const void* host_plane(const lamina::Frame& frame, int32_t plane) {
  if (plane == LAMINA_PLANE_PIXELS) return frame.pixels().data();
  return plane == LAMINA_PLANE_DEPTH ? frame.depth().data() : frame.values(volume_of_plane(plane)).data();
}

const void* device_plane(const lamina::Frame& frame, int32_t plane) {
  if (plane == LAMINA_PLANE_PIXELS) return frame.device_pixels();
  return plane == LAMINA_PLANE_DEPTH ? frame.device_depth() : frame.device_values(volume_of_plane(plane));
}

std::vector<std::int64_t> tensor_shape(const lamina_frame& from, int32_t plane) {
  const auto [width, height] = from.frame.size();
  std::vector<std::int64_t> shape{height, width};
  if (from.pose_count > 0) shape = {from.pose_count, height / from.pose_count, width};
  if (plane == LAMINA_PLANE_PIXELS) shape.push_back(4);
  return shape;
}

using Memory = std::shared_ptr<const void>;

Memory copy_on_host(const void* data, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(data);
  const auto copy = std::make_shared<std::vector<std::byte>>(first, first + bytes);
  return {copy, copy->data()};
}

Memory copy_on_device(const lamina::Device& device, const void* data, std::size_t bytes) {
  namespace detail = lamina::detail;
  const std::shared_ptr<detail::Pool>& pool = detail::pool_of(device);
  const auto allocate = [&] { return std::make_shared<detail::Buffer>(pool, lamina::MemoryPurpose::frames, bytes); };
  const std::shared_ptr<detail::Buffer> copy = pool->out_of_memory.run(allocate);
  const detail::Stream stream(pool->gpu, detail::Priority::normal);
  if (const auto& earlier_frame = copy->get().busy_until) earlier_frame->make_stream_wait(stream.get());
  pool->gpu->copy({copy->data(), data, bytes}, stream.get());
  const detail::Event copied(pool->gpu);
  copied.record(stream.get());
  copied.wait();
  return {copy, copy->data()};
}

enum class Sharing : std::uint8_t { view, copy };

// A framework drops a tensor while its kernels are still queued, and the next frame would overwrite what they read.
Memory released_when_idle(Memory memory, const lamina::Device& device) {
  const void* data = memory.get();
  return {data,
          [memory = std::move(memory), device](const void* /*data*/) { lamina::detail::gpu_of(device)->drain_all(); }};
}

DLManagedTensor* tensor_of(const lamina_frame& from, int32_t plane, bool on_host, Sharing sharing) {
  const void* data = on_host ? nullptr : device_plane(from.frame, plane);
  const std::optional<lamina::Device> device = data != nullptr ? from.device : std::nullopt;
  if (!device) data = host_plane(from.frame, plane);
  // A pixel, a depth and a value each take four bytes.
  const std::size_t bytes = std::size_t{4} * from.frame.size().width * from.frame.size().height;
  Memory memory = sharing == Sharing::view ? Memory(std::make_shared<lamina::Frame>(from.frame), data)
                  : device                 ? copy_on_device(*device, data, bytes)
                                           : copy_on_host(data, bytes);
  if (device) memory = released_when_idle(std::move(memory), *device);
  return c::export_dlpack(std::move(memory), device,
                          plane == LAMINA_PLANE_PIXELS ? DLDataType{kDLUInt, 8, 1} : DLDataType{kDLFloat, 32, 1},
                          {tensor_shape(from, plane)});
}

lamina_status export_tensor(const lamina_frame* frame, int32_t plane, int32_t on_host, Sharing sharing,
                            DLManagedTensor** tensor) {
  return c::guarded([&] {
    LAMINA_REQUIRED(tensor);
    *tensor = tensor_of(*LAMINA_REQUIRED(frame), plane, on_host != 0, sharing);
  });
}

}  // namespace

lamina_status lamina_frame_get_warnings(const lamina_frame* frame, const char** warnings) {
  return c::guarded([&] { *LAMINA_REQUIRED(warnings) = LAMINA_REQUIRED(frame)->warnings.c_str(); });
}

lamina_status lamina_frame_wait(const lamina_frame* frame) {
  return c::guarded([&] { LAMINA_REQUIRED(frame)->frame.wait(); });
}

lamina_status lamina_frame_get_info(const lamina_frame* frame, lamina_frame_info* info) {
  return c::guarded([&] {
    const lamina::FrameReport& report = LAMINA_REQUIRED(frame)->report.get([&] { return frame->frame.report(); });
    c::write_struct(info, {.width = frame->frame.size().width,
                           .height = frame->frame.size().height,
                           .backend = static_cast<int32_t>(report.backend),
                           .device_index = frame->frame.device_pixels() != nullptr ? frame->device->info().index : -1,
                           .reason = report.reason.c_str(),
                           .warnings = frame->warnings.c_str(),
                           .bytes_in = report.upload ? report.upload->bytes_in : 0,
                           .upload_ms = report.upload ? report.upload->total_ms : 0,
                           .prepare_ms = report.prepare_ms,
                           .cast_ms = report.cast_ms,
                           .pose_count = frame->pose_count,
                           .level = report.pyramid.value_or(lamina::LevelReport{}).level});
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
  return export_tensor(frame, plane, on_host, Sharing::view, tensor);
}

lamina_status lamina_frame_copy_to_dlpack(const lamina_frame* frame, int32_t plane, int32_t on_host,
                                          DLManagedTensor** tensor) {
  return export_tensor(frame, plane, on_host, Sharing::copy, tensor);
}

void lamina_dlpack_release(DLManagedTensor* tensor) {
  if (tensor != nullptr) tensor->deleter(tensor);
}

void lamina_frame_release(lamina_frame* frame) { delete frame; }
