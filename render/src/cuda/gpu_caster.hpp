#pragma once

#include <memory>
#include <mutex>

#include "cuda/device_frame.hpp"
#include "cuda/device_light.hpp"
#include "cuda/device_scene.hpp"
#include "lamina/renderer.hpp"
#include "stack_cache.hpp"

namespace lamina::detail {

/// The `cuda` back end. Safe to use from any thread.
class GpuCaster {
 public:
  GpuCaster(const Device& device, const RendererOptions& options);

  [[nodiscard]] const Device& device() const { return uploader_.device(); }
  /// Returns once the slices are read and the frame's kernels are queued.
  [[nodiscard]] std::shared_ptr<FrameStorage> cast(const RenderRequest& request);
  /// Returns once the stack is on the GPU.
  [[nodiscard]] UploadReport upload(const Stack& stack);

 private:
  struct Resident {
    explicit Resident(const std::shared_ptr<const WorkQueue>& queue) : field(queue), occupancy(queue), light(queue) {}

    /// The slices `held` as a stack, which stays the same one while they do not change.
    [[nodiscard]] Snapshot share_of(const Snapshot& whole, SliceRange held);

    /// For a member of a team, which has only some slices on its GPU.
    struct Share {
      Version version;
      SliceRange held;
      Stack stack;
    };
    std::optional<Share> share;
    DeviceVolume volume{{.double_buffered = true}};
    DeviceField field;
    /// Of the last frame in which this was the main stack.
    DeviceOccupancy occupancy;
    DeviceLight light;
  };

  void trace_paths(const RenderRequest& request, const DeviceFrame& frame);
  void launch(const RenderRequest& request, const DeviceFrame& frame);
  [[nodiscard]] std::shared_ptr<FrameStorage> try_cast(const RenderRequest& request);

  bool skip_;
  Uploader uploader_;
  std::shared_ptr<const WorkQueue> queue_;
  std::mutex mutex_;  // keeps each frame's work together on the queue
  DeviceScene scene_;
  StackCache<Resident> cache_;
  std::shared_ptr<void> evictor_;  // after the cache, which it uses
};

}  // namespace lamina::detail
