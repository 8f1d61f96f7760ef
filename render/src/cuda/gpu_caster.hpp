#pragma once

#include <memory>
#include <mutex>

#include "cuda/device_bricks.hpp"
#include "cuda/device_frame.hpp"
#include "lamina/renderer.hpp"
#include "stack_cache.hpp"

namespace lamina::detail {

/// The `cuda` back end. Safe to use from any thread.
class GpuCaster {
 public:
  GpuCaster(const Device& device, const RendererOptions& options);

  /// Returns once the slices are read and the frame's kernels are queued.
  [[nodiscard]] std::shared_ptr<FrameSource> cast(const Stack& stack, const Snapshot& snapshot, const CastPlan& plan);

 private:
  struct Resident {
    explicit Resident(const std::shared_ptr<const WorkQueue>& queue) : slices(queue), bricks(queue) {}

    DeviceVolume volume{{.double_buffered = true}};
    DeviceList<ray::SliceLayout> slices;
    DeviceBricks bricks;
  };

  [[nodiscard]] std::shared_ptr<FrameSource> cast(Resident& resident, const Snapshot& snapshot, const CastPlan& plan);

  bool skip_;
  Uploader uploader_;
  std::shared_ptr<const WorkQueue> queue_;
  std::shared_ptr<FrameMemory> frame_memory_;
  std::mutex mutex_;  // keeps each frame's work together on the queue
  DeviceList<ray::Segment> segments_;
  StackCache<Resident> cache_;
};

}  // namespace lamina::detail
