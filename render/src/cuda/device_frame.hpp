#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/device_vector.hpp"
#include "frame_storage.hpp"

namespace lamina::detail {

/// GPU memory for a frame, or for its partial results. The memory may come from a dropped frame that is still being
/// drawn. The constructor therefore makes the queue's later work wait until that frame is done.
class FrameBuffer : public Buffer {
 public:
  FrameBuffer(const WorkQueue& queue, std::size_t bytes) : Buffer(queue.pool, MemoryPurpose::frames, bytes) {
    if (const auto& earlier = get().busy_until) earlier->make_stream_wait(queue.stream.get());
  }
};

/// A frame in GPU memory, fetched when its pixels are first asked for.
class DeviceFrame final : public FrameStorage {
 public:
  /// What it has beside its pixels.
  struct Contents {
    bool depths = false;
    int value_planes = 0;
    bool paths = false;
    bool guides = false;
  };

  DeviceFrame(std::shared_ptr<const WorkQueue> queue, Size size, Contents contents);

  void wait() override { drawn->wait(); }
  std::span<const std::uint32_t> pixels() override;
  std::span<const float> depths() override;
  std::span<const float> values() override;
  FrameReport report() override;
  [[nodiscard]] ray::Output on_device() const override { return output_; }

  /// Keeps its memory from any other use until then, for a later frame that reads it.
  void keep_until(const std::shared_ptr<const Event>& event) const { buffer_.set_busy_until(event); }

  // The caster records these in turn.
  const Event began;
  const Event prepared;
  const std::shared_ptr<const Event> drawn;
  /// Gives the report's `upload` and `slabs`.
  std::function<FrameReport()> uploads;

 private:
  template <class T>
  std::span<const T> fetch(const T* from, int planes, std::vector<T>& fetched);

  std::shared_ptr<const WorkQueue> queue_;
  std::size_t count_;
  int value_planes_;
  std::size_t path_bytes_;
  mutable FrameBuffer buffer_;
  ray::Output output_;
  std::mutex mutex_;
  std::vector<std::uint32_t> pixels_;
  std::vector<float> depths_;
  std::vector<float> values_;
};

}  // namespace lamina::detail
