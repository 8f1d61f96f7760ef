#include "lamina/snapshot.hpp"

#include <cstring>
#include <map>

#include "checks.hpp"
#include "lamina/detail/stored_numbers.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/snapshots.hpp"
#include "stack_state.hpp"

namespace lamina {
namespace {

template <class T>
T read_voxel(const Snapshot& snapshot, Index voxel) {
  detail::check_box({voxel, {1, 1, 1}}, snapshot.extent());
  if (const Pyramid* pyramid = snapshot.pyramid()) {
    const Snapshot own = pyramid->read({0, {voxel, {1, 1, 1}}}, 1, {}).snapshot();
    return read_voxel<T>(own, own.placement().voxel_at(snapshot.placement().voxel_center_mm(voxel)).value());
  }
  T stored;
  std::memcpy(&stored, snapshot.slice(voxel.z).row(voxel.y) + voxel.x * sizeof(T), sizeof(T));
  return stored;
}

}  // namespace

StackId Snapshot::id() const { return lease_->state->id; }

Version Snapshot::version() const { return lease_->version; }

Version Snapshot::layout_version() const { return lease_->state->content.layout_version; }

VoxelType Snapshot::voxel_type() const { return lease_->state->type; }

Extent Snapshot::extent() const { return lease_->state->extent(); }

std::span<const Slice> Snapshot::slices() const {
  detail::StackState& state = *lease_->state;
  if (state.pyramid) return state.pyramid_slices();
  if (state.device_voxels) state.device_voxels->fetch(*this, {0, extent().depth});
  return state.content.slices;
}

Rescale Snapshot::rescale(int z) const { return lease_->state->content.slices[z].rescale; }

const Slice& Snapshot::slice(int z) const {
  const detail::StackState& state = *lease_->state;
  detail::check_slice_number(z, extent().depth);
  if (state.pyramid) return slices()[z];
  if (state.device_voxels) state.device_voxels->fetch(*this, {z, 1});
  return state.content.slices[z];
}

const Placement& Snapshot::placement() const { return lease_->state->placement(); }

const Metadata& Snapshot::metadata() const { return lease_->state->content.metadata; }

const Pyramid* Snapshot::pyramid() const { return lease_->state->pyramid.get(); }

std::vector<Region> Snapshot::changes_since(Version seen) const {
  std::vector<Region> regions;
  if (seen >= version()) return regions;
  int z = 0;
  for (const detail::ChangeLog& log : *lease_->logs) log.collect(seen, z++, lease_->state->size, regions);
  return regions;
}

double Snapshot::value(Index voxel) const {
  return visit_voxel_type(voxel_type(), [&]<class T>(T /*zero*/) -> double {
    if constexpr (std::is_same_v<T, Rgb8>) {
      throw InvalidArgument("an rgb8 voxel has no single value; call color()");
    } else {
      const T stored = read_voxel<T>(*this, voxel);
      return rescale(voxel.z).apply(stored);
    }
  });
}

Rgb8 Snapshot::color(Index voxel) const {
  if (voxel_type() != VoxelType::rgb8) {
    throw InvalidArgument(detail::text(to_string(voxel_type()), " voxels have no colour; call value()"));
  }
  return read_voxel<Rgb8>(*this, voxel);
}

float detail::stored_number(const Snapshot& snapshot, Index voxel) {
  return visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) -> float {
    if constexpr (std::is_same_v<T, Rgb8>) {
      return brightness(read_voxel<T>(snapshot, voxel));
    } else {
      return read_voxel<T>(snapshot, voxel);
    }
  });
}

std::vector<float> detail::stored_numbers(const Snapshot& snapshot, std::span<const Index> voxels) {
  if (DeviceVoxels* on_device = DeviceVoxels::of(snapshot)) return on_device->gather(voxels);
  std::vector<float> numbers;
  numbers.reserve(voxels.size());
  for (const Index& voxel : voxels) numbers.push_back(stored_number(snapshot, voxel));
  return numbers;
}

Snapshot Snapshot::detached() const { return Snapshot(std::make_shared<const detail::ReadLease>(*lease_)); }

std::vector<Snapshot> snapshots_of(std::span<const Stack> stacks) {
  // Every reader locks in the order of the ids, so readers never wait for each other in a cycle.
  std::map<StackId, Stack> by_id;
  for (const Stack& stack : stacks) by_id.emplace(stack.id(), stack);
  std::map<StackId, Snapshot> taken;
  for (const auto& [id, stack] : by_id) taken.emplace(id, stack.snapshot());
  std::vector<Snapshot> snapshots;
  for (const Stack& stack : stacks) snapshots.push_back(taken.at(stack.id()));
  return snapshots;
}

}  // namespace lamina
