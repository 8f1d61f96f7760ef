#pragma once

#include <memory>
#include <string>

#include "cpu/cpu_caster.hpp"
#include "cuda/gpu_caster.hpp"
#include "plan/level_of_detail.hpp"
#include "plan/slice_ranges.hpp"

namespace lamina::detail {

/// Chooses how a frame is drawn: on which back end, whole or in slabs, alone or with a team. Safe to use from any
/// thread.
class Dispatcher {
 public:
  /// Throws as `Renderer`'s constructor does.
  explicit Dispatcher(const RendererOptions& options);

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] std::optional<Device> device() const { return gpu_ ? std::optional(gpu_->device()) : std::nullopt; }

  [[nodiscard]] std::optional<UploadReport> upload(const Stack& stack);
  /// A smaller stack to draw in place of the main one. Unset if the main stack fits on the GPU, or there is no GPU.
  [[nodiscard]] std::optional<LevelsOfDetail::Proxy> proxy(const InputVolumes& inputs, const Scene& scene);
  /// Draws the frame. `request` refers to `plan`, whose rows are changed for each band of a large picture.
  [[nodiscard]] std::shared_ptr<FrameStorage> cast(CastPlan& plan, const RenderRequest& request);

 private:
  using Source = std::shared_ptr<FrameStorage>;

  void open_gpu();
  [[nodiscard]] std::uint64_t memory_for_stacks(Size size) const;
  [[nodiscard]] std::uint64_t memory_for_main_stack(const InputVolumes& inputs, Size size) const;
  [[nodiscard]] bool fits_texture(const Snapshot& snapshot) const;
  [[nodiscard]] bool fits(const CastPlan& plan) const;
  template <class OnGpu, class OnCpu>
  [[nodiscard]] Source on_gpu_or_cpu(const OnGpu& on_gpu, const OnCpu& on_cpu) const;
  [[nodiscard]] Source cast_on_gpu(CastPlan& plan, const RenderRequest& request);
  [[nodiscard]] Source cast_in_slabs(CastPlan& plan, const RenderRequest& request, SlabRequest slabs);
  [[nodiscard]] Source cast_share(const RenderRequest& request, std::span<ray::Partial> partials);
  [[nodiscard]] Source cast_share_on_gpu(const RenderRequest& request);
  [[nodiscard]] SlabRequest slabs_of(const CastPlan& plan);

  RendererOptions options_;
  Backend backend_;
  std::string reason_ = "as asked";
  CpuCaster cpu_;
  std::unique_ptr<GpuCaster> gpu_;
  StackCache<SliceRanges> slice_ranges_;
  StackCache<LevelsOfDetail> levels_of_detail_;
};

}  // namespace lamina::detail
