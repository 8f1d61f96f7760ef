#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "lamina/detail/gpu.hpp"

// Owners of what a `Gpu` hands out. None can be copied or moved; hold them by pointer or in a deque.
namespace lamina::detail {

class GpuResource {
 public:
  GpuResource(const GpuResource&) = delete;
  GpuResource& operator=(const GpuResource&) = delete;

 protected:
  explicit GpuResource(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}
  ~GpuResource() = default;
  [[nodiscard]] Gpu& gpu() const { return *gpu_; }

 private:
  std::shared_ptr<Gpu> gpu_;
};

/// Its owner sees to it that no queued work uses it when it is destroyed.
class Buffer : GpuResource {
 public:
  Buffer(std::shared_ptr<Gpu> owner, Memory kind, std::size_t bytes)
      : GpuResource(std::move(owner)), kind_(kind), bytes_(bytes), data_(gpu().allocate(kind, bytes)) {}
  ~Buffer() { gpu().release(kind_, data_); }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Memory kind_;
  std::size_t bytes_;
  void* data_;
};

/// Waits for its work when destroyed, so declare it after the buffers that the work uses.
class Stream : GpuResource {
 public:
  Stream(std::shared_ptr<Gpu> owner, Priority priority)
      : GpuResource(std::move(owner)), stream_(gpu().create_stream(priority)) {}
  ~Stream() {
    drain();
    gpu().destroy(stream_);
  }

  [[nodiscard]] CudaStream get() const { return stream_; }
  void drain() const noexcept { gpu().drain(stream_); }

 private:
  CudaStream stream_;
};

/// Counts as done until it is first recorded.
class Event : GpuResource {
 public:
  static constexpr bool timed = true;

  explicit Event(std::shared_ptr<Gpu> owner, bool is_timed = false)
      : GpuResource(std::move(owner)), event_(gpu().create_event(is_timed)) {}
  ~Event() { gpu().destroy(event_); }

  void record(CudaStream stream) const { gpu().record(event_, stream); }
  /// Makes later work on `stream` wait for the last record.
  void hold_back(CudaStream stream) const { gpu().enqueue_wait(stream, event_); }
  [[nodiscard]] bool is_done() const { return gpu().is_done(event_); }
  void wait() const { gpu().wait(event_); }
  void drain() const noexcept { gpu().drain(event_); }
  [[nodiscard]] double ms_since(const Event& earlier) const { return gpu().elapsed_ms(earlier.event_, event_); }

 private:
  CudaEvent event_;
};

}  // namespace lamina::detail
