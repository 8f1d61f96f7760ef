#pragma once

#include "ray/march.hpp"

// The paths of one pixel, and the sums that a cinematic frame keeps of them.
namespace lamina::ray {

/// Paths are traced in rounds, each with its own rate for each pixel. A round's place is counted in samples.
struct PathCounts {
  /// The sum of the squared brightnesses of the paths.
  float squares = 0;
  float paths = 0;
  /// The paths before this round, and those that each of its samples adds.
  float earlier_paths = 0;
  float rate = 1;

  [[nodiscard]] LAMINA_HD float paths_after(int samples_in_round) const {
    return earlier_paths + round_up(rate * static_cast<float>(samples_in_round));
  }
};

/// A weighted sum of paths around a pixel.
struct LightEstimate {
  /// Their light, with its variance as alpha.
  Rgba traced;
  /// What the guide gives for the same paths.
  Rgba guided;
};

/// One item for each pixel of the rows that are drawn. Without the denoiser, all but the first two are null.
struct PathPlanes {
  /// The sum of `Path::light`.
  Rgba* light = nullptr;
  PathCounts* counts = nullptr;
  /// As in `Output`.
  Rgba* guides = nullptr;
  /// After the filter's first pass, with the earlier frames' added.
  LightEstimate* estimates = nullptr;
  float* guide_depths = nullptr;

  static constexpr std::size_t bytes_per_pixel(bool denoises) {
    return sizeof(Rgba) + sizeof(PathCounts) + (denoises ? sizeof(Rgba) + sizeof(LightEstimate) + sizeof(float) : 0);
  }

  /// Divides a block among the planes, in the order above.
  static PathPlanes in(void* block, std::size_t pixels, bool denoises) {
    PathPlanes planes{static_cast<Rgba*>(block)};
    planes.counts = reinterpret_cast<PathCounts*>(planes.light + pixels);
    if (!denoises) return planes;
    planes.guides = reinterpret_cast<Rgba*>(planes.counts + pixels);
    planes.estimates = reinterpret_cast<LightEstimate*>(planes.guides + pixels);
    planes.guide_depths = reinterpret_cast<float*>(planes.estimates + pixels);
    return planes;
  }
};

/// Some samples of one round, counted from its start.
struct PathBatch {
  Rgba* light = nullptr;
  PathCounts* counts = nullptr;
  int first = 0;
  int end = 0;
};

LAMINA_HD void add_path(const Rgba& path, Rgba& light, PathCounts& counts) {
  light = light + path;
  counts.squares += brightness(rgb_of(path)) * brightness(rgb_of(path));
  counts.paths += 1;
}

/// Returns `Path::light`.
template <class Reader>
LAMINA_HD Rgba trace_path(const Cast& cast, const PathRandom& random) {
  Path path = start_path(cast, random);
  // Paths and shadows share one march, which keeps a GPU's threads together and the code small.
  for (int leg = 0;; ++leg) {
    CollisionSink found{make_compositor(path.cutoff)};
    if (path.ray.hits())
      composite_ray<Reader>(cast, path.ray, found, leg == 0 ? 1 : cast.illumination->secondary_step, false);
    if (!advance_path<Reader>(cast, path, random, leg, found, true)) return path.light;
  }
}

template <class Reader>
LAMINA_HD void trace_pixel(const Cast& cast, int x, int y, const PathBatch& batch) {
  const std::size_t pixel = static_cast<std::size_t>(y) * cast.width + x;
  const auto end = static_cast<Int>(batch.counts[pixel].paths_after(batch.end));
  for (auto number = static_cast<Int>(batch.counts[pixel].paths); number < end; ++number) {
    const PathRandom random{static_cast<Int>(x), static_cast<Int>(cast.top + y),
                            cast.illumination->first_path + number};
    add_path(trace_path<Reader>(cast, random), batch.light[pixel], batch.counts[pixel]);
  }
}

}  // namespace lamina::ray
