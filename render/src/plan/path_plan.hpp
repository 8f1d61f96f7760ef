#pragma once

#include <functional>

#include "frame_storage.hpp"
#include "ray/path_image.hpp"

// The order of the work on a cinematic frame, for any back end.
namespace lamina::detail {

/// What a back end does for `run_path_passes`. Each call covers all drawn rows, and the calls run in order.
struct PathWork {
  std::function<void(const ray::PathBatch&)> trace;
  /// Casts the rays of `guide_cast`.
  std::function<void()> guide;
  std::function<void(const ray::PathImagePass&)> run;
  /// The most samples in one batch.
  int batch_samples = 1;
};

/// A back end's memory for one frame.
struct PathMemory {
  ray::PathPlanes planes;
  ray::LightEstimate* scratch = nullptr;
  std::uint32_t* pixels = nullptr;
  /// The frame that is refined, or null. Its `bytes_to_refine` are already in `planes`.
  const PathRecord* refined = nullptr;
  /// The frame to take a history from, or null; and its planes.
  const PathRecord* previous = nullptr;
  ray::PathPlanes previous_planes;
};

/// How many rays of the guide each pixel gets. `pixel_voxels` is a pixel's width at the volumes' centre.
[[nodiscard]] int guide_rays_for(int samples, double pixel_voxels);

/// The share of its weight that an earlier frame's light keeps in this one.
[[nodiscard]] float history_decay(const CastPlan& plan, const PathRecord& old);

/// How many bytes to copy from the start of an earlier frame's planes, in order to refine that frame.
[[nodiscard]] std::size_t bytes_to_refine(const CastPlan& plan, const PathRecord& earlier);

/// The settings of a cast for the guide's rays, and for those that find only the depths.
[[nodiscard]] ray::Cast guide_cast(const CastPlan& plan, ray::Cast cast);
[[nodiscard]] ray::Cast depth_cast(ray::Cast cast);

void run_path_passes(const CastPlan& plan, const PathMemory& memory, const PathWork& work);

}  // namespace lamina::detail
