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

  [[nodiscard]] const Device& device() const { return uploader_.device(); }
  /// Returns once the slices are read and the frame's kernels are queued.
  [[nodiscard]] std::shared_ptr<FrameSource> cast(const CastOrder& order);
  /// Returns once the stack is on the GPU.
  [[nodiscard]] UploadReport upload(const Stack& stack);

 private:
  struct Resident {
    explicit Resident(const std::shared_ptr<const WorkQueue>& queue) : slices(queue) {}

    DeviceVolume volume{{.double_buffered = true}};
    DeviceList<ray::SliceLayout> slices;
    std::array<std::optional<DeviceBricks>, ray::role_count> bricks;  // other values show in each role
  };

  [[nodiscard]] std::shared_ptr<FrameSource> try_cast(const CastOrder& order);

  bool skip_;
  Uploader uploader_;
  std::shared_ptr<const WorkQueue> queue_;
  std::mutex mutex_;  // keeps each frame's work together on the queue
  DeviceList<ray::Segment> segments_;
  DeviceList<ray::Segment> gradient_segments_;
  DeviceList<ray::Rgba> label_styles_;
  DeviceList<float> far_depths_;
  DeviceList<ray::SliceLayout> streamed_slices_;
  StackCache<Resident> cache_;
  std::shared_ptr<void> evictor_;  // after the cache, which it uses
};

}  // namespace lamina::detail
