#include "lamina/stack.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "checks.hpp"
#include "stack_state.hpp"

namespace lamina {
namespace {

std::shared_ptr<void> allocate_zeroed(std::size_t bytes, const Storage& storage) {
  if (!storage.allocator) {
    // calloc maps large blocks lazily, so the thread that fills a page pays for it.
    void* memory = std::calloc(bytes, 1);
    if (memory == nullptr) throw std::bad_alloc();
    return {memory, std::free};
  }
  std::shared_ptr<void> memory = storage.allocator(bytes);
  if (!memory) throw std::bad_alloc();
  std::memset(memory.get(), 0, bytes);
  return memory;
}

}  // namespace

Stack Stack::borrow(std::vector<Slice> slices, VoxelType type, Size size, const Geometry& geometry, Metadata metadata) {
  const auto depth = static_cast<int>(std::min<std::size_t>(slices.size(), max_slice_count + 1));
  detail::check_extent({size.width, size.height, depth});
  static_cast<void>(detail::checked_bytes(type, {size.width, size.height, 1}));
  detail::check_metadata(metadata);
  for (int z = 0; z < depth; ++z) detail::prepare_slice(slices[z], z, type, size);
  return Stack(
      std::make_shared<detail::StackState>(std::move(slices), false, type, size, geometry, std::move(metadata)));
}

Stack Stack::allocate(VoxelType type, Extent extent, const Geometry& geometry, Metadata metadata,
                      const Storage& storage) {
  const Size size{extent.width, extent.height};
  detail::check_extent(extent);
  const Placement checked(geometry, extent);
  detail::check_metadata(metadata);
  const std::size_t slice_bytes = detail::checked_bytes(type, {size.width, size.height, 1});
  const SliceRange own = storage.only.value_or(SliceRange{0, extent.depth});

  std::vector<Slice> slices(extent.depth);
  std::shared_ptr<void> block;
  const std::shared_ptr<void> zeros = storage.only ? allocate_zeroed(slice_bytes, {}) : nullptr;
  for (int z = 0, count = 0; z < extent.depth; ++z) {
    if (own.contains(z)) {
      if (!storage.contiguous || !block)
        block = allocate_zeroed(storage.contiguous ? detail::checked_bytes(type, extent) : slice_bytes, storage);
      slices[z] = {.data = static_cast<std::byte*>(block.get()) + (storage.contiguous ? count++ * slice_bytes : 0),
                   .owner = block};
    } else {
      slices[z] = {.data = zeros.get(), .owner = zeros};
    }
    detail::prepare_slice(slices[z], z, type, size);
  }
  auto state = std::make_shared<detail::StackState>(std::move(slices), true, type, size, geometry, std::move(metadata));
  for (int z = 0; z < extent.depth; ++z) state->content.allocated[z] = own.contains(z);
  return Stack(std::move(state));
}

Stack Stack::of(std::shared_ptr<const Pyramid> pyramid) {
  if (!pyramid || pyramid->levels().empty()) throw InvalidArgument("a pyramid needs a level");
  const Level& finest = pyramid->levels().front();
  detail::check_extent(finest.extent, max_level_side);
  detail::check_metadata(pyramid->metadata());
  auto state = std::make_shared<detail::StackState>(
      std::vector<Slice>(finest.extent.depth), false, pyramid->voxel_type(),
      Size{finest.extent.width, finest.extent.height}, finest.geometry, pyramid->metadata());
  state->pyramid = std::move(pyramid);
  return Stack(std::move(state));
}

std::shared_ptr<const Pyramid> Stack::pyramid() const { return state_->pyramid; }

StackId Stack::id() const { return state_->id; }

VoxelType Stack::voxel_type() const { return state_->type; }

Version Stack::version() const {
  const auto lock = state_->lock();
  return state_->version();
}

Extent Stack::extent() const {
  const auto lock = state_->lock();
  return state_->extent();
}

Placement Stack::placement() const {
  const auto lock = state_->lock();
  return state_->placement();
}

Metadata Stack::metadata() const {
  const auto lock = state_->lock();
  return state_->content.metadata;
}

void Stack::mark_changed(int z) {
  detail::check_slice_number(z, extent().depth);
  mark_changed(z, 1);
}

void Stack::mark_changed(int first_z, int count) {
  mark_changed(Box{{0, 0, first_z}, {state_->size.width, state_->size.height, count}});
}

void Stack::mark_changed(const Box& box) {
  const auto lock = state_->lock();
  state_->mark(box);
}

void Stack::mark_all_changed() { mark_changed(Box{{}, extent()}); }

Snapshot Stack::snapshot() const { return Snapshot(std::make_shared<const detail::ReadLease>(state_)); }

Edit Stack::edit() { return Edit(state_); }

std::shared_ptr<void> Stack::on_destroyed(std::function<void()> callback) const {
  if (!callback) throw InvalidArgument("on_destroyed needs a callback");
  auto token = std::make_shared<std::function<void()>>(std::move(callback));
  const auto lock = state_->lock();
  std::erase_if(state_->destruction_callbacks, [](const auto& entry) { return entry.expired(); });
  state_->destruction_callbacks.push_back(token);
  return token;
}

}  // namespace lamina
