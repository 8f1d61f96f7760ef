#include "lamina/edit.hpp"

#include <utility>

#include "checks.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "stack_state.hpp"

namespace lamina {
namespace {

using detail::StackState;
using detail::text;

void mark_slice(StackState& stack, int z) { stack.mark({{0, 0, z}, {stack.size.width, stack.size.height, 1}}); }

void check_in_host_memory(const StackState& stack) {
  if (stack.device_voxels)
    throw InvalidArgument("a stack on a GPU has the slices of its buffer; write to that, and call mark_changed");
}

Vec3 next_position(const Geometry& geometry) {
  const std::vector<Vec3>& positions = geometry.slice_positions_mm;
  if (positions.empty()) return geometry.origin_mm;
  if (positions.size() == 1) return positions.back() + geometry.z_axis.value() * geometry.spacing_mm.z;
  return positions.back() + (positions.back() - positions[positions.size() - 2]);
}

// Grows geometrically, unlike reserve(size + 1).
template <class Vector>
void reserve_one_more(Vector& vector) {
  if (vector.size() == vector.capacity()) vector.reserve(2 * vector.size() + 1);
}

}  // namespace

Edit::Edit(std::shared_ptr<StackState> state) : state_(std::move(state)) {
  auto lock = state_->lock();
  state_->begin_edit(lock);
}

Edit::~Edit() {
  if (!state_) return;
  if (const auto lock = state_->lock_if_consistent()) state_->end_edit();
}

StackState& Edit::state() const {
  if (!state_) throw InvalidArgument("this edit was moved from");
  if (state_->pyramid) throw InvalidArgument("the stack of a pyramid cannot be changed; load one of its levels");
  return *state_;
}

void Edit::require_type(VoxelType type) const {
  if (type != state().type) {
    throw InvalidArgument(text("the stack's voxels are ", to_string(state().type), ", not ", to_string(type)));
  }
}

std::span<std::byte> Edit::bytes(int z) {
  StackState& stack = state();
  const auto lock = stack.lock();
  detail::check_slice_number(z, stack.extent().depth);
  if (!stack.content.allocated[z]) {
    throw InvalidArgument(text("slice ", z, " is borrowed; write through your own pointer, then call mark_changed"));
  }
  mark_slice(stack, z);
  const Slice& slice = stack.content.slices[z];
  return {const_cast<std::byte*>(slice.row(0)), static_cast<std::size_t>(slice.row_stride_bytes) * stack.size.height};
}

void Edit::replace(int z, Slice slice) {
  StackState& stack = state();
  check_in_host_memory(stack);
  const auto lock = stack.lock();
  detail::check_slice_number(z, stack.extent().depth);
  detail::prepare_slice(slice, z, stack.type, stack.size);
  mark_slice(stack, z);
  if (slice.rescale != stack.content.slices[z].rescale) stack.mark_layout();
  stack.content.allocated[z] = false;
  // The old owner is released with the argument, after unlocking, because its deleter is the caller's code.
  std::swap(stack.content.slices[z], slice);
}

void Edit::append(Slice slice, std::optional<Vec3> position_mm) {
  StackState& stack = state();
  check_in_host_memory(stack);
  const auto lock = stack.lock();
  StackState::Content& content = stack.content;
  const int z = stack.extent().depth;
  const Vec3 position = position_mm.value_or(next_position(content.geometry));
  detail::check_extent({stack.size.width, stack.size.height, z + 1});
  detail::prepare_slice(slice, z, stack.type, stack.size);
  detail::check_next_position(content.geometry, z, position);

  // All that can fail comes first, so that the lists stay the same length.
  reserve_one_more(content.slices);
  reserve_one_more(content.allocated);
  reserve_one_more(content.geometry.slice_positions_mm);
  stack.mark_appended();
  content.slices.push_back(std::move(slice));
  content.allocated.push_back(false);
  content.geometry.slice_positions_mm.push_back(position);
  content.placement.reset();
  stack.mark_layout();
}

void Edit::set_rescale(Rescale rescale) {
  detail::check_rescale(rescale);
  StackState& stack = state();
  const auto lock = stack.lock();
  for (Slice& slice : stack.content.slices) slice.rescale = rescale;
  stack.mark_layout();
}

void Edit::set_rescale(int z, Rescale rescale) {
  detail::check_rescale(rescale);
  StackState& stack = state();
  const auto lock = stack.lock();
  detail::check_slice_number(z, stack.extent().depth);
  stack.content.slices[z].rescale = rescale;
  stack.mark_layout();
}

void Edit::set_geometry(const Geometry& geometry) {
  StackState& stack = state();
  const auto lock = stack.lock();
  Placement placement(geometry, stack.extent());
  stack.content.geometry = placement.geometry();
  stack.content.placement = std::move(placement);
  stack.mark_layout();
}

void Edit::set_metadata(Metadata metadata) {
  detail::check_metadata(metadata);
  StackState& stack = state_ ? *state_ : state();
  const auto lock = stack.lock();
  stack.content.metadata = std::move(metadata);
  stack.mark_layout();
}

}  // namespace lamina
