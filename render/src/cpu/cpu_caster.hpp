#pragma once

#include <memory>

#include "cpu/host_bricks.hpp"
#include "cpu/host_light.hpp"
#include "cpu/host_volumes.hpp"
#include "cpu/packet_caster.hpp"
#include "frame_storage.hpp"
#include "lamina/renderer.hpp"
#include "stack_cache.hpp"

namespace lamina::detail {

/// The `cpu` and `reference` back ends. Safe to use from any thread.
class CpuCaster {
 public:
  explicit CpuCaster(const RendererOptions& options)
      : reference_(options.backend == Backend::reference), skip_(options.skip_empty_space), threads_(options.threads) {}

  [[nodiscard]] std::shared_ptr<FrameStorage> cast(const RenderRequest& request);
  /// Makes the picture from the merged partial results of all slabs.
  [[nodiscard]] std::shared_ptr<HostFrame> finish(const RenderRequest& request, std::span<ray::Partial> partials) const;
  /// The light volume of a plan that has one.
  [[nodiscard]] HostLight::Cells light_volume(const CastPlan& plan);

 private:
  // Gives the volumes their bricks and their map, which are valid while the result lives.
  [[nodiscard]] std::vector<std::shared_ptr<const void>> prepare_skipping(const RenderRequest& request,
                                                                          HostVolumes& bound);

  [[nodiscard]] TileKernels kernels() const;
  void trace(const RenderRequest& request, const ray::Cast& cast, const ray::Output& output, HostFrame& frame) const;

  bool reference_;
  bool skip_;
  int threads_;
  StackCache<HostBricks> bricks_;
  // With `ray::wide_halo`.
  StackCache<HostBricks> wide_bricks_;
  // These two are keyed by the main stack.
  StackCache<HostOccupancy> maps_;
  StackCache<HostLight> lights_;
};

}  // namespace lamina::detail
