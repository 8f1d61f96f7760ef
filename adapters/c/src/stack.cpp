// The C API for stacks, snapshots and edits.
#include "boundary.hpp"
#include "handles.hpp"
#include "lamina/phantom.hpp"
#include "ownership.hpp"

namespace lamina::c {
namespace {

Rescale rescale_of(double slope, double intercept) {
  return slope != 0 || intercept != 0 ? Rescale{slope, intercept} : Rescale{};
}

Metadata metadata_of(const char* modality, const char* unit) {
  return {modality != nullptr ? modality : "", unit != nullptr ? unit : ""};
}

Slice take_slice(const lamina_slice& given, OwnershipTransfer& transfer) {
  return {given.data, given.row_stride_bytes, rescale_of(given.slope, given.intercept),
          transfer.take(given.release, given.owner)};
}

Geometry geometry_of(const lamina_geometry* geometry, int depth) {
  const lamina_geometry given = read_struct(geometry);
  Geometry result{.origin_mm = vec_of(given.origin_mm)};
  const auto take_if_set = [](auto& field, const double* xyz) {
    if (vec_of(xyz) != Vec3{}) field = vec_of(xyz);
  };
  take_if_set(result.spacing_mm, given.spacing_mm);
  take_if_set(result.x_axis, given.x_axis);
  take_if_set(result.y_axis, given.y_axis);
  take_if_set(result.z_axis, given.z_axis);
  for (int z = 0; z < depth && given.slice_positions_mm != nullptr; ++z)
    result.slice_positions_mm.push_back(vec_of(given.slice_positions_mm + 3 * z));
  return result;
}

Stack borrow(const lamina_stack_info& info, const lamina_slice* slices, const lamina_geometry* geometry,
             OwnershipTransfer& transfer) {
  if (info.depth < 0) throw InvalidArgument(detail::text("a stack cannot have ", info.depth, " slices"));
  if (info.depth > max_slice_count)
    throw Unsupported(detail::text(info.depth, " slices are past the limit of ", max_slice_count));
  std::vector<Slice> taken;
  taken.reserve(info.depth);
  for (int z = 0; z < info.depth; ++z)
    taken.push_back(take_slice(read_struct_at(LAMINA_REQUIRED(slices), z), transfer));
  return Stack::borrow(std::move(taken), enum_of(info.voxel_type, VoxelType::rgb8, "voxel type"),
                       {info.width, info.height}, geometry_of(geometry, info.depth),
                       metadata_of(info.modality, info.unit));
}

Stack borrow(const DeviceBuffer& buffer, const lamina_device_stack_options& given, const lamina_geometry* geometry) {
  const int depth = buffer.layout().extent.depth;
  Stack stack =
      borrow_device_stack(buffer, {stream_if_set(given.stream), geometry_of(geometry, depth),
                                   rescale_of(given.slope, given.intercept), metadata_of(given.modality, given.unit)});
  if (given.rescales == nullptr) return stack;
  Edit edit = stack.edit();
  for (int z = 0; z < depth; ++z) edit.set_rescale(z, rescale_of(given.rescales[2 * z], given.rescales[2 * z + 1]));
  return stack;
}

void write_info(VoxelType type, Extent extent, const Metadata& metadata, lamina_stack_info* info) {
  write_struct(info, {0, static_cast<int32_t>(type), extent.width, extent.height, extent.depth,
                      metadata.modality.c_str(), metadata.unit.c_str()});
}

void write_geometry(const Geometry& own, lamina_geometry* geometry) {
  lamina_geometry result{};
  set_vec(result.spacing_mm, own.spacing_mm);
  set_vec(result.origin_mm, own.origin_mm);
  set_vec(result.x_axis, own.x_axis);
  set_vec(result.y_axis, own.y_axis);
  set_vec(result.z_axis, own.z_axis.value());
  write_struct(geometry, result);
}

void write_slice(const Snapshot& snapshot, int z, lamina_slice* slice, double* position_mm) {
  // This also checks `z`.
  const Vec3 position = snapshot.placement().voxel_center_mm({0, 0, z});
  if (slice != nullptr) {
    const Slice& own = snapshot.slices()[z];
    write_struct(slice, {0, own.data, own.row_stride_bytes, own.rescale.slope, own.rescale.intercept});
  }
  if (position_mm != nullptr) set_vec(position_mm, position);
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_stack_borrow(const lamina_stack_info* info, const lamina_slice* slices,
                                  const lamina_geometry* geometry, lamina_stack** stack) {
  c::OwnershipTransfer transfer;
  const lamina_status status =
      c::create(stack, [&] { return c::borrow(c::read_struct(LAMINA_REQUIRED(info)), slices, geometry, transfer); });
  if (status == LAMINA_OK) transfer.commit();
  return status;
}

lamina_status lamina_stack_borrow_buffer(const lamina_buffer* buffer, const lamina_device_stack_options* options,
                                         const lamina_geometry* geometry, lamina_stack** stack) {
  return c::create(stack,
                   [&] { return c::borrow(LAMINA_REQUIRED(buffer)->buffer, c::read_struct(options), geometry); });
}

lamina_status lamina_stack_get_buffer(const lamina_stack* stack, lamina_buffer** buffer) {
  return c::guarded([&] {
    LAMINA_REQUIRED(buffer);
    const std::optional<lamina::DeviceBuffer> own = lamina::device_buffer_of(LAMINA_REQUIRED(stack)->stack);
    *buffer = own ? new lamina_buffer{*own} : nullptr;
  });
}

lamina_status lamina_stack_set_stream(lamina_stack* stack, CUstream_st* stream) {
  return c::guarded([&] { lamina::set_stream(LAMINA_REQUIRED(stack)->stack, c::stream_if_set(stream)); });
}

lamina_status lamina_stack_phantom(lamina_stack** stack) { return c::create(stack, lamina::make_phantom); }

void lamina_stack_release(lamina_stack* stack) { delete stack; }

lamina_status lamina_stack_get_info(const lamina_stack* stack, lamina_stack_info* info) {
  return c::guarded([&] {
    const lamina::Stack& own = LAMINA_REQUIRED(stack)->stack;
    c::write_info(own.voxel_type(), own.extent(), stack->metadata, info);
  });
}

lamina_status lamina_stack_get_geometry(const lamina_stack* stack, lamina_geometry* geometry) {
  return c::guarded([&] { c::write_geometry(LAMINA_REQUIRED(stack)->stack.placement().geometry(), geometry); });
}

lamina_status lamina_stack_get_slice(const lamina_stack* stack, int32_t z, lamina_slice* slice, double position_mm[3]) {
  return c::guarded([&] { c::write_slice(LAMINA_REQUIRED(stack)->stack.snapshot(), z, slice, position_mm); });
}

lamina_status lamina_stack_snapshot(const lamina_stack* stack, lamina_snapshot** snapshot) {
  return c::create(snapshot, [&] { return LAMINA_REQUIRED(stack)->stack.snapshot(); });
}

lamina_status lamina_snapshot_get_info(const lamina_snapshot* snapshot, lamina_stack_info* info) {
  return c::guarded([&] {
    const lamina::Snapshot& own = LAMINA_REQUIRED(snapshot)->snapshot;
    c::write_info(own.voxel_type(), own.extent(), own.metadata(), info);
  });
}

lamina_status lamina_snapshot_get_geometry(const lamina_snapshot* snapshot, lamina_geometry* geometry) {
  return c::guarded([&] { c::write_geometry(LAMINA_REQUIRED(snapshot)->snapshot.placement().geometry(), geometry); });
}

lamina_status lamina_snapshot_get_slice(const lamina_snapshot* snapshot, int32_t z, lamina_slice* slice,
                                        double position_mm[3]) {
  return c::guarded([&] { c::write_slice(LAMINA_REQUIRED(snapshot)->snapshot, z, slice, position_mm); });
}

void lamina_snapshot_release(lamina_snapshot* snapshot) { delete snapshot; }

lamina_status lamina_stack_mark_changed(lamina_stack* stack, int32_t first_z, int32_t count) {
  return c::guarded([&] { LAMINA_REQUIRED(stack)->stack.mark_changed(first_z, count); });
}

lamina_status lamina_stack_mark_box_changed(lamina_stack* stack, const lamina_box* box) {
  return c::guarded([&] {
    if (box == nullptr) return LAMINA_REQUIRED(stack)->stack.mark_all_changed();
    const auto [size, first, count] = c::read_struct(box);
    LAMINA_REQUIRED(stack)->stack.mark_changed({{first[0], first[1], first[2]}, {count[0], count[1], count[2]}});
  });
}

lamina_status lamina_stack_edit(lamina_stack* stack, lamina_edit** edit) {
  return c::create(edit, [&] { return LAMINA_REQUIRED(stack)->stack; });
}

lamina_status lamina_edit_replace(lamina_edit* edit, int32_t z, const lamina_slice* slice) {
  return c::guarded([&] {
    c::OwnershipTransfer transfer;
    LAMINA_REQUIRED(edit)->edit.replace(z, c::take_slice(c::read_struct(LAMINA_REQUIRED(slice)), transfer));
    transfer.commit();
  });
}

lamina_status lamina_edit_append(lamina_edit* edit, const lamina_slice* slice, const double position_mm[3]) {
  return c::guarded([&] {
    c::OwnershipTransfer transfer;
    LAMINA_REQUIRED(edit)->edit.append(c::take_slice(c::read_struct(LAMINA_REQUIRED(slice)), transfer),
                                       position_mm != nullptr ? std::optional(c::vec_of(position_mm)) : std::nullopt);
    transfer.commit();
  });
}

lamina_status lamina_edit_set_geometry(lamina_edit* edit, const lamina_geometry* geometry) {
  return c::guarded([&] {
    const int depth = LAMINA_REQUIRED(edit)->stack.extent().depth;
    edit->edit.set_geometry(c::geometry_of(geometry, depth));
  });
}

void lamina_edit_release(lamina_edit* edit) { delete edit; }
