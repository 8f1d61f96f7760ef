#pragma once

#include <span>
#include <utility>

#include "lamina/stack.hpp"

namespace lamina::detail {

/// A new stack that shares the snapshot's slices, and keeps their owners alive.
[[nodiscard]] inline Stack borrow_slices_of(const Snapshot& snapshot, const Geometry& geometry, Metadata metadata) {
  const std::span<const Slice> slices = snapshot.slices();
  return Stack::borrow({slices.begin(), slices.end()}, snapshot.voxel_type(),
                       {snapshot.extent().width, snapshot.extent().height}, geometry, std::move(metadata));
}

}  // namespace lamina::detail
