#include "alignment/alignment_bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "lamina/alignment.hpp"
#include "lamina/detail/directions.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/resample.hpp"
#include "machine.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

constexpr double misalignment_mm = 20;
constexpr double misalignment_deg = 10;

// About the volume's centre, and along none of its axes.
RigidTransform misalignment_of(const Placement& placement) {
  RigidTransform transform;
  // A rotation's rows are the images of the axes under its inverse.
  for (Vec3& row : transform.rotation)
    row = detail::rotated(row, normalized({1, 2, 3}), -misalignment_deg * std::numbers::pi / 180);
  const Vec3 centre = (placement.corners_mm().front() + placement.corners_mm().back()) / 2;
  transform.translation_mm = centre - transform.rotate(centre) + normalized({2, -1, 2}) * misalignment_mm;
  return transform;
}

}  // namespace

void run_alignment_bench(const Stack& scan, const AlignmentSettings& settings) {
  const RigidTransform misalignment = misalignment_of(scan.placement());
  const Stack copy = resample(moved(scan, misalignment), {.like = scan}).stack;

  Alignment found;
  std::vector<double> wall_ms;
  const double cpu_before_ms = process_cpu_ms();
  for (int round = 0; round < settings.rounds; ++round) {
    const detail::Stopwatch clock;
    found = align(scan, copy, {.threads = settings.threads});
    wall_ms.push_back(clock.ms());
  }
  const Timing timing = summarize(wall_ms, process_cpu_ms() - cpu_before_ms);
  double error_mm = 0;
  for (const Vec3& corner : scan.placement().corners_mm())
    error_mm = std::max(error_mm, length(found.transform.apply(misalignment.apply(corner)) - corner));

  if (settings.json) {
    const nlohmann::ordered_json results = {{"format_version", 1},           {"machine", cli::machine_summary()},
                                            {"median_ms", timing.median_ms}, {"cpu_ms", timing.cpu_ms},
                                            {"error_mm", error_mm},          {"warnings", found.warnings}};
    fmt::print("{}\n", results.dump(2));
    return;
  }
  fmt::print("{}\n\nA copy that was moved by {} mm and {} degrees\n", cli::machine_summary(), misalignment_mm,
             misalignment_deg);
  fmt::print("median {:.0f} ms, processor time {:.0f} ms, error at the corners {:.2f} mm\n", timing.median_ms,
             timing.cpu_ms, error_mm);
  for (const std::string& warning : found.warnings) fmt::print("warning: {}\n", warning);
}

}  // namespace lamina::bench
