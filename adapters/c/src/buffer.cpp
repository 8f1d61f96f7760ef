// The C API for buffers in linear GPU memory, and for uploads to them.
#include "arguments.hpp"
#include "dlpack_export.hpp"
#include "ownership.hpp"

namespace lamina::c {
namespace {

BufferLayout layout_of(const lamina_buffer_info& info) {
  return {.type = enum_of(info.element_type, ElementType::boolean, "element type"),
          .extent = {info.width, info.height, info.depth},
          .channels = info.channels == 0 ? 1 : info.channels,
          .row_stride_bytes = info.row_stride_bytes,
          .slice_stride_bytes = info.slice_stride_bytes,
          .column_stride_bytes = info.column_stride_bytes};
}

Conversion conversion_of(const lamina_conversion& given) {
  return {.rescaled = given.rescaled != 0,
          .clamp = given.has_clamp != 0 ? std::optional(Conversion::Clamp{given.low, given.high}) : std::nullopt,
          .mean = given.mean,
          .deviation = given.deviation == 0 ? 1 : given.deviation};
}

DLDataType dlpack_type_of(ElementType type) {
  // DLPack's header has had kDLBool only since version 0.8.
  constexpr std::uint8_t bool_code = 6;
  constexpr std::array<std::uint8_t, 11> codes{kDLUInt,   kDLInt, kDLUInt, kDLInt,   kDLFloat, kDLFloat,
                                               kDLBfloat, kDLInt, kDLInt,  kDLFloat, bool_code};
  return {codes.at(static_cast<std::size_t>(type)), static_cast<std::uint8_t>(8 * element_bytes(type)), 1};
}

TensorAxes own_axes(const BufferLayout& layout) {
  const int size = element_bytes(layout.type);
  TensorAxes axes{
      {layout.extent.depth, layout.extent.height, layout.extent.width},
      {layout.slice_stride_bytes / size, layout.row_stride_bytes / size, layout.column_stride_bytes / size}};
  if (layout.channels > 1) {
    axes.shape.push_back(layout.channels);
    axes.strides.push_back(1);
  }
  return axes;
}

// The offsets of the lowest and the highest element from the first. Doubles cannot overflow.
std::pair<double, double> reach_of(const TensorAxes& axes) {
  std::pair reach(0.0, 0.0);
  for (std::size_t i = 0; i < axes.shape.size(); ++i) {
    if (axes.shape[i] < 1)
      throw InvalidArgument(detail::text("a tensor's axis cannot have ", axes.shape[i], " elements"));
    (axes.strides[i] < 0 ? reach.first : reach.second) +=
        static_cast<double>(axes.strides[i]) * static_cast<double>(axes.shape[i] - 1);
  }
  return reach;
}

TensorAxes checked_axes(const BufferLayout& layout, int32_t count, const int64_t* shape, const int64_t* strides) {
  TensorAxes own = own_axes(layout);
  if (count == 0) return own;
  if (count < 0) throw InvalidArgument(detail::text("a tensor cannot have ", count, " axes"));
  TensorAxes axes{{LAMINA_REQUIRED(shape), shape + count}, {LAMINA_REQUIRED(strides), strides + count}};
  if (reach_of(axes).first < reach_of(own).first || reach_of(axes).second > reach_of(own).second)
    throw InvalidArgument("the tensor's shape and strides reach outside its buffer");
  return axes;
}

const DeviceBuffer& buffer_of(const lamina_buffer* buffer) { return LAMINA_REQUIRED(buffer)->buffer; }

}  // namespace
}  // namespace lamina::c

lamina_status lamina_buffer_allocate(lamina_device* device, const lamina_buffer_info* info, lamina_buffer** buffer) {
  return c::create(buffer, [&] {
    return lamina::DeviceBuffer::allocate(LAMINA_REQUIRED(device)->device,
                                          c::layout_of(c::read_struct(LAMINA_REQUIRED(info))));
  });
}

lamina_status lamina_buffer_borrow(lamina_device* device, const lamina_buffer_info* info, void (*release)(void*),
                                   void* owner, lamina_buffer** buffer) {
  c::OwnershipTransfer transfer;
  const lamina_status status = c::create(buffer, [&] {
    const lamina_buffer_info given = c::read_struct(LAMINA_REQUIRED(info));
    return lamina::DeviceBuffer::borrow(LAMINA_REQUIRED(device)->device, given.data, c::layout_of(given),
                                        transfer.take(release, owner));
  });
  if (status == LAMINA_OK) transfer.commit();
  return status;
}

lamina_status lamina_buffer_view(const lamina_buffer* buffer, const lamina_buffer_info* info, lamina_buffer** view) {
  return c::create(view, [&] {
    const lamina_buffer_info given = c::read_struct(LAMINA_REQUIRED(info));
    return c::buffer_of(buffer).view(given.data, c::layout_of(given));
  });
}

lamina_status lamina_buffer_get_info(const lamina_buffer* buffer, lamina_buffer_info* info) {
  return c::guarded([&] {
    const lamina::BufferLayout& layout = c::buffer_of(buffer).layout();
    c::write_struct(info, {0, buffer->buffer.data(), static_cast<int32_t>(layout.type), layout.channels,
                           layout.extent.width, layout.extent.height, layout.extent.depth, 0, layout.row_stride_bytes,
                           layout.slice_stride_bytes, layout.column_stride_bytes});
  });
}

lamina_status lamina_buffer_mark_overwritten(lamina_buffer* buffer) {
  return c::guarded([&] { c::buffer_of(buffer).mark_overwritten(); });
}

lamina_status lamina_buffer_enqueue_wait(const lamina_buffer* buffer, CUstream_st* stream) {
  return c::guarded([&] { c::buffer_of(buffer).enqueue_wait(stream); });
}

lamina_status lamina_buffer_wait(const lamina_buffer* buffer) {
  return c::guarded([&] { c::buffer_of(buffer).wait(); });
}

lamina_status lamina_buffer_to_dlpack(const lamina_buffer* buffer, int32_t axis_count, const int64_t* shape,
                                      const int64_t* strides, DLManagedTensor** tensor) {
  return c::guarded([&] {
    const lamina::DeviceBuffer& own = c::buffer_of(buffer);
    LAMINA_REQUIRED(tensor);
    *tensor = c::export_dlpack({std::make_shared<lamina::DeviceBuffer>(own), own.data()}, own.device(),
                               c::dlpack_type_of(own.layout().type),
                               c::checked_axes(own.layout(), axis_count, shape, strides));
  });
}

void lamina_buffer_release(lamina_buffer* buffer) { delete buffer; }

lamina_status lamina_upload_to_buffer(lamina_uploader* uploader, const lamina_stack* const* stacks, int32_t stack_count,
                                      lamina_buffer* buffer, const lamina_conversion* conversion, CUstream_st* stream,
                                      lamina_ticket** tickets) {
  return c::guarded([&] {
    const std::vector<lamina::Stack> batch = c::stacks_of(stacks, "stacks", stack_count, "stack_count", INT32_MAX);
    std::vector<std::unique_ptr<lamina_ticket>> handles;
    handles.reserve(batch.size());
    for (lamina::Ticket& ticket : LAMINA_REQUIRED(uploader)->uploader.upload(
             batch, c::buffer_of(buffer), c::conversion_of(c::read_struct(conversion)), c::stream_if_set(stream))) {
      if (tickets == nullptr) ticket.wait();
      handles.emplace_back(new lamina_ticket{std::move(ticket)});
    }
    for (std::size_t i = 0; tickets != nullptr && i < handles.size(); ++i) tickets[i] = handles[i].release();
  });
}
