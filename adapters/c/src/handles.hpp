#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "boundary.hpp"
#include "lamina.h"
#include "lamina/lamina.hpp"

namespace lamina::c {

/// A value computed on first use and then cached, so that a handle can return pointers into its strings.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    {
      const std::lock_guard lock(mutex_);
      if (value_) return *value_;
    }
    // `make` runs unlocked: it may wait for the GPU, and a fork must not find the lock held.
    T made = make();
    const std::lock_guard lock(mutex_);
    return value_ ? *value_ : value_.emplace(std::move(made));
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

/// In the C API, NULL is no stream, and `cudaStreamLegacy` is the default one.
[[nodiscard]] inline std::optional<CudaStream> stream_if_set(CudaStream stream) {
  return stream != nullptr ? std::optional(stream) : std::nullopt;
}

}  // namespace lamina::c

// NOLINTBEGIN(readability-identifier-naming): these are the opaque handles of lamina.h.
struct lamina_stop {
  std::stop_source source;
};

struct lamina_stack {
  lamina::Stack stack;
  /// Cached for its strings. No call of the C API changes the modality or the unit.
  lamina::Metadata metadata = stack.metadata();
};

struct lamina_snapshot {
  lamina::Snapshot snapshot;
};

struct lamina_edit {
  lamina::Stack stack;
  lamina::Edit edit = stack.edit();
};

struct lamina_device {
  lamina::Device device;
};

struct lamina_callback {
  std::shared_ptr<void> token;
};

struct lamina_pinned {
  std::shared_ptr<void> holder;
};

struct lamina_uploader {
  lamina::Uploader uploader;
};

struct lamina_volume {
  lamina::DeviceVolume volume;
};

struct lamina_buffer {
  lamina::DeviceBuffer buffer;
};

struct lamina_downloader {
  lamina::Downloader downloader;
};

struct lamina_ticket {
  lamina::Ticket ticket;
  lamina::c::Lazy<lamina::UploadReport> report;
};

struct lamina_scene {
  lamina::Scene scene;
};

struct lamina_renderer {
  lamina::Renderer renderer;
};

struct lamina_frame {
  lamina::Frame frame;
  std::optional<lamina::Device> device;
  /// 0 unless the frame is a batch of radiographs.
  std::int32_t pose_count = 0;
  std::string warnings = lamina::c::join_lines(frame.warnings());
  lamina::c::Lazy<lamina::FrameReport> report;
};
// NOLINTEND(readability-identifier-naming)
