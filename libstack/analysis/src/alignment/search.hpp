// The search for the pose that takes points of the sampled image to the same anatomy in the interpolated one.
#pragma once

#include <cstdint>
#include <functional>

#include "alignment/optimizer.hpp"

namespace lamina::detail::alignment {

/// One level of both stacks.
struct LevelPair {
  const LevelImage* sampled = nullptr;
  const LevelImage* interpolated = nullptr;
  double voxel_mm = 1;
  int threads = 0;
  /// Receives the share of this level's work that is done, from any thread. It throws to cancel.
  std::function<void(double share)> on_step;
};

/// What it means that the stacks lie as they do before the search.
enum class Prior : std::uint8_t {
  none,
  /// They are probably near their places, and only a much better match elsewhere wins.
  likely,
  /// The search begins only there.
  only,
};

struct Match {
  Optimum optimum;
  /// The share of the sampled image that lies in the other.
  double overlap = 0;
  /// Whether a pose far from this one matched nearly as well.
  bool is_ambiguous = false;
};

/// Maximises the metric from several starts, and returns the best match. Its overlap is 0 if no start had any.
[[nodiscard]] Match search_widely(const LevelPair& level, Prior prior);

/// Improves the match of a coarser level, with about `samples` points in the overlap.
[[nodiscard]] Match refine(const LevelPair& level, const Match& coarser, int samples);

}  // namespace lamina::detail::alignment
