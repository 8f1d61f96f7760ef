#pragma once

#include "cuda/device_scene.hpp"
#include "frame_storage.hpp"
#include "lamina/uploader.hpp"

namespace lamina::detail {

/// Some slices of a snapshot, as a stack that keeps none of them alive.
[[nodiscard]] Stack stack_within(const Snapshot& snapshot, SliceRange range);

/// Fills the partials of `request.slabs` from a published scene whose slices are all on the GPU, and waits.
void cast_resident_partials(const WorkQueue& queue, const RenderRequest& request, const DeviceScene& scene);

/// Draws `request.slabs`, and returns when all is done. Each streamed stack has two arrays, of which one fills while
/// the other is drawn. `scene` has begun, and its other fields are bound. Returns the sum of the uploads, and how many
/// slabs there were.
[[nodiscard]] FrameReport stream_slabs(const std::shared_ptr<const WorkQueue>& queue, const Uploader& uploader,
                                       const RenderRequest& request, bool skips, DeviceScene& scene);

}  // namespace lamina::detail
