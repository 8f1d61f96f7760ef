#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lamina/backend.hpp"
#include "lamina/extent.hpp"
#include "lamina/upload_report.hpp"

namespace lamina {
namespace detail {
class FrameStorage;
}

/// Which level of a pyramid a frame shows. Level 0 is the finest.
struct LevelReport {
  int level = 0;
  int level_count = 1;
  /// The coarsest level that has all the detail that the pixels can show.
  int sharp_level = 0;
  /// The level nearest to `sharp_level` whose part in view fits into the cache. It equals `level`, unless
  /// `FrameOptions` asked for less detail.
  int best_level = 0;
  /// Above 1 if even the coarsest level is too large. Only every `stride`-th voxel along each axis is then drawn.
  int stride = 1;
};

/// How a frame was made.
struct FrameReport {
  /// The back end that drew the frame; never `automatic`.
  Backend backend = Backend::cpu;
  /// Why that back end was used, in plain words.
  std::string reason;
  /// The upload of the main stack. Set only if the GPU drew the frame.
  std::optional<UploadReport> upload;
  /// The time to update the map of empty space.
  double prepare_ms = 0;
  double cast_ms = 0;
  /// How many slabs of a stack that is larger than the GPU passed through it; 0 for a resident one.
  int slabs = 0;
  /// The factor by which the stack was subsampled along each axis, or 1; see `FrameOptions::may_reduce`.
  int reduction = 1;
  /// What may make the picture mislead, such as a layer from another frame of reference.
  std::vector<std::string> warnings;
  /// Set if the frame shows a pyramid. With several pyramids, it describes the one that is furthest from its best
  /// level.
  std::optional<LevelReport> pyramid;
};

/// The most pixels of a frame in GPU memory. A larger picture is drawn in bands, which are joined in host memory.
inline constexpr std::int64_t max_device_pixels = 1 << 25;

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

  /// Waits, and returns each pixel's depth in millimetres along its ray; infinity for the background. Depth counts from
  /// the eye, or from the eye's plane if rays are parallel. It ends at the step that stops the most light; in `mip` and
  /// `minip` at the extreme sample; and in `mean` and `slice` at the middle. Throws `InvalidArgument` without
  /// `FrameOptions::depth`.
  [[nodiscard]] std::span<const float> depth() const;

  /// Wait, and return `pixels()` or `depth()` in the GPU's memory; null if the frame is not there, as when the CPU drew
  /// it or it has over `max_device_pixels`. Valid while any handle of this frame lives.
  [[nodiscard]] const std::uint8_t* device_pixels() const;
  [[nodiscard]] const float* device_depth() const;

  /// Waits, and returns each pixel's value before any window, top row first. `volume` is 0 for the main stack, and
  /// 1 + i for `Layers::volumes[i]`. It is NaN where a ray of the pixel meets nothing of that volume. A label map gives
  /// the label that shows, or 0. In `xray`, volume 0 has the sum over all material, and a ray that meets none has 0.
  /// Throws `InvalidArgument` without `FrameOptions::values`, or if there is no such volume.
  [[nodiscard]] std::span<const float> values(int volume = 0) const;
  /// Waits, and returns `values(volume)` in the GPU's memory; null where `device_pixels()` is.
  [[nodiscard]] const float* device_values(int volume = 0) const;

  /// Waits for the picture, and returns how it was made.
  [[nodiscard]] FrameReport report() const;
  /// The report's warnings, without waiting. Valid while any handle of this frame lives.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  friend class Renderer;
  Frame(Size size, std::shared_ptr<detail::FrameStorage> source);

  Size size_;
  std::shared_ptr<detail::FrameStorage> source_;
};

}  // namespace lamina
