#pragma once

#include <functional>

#include "frame_storage.hpp"
#include "ray/path_image.hpp"

// The order of the work on a cinematic frame, for any back end.
namespace lamina::detail {

/// What a back end does for `run_path_passes`. Each call covers all rows that are drawn, after the call before it.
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
  /// The frame whose `bytes_to_refine` the planes begin with, or null.
  const PathRecord* refined = nullptr;
  /// The frame to take a history from, or null; and its planes.
  const PathRecord* previous = nullptr;
  ray::PathPlanes previous_planes;
};

/// The guide's rays in each pixel, of this width at the volumes' centre.
[[nodiscard]] int guide_rays_for(int samples, double pixel_voxels);

/// The share of its weight that an earlier frame's light keeps in this one.
[[nodiscard]] float history_decay(const CastPlan& plan, const PathRecord& old);

/// How much of the start of an earlier frame's planes a frame goes on from.
[[nodiscard]] std::size_t bytes_to_refine(const CastPlan& plan, const PathRecord& earlier);

/// The settings of a cast for the guide's rays, and for those that find only the depths.
[[nodiscard]] ray::Cast guide_cast(const CastPlan& plan, ray::Cast cast);
[[nodiscard]] ray::Cast depth_cast(ray::Cast cast);

void run_path_passes(const CastPlan& plan, const PathMemory& memory, const PathWork& work);

}  // namespace lamina::detail
