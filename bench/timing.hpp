#pragma once

#include <functional>
#include <span>
#include <vector>

namespace lamina::bench {

struct Timing {
  double median_ms = 0;
  double p95_ms = 0;
  /// The mean processor time of a run, over all threads.
  double cpu_ms = 0;
  int runs = 0;
};

/// Times that differ by less than this factor are within the noise of a run.
inline constexpr double noticeable = 1.1;

[[nodiscard]] constexpr bool is_noticeably_slower(double ms, double other_ms) {
  constexpr double noticeable_ms = 0.05;
  return ms > noticeable * other_ms && ms > other_ms + noticeable_ms;
}

/// The processor time of all threads so far.
[[nodiscard]] double process_cpu_ms();

[[nodiscard]] Timing summarize(std::vector<double> wall_ms, double total_cpu_ms = 0);

/// Times each action once a round, in a new order each round, after warming up. Without `rounds`, there are as many as
/// fit in a few seconds, and 9 at least.
[[nodiscard]] std::vector<Timing> time_interleaved(std::span<const std::function<void()>> actions, int rounds);

}  // namespace lamina::bench
