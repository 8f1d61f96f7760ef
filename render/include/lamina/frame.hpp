#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "lamina/backend.hpp"
#include "lamina/extent.hpp"
#include "lamina/upload_report.hpp"

namespace lamina {
namespace detail {
class FrameSource;
}

/// How a frame was made.
struct FrameReport {
  /// Never `automatic`.
  Backend backend = Backend::cpu;
  /// Why that back end, in plain words.
  std::string reason;
  /// On the GPU only.
  std::optional<UploadReport> upload;
  /// Bringing the map of empty space up to date.
  double prepare_ms = 0;
  double cast_ms = 0;
};

/// A picture, which a GPU may still be drawing. A shared handle to pixels that never change; safe to use from any
/// thread, and independent of its renderer and stack. Members that wait throw `DeviceError` if the GPU failed.
class Frame {
 public:
  // With no move operations, a handle is never empty.
  Frame(const Frame&) = default;
  Frame& operator=(const Frame&) = default;
  ~Frame() = default;

  [[nodiscard]] Size size() const { return size_; }

  /// Returns once the picture is complete in the back end's own memory.
  void wait() const;

  /// Waits, and returns 8-bit red, green, blue and straight alpha in host memory: top row first, with no padding.
  /// Valid while any handle of this frame lives.
  [[nodiscard]] std::span<const std::uint8_t> pixels() const;

  /// Waits, as the times are known only then.
  [[nodiscard]] FrameReport report() const;

 private:
  friend class Renderer;
  Frame(Size size, std::shared_ptr<detail::FrameSource> source, Backend backend, std::string reason);

  Size size_;
  std::shared_ptr<detail::FrameSource> source_;
  Backend backend_;
  std::string reason_;
};

}  // namespace lamina
