#include "timing.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <random>

#include "lamina/detail/stopwatch.hpp"

namespace lamina::bench {
namespace {

// Enough for `auto` to have timed each candidate strategy.
constexpr int warm_up_rounds = 6;
constexpr int min_rounds = 9;
constexpr int max_rounds = 301;
constexpr double budget_ms = 3000;

}  // namespace

double process_cpu_ms() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

Timing summarize(std::vector<double> wall_ms, double total_cpu_ms) {
  std::sort(wall_ms.begin(), wall_ms.end());
  const std::size_t count = wall_ms.size();
  return {(wall_ms[(count - 1) / 2] + wall_ms[count / 2]) / 2, wall_ms[(95 * count + 99) / 100 - 1],
          total_cpu_ms / static_cast<double>(count), static_cast<int>(count)};
}

std::vector<Timing> time_interleaved(std::span<const std::function<void()>> actions, int rounds) {
  for (int round = 0; round < warm_up_rounds; ++round) {
    for (const auto& action : actions) action();
  }
  std::vector<std::vector<double>> wall_ms(actions.size());
  std::vector<double> cpu_ms(actions.size());
  std::vector<std::size_t> order(actions.size());
  std::iota(order.begin(), order.end(), 0);
  // Not seeded, or every run would favour the same methods.
  std::mt19937 random(std::random_device{}());
  const detail::Stopwatch total;
  const auto goes_on = [&](int round) {
    return rounds > 0 ? round < rounds : round < min_rounds || (round < max_rounds && total.ms() < budget_ms);
  };
  for (int round = 0; goes_on(round); ++round) {
    // What ran before decides what is in the caches and which cores are awake.
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t i : order) {
      const double cpu_before = process_cpu_ms();
      const detail::Stopwatch clock;
      actions[i]();
      wall_ms[i].push_back(clock.ms());
      cpu_ms[i] += process_cpu_ms() - cpu_before;
    }
  }
  std::vector<Timing> timings;
  for (std::size_t i = 0; i < actions.size(); ++i) timings.push_back(summarize(wall_ms[i], cpu_ms[i]));
  return timings;
}

}  // namespace lamina::bench
