#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/edit.hpp"
#include "lamina/error.hpp"
#include "lamina/snapshot.hpp"

namespace lamina {

class Pyramid;

/// How `Stack::allocate` gets its memory.
struct Storage {
  /// Whether to allocate one block for the whole stack, instead of one for each slice.
  bool contiguous = false;
  /// Returns `bytes` writable bytes, aligned for the voxel type, or throws. If unset, `calloc` is used.
  std::function<std::shared_ptr<void>(std::size_t bytes)> allocator;
  /// If set, only these slices get memory of their own. The others share one slice of zeros, and cannot be written.
  std::optional<SliceRange> only;
};

/// Parallel image slices of one size and voxel type, anywhere in host memory, with their place in patient space. For
/// voxels that are on a GPU, see lamina/device_stack.hpp.
///
/// A shared handle: copies refer to the same stack, which lasts as long as any of them or any snapshot. Every member is
/// safe to call from any thread. Wrong arguments throw `InvalidArgument`, and sizes past `max_slice_side` or
/// `max_slice_count` throw `Unsupported`. A stack may have no slices yet.
class Stack {
 public:
  /// Makes a stack of the caller's slices, and copies no voxel. See `Slice::owner` for how long they must last.
  [[nodiscard]] static Stack borrow(std::vector<Slice> slices, VoxelType type, Size size, const Geometry& geometry = {},
                                    Metadata metadata = {});

  /// Borrows a container of pointers to voxels in rows with no padding, such as a `std::vector<int16_t*>`.
  template <class Pointers>
  [[nodiscard]] static Stack borrow(const Pointers& pointers, Size size, const Geometry& geometry = {},
                                    Rescale rescale = {}, Metadata metadata = {}) {
    using Voxel = std::remove_pointer_t<std::remove_cvref_t<decltype(*std::begin(pointers))>>;
    std::vector<Slice> slices;
    slices.reserve(std::size(pointers));
    for (const Voxel* pointer : pointers) slices.push_back({pointer, 0, rescale, nullptr});
    return borrow(std::move(slices), voxel_type_of<Voxel>(), size, geometry, std::move(metadata));
  }

  /// Makes a stack that owns its slices, all zero. Write to them through `edit()`.
  [[nodiscard]] static Stack allocate(VoxelType type, Extent extent, const Geometry& geometry = {},
                                      Metadata metadata = {}, const Storage& storage = {});

  /// Makes a stack of a pyramid's level 0, and reads nothing yet. It may be far larger than memory, and wider than
  /// `max_slice_side`. A renderer reads only what a picture shows, and `Snapshot::value` only one chunk. All else
  /// reads the whole level once, and so may throw as `Pyramid::read` does. An edit can change only its metadata.
  [[nodiscard]] static Stack of(std::shared_ptr<const Pyramid> pyramid);

  // With no move operations, a handle is never empty.
  Stack(const Stack&) = default;
  Stack& operator=(const Stack&) = default;
  ~Stack() = default;

  [[nodiscard]] StackId id() const;
  [[nodiscard]] Version version() const;
  [[nodiscard]] VoxelType voxel_type() const;
  [[nodiscard]] Extent extent() const;
  [[nodiscard]] Placement placement() const;
  [[nodiscard]] Metadata metadata() const;
  /// Null unless the stack was made by `of`.
  [[nodiscard]] std::shared_ptr<const Pyramid> pyramid() const;

  /// Says that you wrote to slice `z`, so that uploaders and renderers read it again. Never waits. If another thread
  /// may be reading the stack, hold an `edit()` around both the writing and this call.
  void mark_changed(int z);
  /// Marks `count` slices from `first_z` on as changed; see `mark_changed(z)`.
  void mark_changed(int first_z, int count);
  /// Marks a box of voxels as changed; see `mark_changed(z)`.
  void mark_changed(const Box& box);
  void mark_all_changed();

  /// Waits for an edit in progress, and returns the stack as it then is.
  /// Throws `InvalidArgument` if this thread holds that edit, which would wait for ever.
  [[nodiscard]] Snapshot snapshot() const;

  /// Waits until no snapshot, upload, render or other edit uses the slices. Readers and writers take turns.
  /// Throws `InvalidArgument` if this thread holds a snapshot or an edit of the stack, which would wait for ever.
  [[nodiscard]] Edit edit();

  /// Has `callback` called when the stack is destroyed, on the thread that destroys it, unless the returned token is
  /// gone by then. For caches keyed by `id()`. The callback must not throw.
  [[nodiscard]] std::shared_ptr<void> on_destroyed(std::function<void()> callback) const;

 private:
  friend class detail::DeviceVoxels;
  explicit Stack(std::shared_ptr<detail::StackState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::StackState> state_;
};

}  // namespace lamina
