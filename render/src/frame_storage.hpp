#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>

#include "lamina/frame.hpp"
#include "plan/cast_plan.hpp"
#include "plan/slabs.hpp"
#include "ray/path.hpp"

namespace lamina::detail {

/// What a later cinematic frame must know of one whose paths it uses.
struct PathRecord {
  /// Its scene has 1 sample, and the denoiser on.
  ContentKey content;
  std::shared_ptr<const void> renderer;
  Camera camera;
  Size size;
  int samples = 0;
  int guide_rays = 0;
  /// It was drawn after a `FrameOptions::previous`, and so has other paths than a still.
  bool has_history = false;
  /// The samples that its light is worth, with those of earlier frames.
  double samples_with_history = 0;
  ray::RaySource source;
  ray::Illumination illumination;
};

/// The pixels and timings behind a `Frame`, in host or GPU memory. Safe to use from any thread.
class FrameStorage {
 public:
  virtual ~FrameStorage() = default;

  virtual void wait() = 0;
  /// These wait. Pixels are as `ray::pack_pixel` makes them; a frame without depth has no depths.
  [[nodiscard]] virtual std::span<const std::uint32_t> pixels() = 0;
  [[nodiscard]] virtual std::span<const float> depths() = 0;
  /// All planes, one after another.
  [[nodiscard]] virtual std::span<const float> values() = 0;
  /// Waits, and returns the upload and the times.
  [[nodiscard]] virtual FrameReport report() = 0;
  /// All null for a frame in host memory.
  [[nodiscard]] virtual ray::Output on_device() const = 0;

  /// Of a cinematic frame that was drawn whole; else null. They are where its back end has them.
  ray::PathPlanes path_planes;

  // The renderer sets these before it hands the frame out.
  FrameReport base_report;
  bool has_depth = false;
  int value_planes = 0;
  std::optional<PathRecord> path_record;
};

class HostFrame final : public FrameStorage {
 public:
  void wait() override {}
  std::span<const std::uint32_t> pixels() override { return packed; }
  std::span<const float> depths() override { return depths_mm; }
  std::span<const float> values() override { return planes; }
  FrameReport report() override { return times; }
  [[nodiscard]] ray::Output on_device() const override { return {}; }

  /// Makes room for the plan's whole picture. New pixels, depths and values are zero.
  void resize(const CastPlan& plan, bool with_depth);
  /// Copies `rows` rows, from the picture's row `top` on, out of a band that has the plan's rows.
  void copy_rows(FrameStorage& band, const CastPlan& plan, int top, int rows);
  /// Adds the upload and the times of one of its bands, and takes that band's back end.
  void add_report_of(FrameStorage& band);

  std::vector<std::uint32_t> packed;
  std::vector<float> depths_mm;
  std::vector<float> planes;
  /// The memory of `path_planes`.
  std::vector<ray::Rgba> paths;
  FrameReport times;
};

/// Adds the bytes and times of a later upload.
void add_upload(std::optional<UploadReport>& sum, const std::optional<UploadReport>& more);

/// Which slices to draw, for a frame that is drawn slab by slab.
struct SlabRequest {
  SliceRange own;
  /// For the GPU's slabs and partials.
  std::uint64_t budget_bytes = 0;
  /// The fields that pass through the GPU slab by slab, the main stack first. The others stay there.
  /// If this is empty, the slices `own` stay there too.
  std::vector<const FieldPlan*> streamed;
  /// False for slices that add nothing to this frame.
  std::function<bool(SliceRange)> may_show;
  /// If not empty, receives each ray's partial result, and the frame has no pixels.
  std::span<ray::Partial> partials;
};

/// What a back end is asked to draw.
struct RenderRequest {
  const CastPlan& plan;
  bool depth = false;
  std::stop_token stop;
  /// A frame with the first paths of this one, and one to take a history from. They may be of either back end.
  const FrameStorage* refined = nullptr;
  const FrameStorage* previous = nullptr;
  std::optional<SlabRequest> slabs;
  /// For slabs, which cannot build it: the frame's light volume.
  std::span<const std::uint32_t> light_cells;

  /// One of those frames, if it is of this back end and the picture is not drawn in bands.
  template <class Storage>
  [[nodiscard]] const Storage* if_whole(const FrameStorage* frame) const {
    return plan.cast.height == plan.size.height ? dynamic_cast<const Storage*>(frame) : nullptr;
  }

  void check_not_cancelled() const {
    if (stop.stop_requested()) throw Cancelled("the render was cancelled");
  }
};

}  // namespace lamina::detail
