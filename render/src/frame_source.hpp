#pragma once

#include <cstdint>
#include <span>

#include "lamina/frame.hpp"

namespace lamina::detail {

/// A back end's side of a `Frame`. Safe to use from any thread.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  virtual void wait() = 0;
  /// Waits, and returns pixels as `ray::Finish` packs them.
  [[nodiscard]] virtual std::span<const std::uint32_t> pixels() = 0;
  /// Waits, and returns all but the back end and its reason.
  [[nodiscard]] virtual FrameReport report() = 0;
};

}  // namespace lamina::detail
