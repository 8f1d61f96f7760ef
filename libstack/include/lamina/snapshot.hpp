#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lamina/metadata.hpp"
#include "lamina/placement.hpp"
#include "lamina/slice.hpp"

namespace lamina {

class Pyramid;

namespace detail {
class DeviceVoxels;
class ReadLease;
}  // namespace detail

/// Counts a stack's changes. A new stack is at 1, so 0 is the version of a consumer that has nothing yet.
using Version = std::uint64_t;
/// Identifies a stack. Never 0, and never reused within a process.
using StackId = std::uint64_t;

/// A rectangle of one slice.
struct Region {
  int z = 0;
  Rect rect;

  bool operator==(const Region&) const = default;
};

/// A stack as it was at one version. Cheap to copy; any number of threads may read it.
///
/// A snapshot keeps the slices' owners alive. `Stack::edit()` waits until every copy is gone, so hold a snapshot only
/// while you read. References that it returns last as long as it does. It counts as held by the thread that took it; to
/// hand it to a thread that outlasts your own use, pass `detached()`.
class Snapshot {
 public:
  [[nodiscard]] StackId id() const;
  [[nodiscard]] Version version() const;
  /// The last version that changed the number of slices, the geometry, a rescale or the metadata.
  [[nodiscard]] Version layout_version() const;

  [[nodiscard]] VoxelType voxel_type() const;
  [[nodiscard]] Extent extent() const;
  /// A stack that is on a GPU first downloads the slices that have changed, and that of a pyramid reads them all.
  [[nodiscard]] std::span<const Slice> slices() const;
  /// The rescale of slice `z`, which must exist.
  [[nodiscard]] Rescale rescale(int z) const;
  /// Slice `z`. A stack that is on a GPU downloads only that one. Throws `InvalidArgument` if it does not exist.
  [[nodiscard]] const Slice& slice(int z) const;
  [[nodiscard]] const Placement& placement() const;
  [[nodiscard]] const Metadata& metadata() const;
  /// Null unless the stack was made by `Stack::of`.
  [[nodiscard]] const Pyramid* pyramid() const;

  /// The regions that cover every voxel changed after version `seen`, in slice order and without overlap. Each slice
  /// remembers only its last few changed rectangles; if `seen` is older than those, the whole slice is listed.
  [[nodiscard]] std::vector<Region> changes_since(Version seen) const;

  /// The rescaled value of one voxel. Throws `InvalidArgument` outside the stack, or for colour voxels.
  [[nodiscard]] double value(Index voxel) const;
  /// One voxel of an `rgb8` stack. Throws `InvalidArgument` outside the stack, or for other voxels.
  [[nodiscard]] Rgb8 color(Index voxel) const;

  /// A copy that belongs to no thread. The thread that took the snapshot may then wait for the copy in `Stack::edit()`.
  [[nodiscard]] Snapshot detached() const;

 private:
  friend class Stack;
  friend class detail::DeviceVoxels;
  explicit Snapshot(std::shared_ptr<const detail::ReadLease> lease) : lease_(std::move(lease)) {}

  std::shared_ptr<const detail::ReadLease> lease_;
};

}  // namespace lamina
