#include "plan/path_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plan/to_float.hpp"

namespace lamina::detail {
namespace {

using Step = ray::PathImagePass::Step;

// Adaptive sampling chooses each pixel's rate at the start of a round. Rounds begin at fixed sample counts, so that a
// picture is the same however it was refined.
constexpr int first_round_samples = 2;
constexpr int round_growth = 4;
// With this many samples, the denoiser has half of its strength.
constexpr double half_strength_samples = 48;
// Lights turn with the camera, so earlier frames may lag behind them by about this many radians.
constexpr double most_lag = 0.05;
constexpr double most_decay = 0.9;
// After a turn of more radians than this, the history is dropped.
constexpr double most_turn = 0.3;
constexpr std::array fibonacci{2, 5, 8, 13, 21, 34};

float strength_of(int samples) { return to_float(1 / (1 + samples / half_strength_samples)); }

ray::Affine from_current_camera(const CastPlan& plan, const PathRecord& old) {
  const ray::RaySource& source = plan.cast.source;
  const auto seen = [&](ray::Float3 on_grid) { return ray::multiply(old.illumination.to_camera, on_grid); };
  return {{seen(source.right), seen(source.down), seen(source.forward)}, seen(source.anchor - old.source.anchor)};
}

ray::History history_of(const CastPlan& plan, const PathMemory& memory) {
  if (memory.previous == nullptr) return {};
  const PathRecord& old = *memory.previous;
  return {memory.previous_planes,         old.size.width,          old.size.height, old.source,
          from_current_camera(plan, old), history_decay(plan, old)};
}

}  // namespace

int guide_rays_for(int samples, double pixel_voxels) {
  // The rays must be closer than a voxel, or a thin vessel could pass between them.
  const double wanted = std::max({2.0, std::min(13.0, 0.5 * samples), 1.5 * pixel_voxels});
  return *std::lower_bound(fibonacci.begin(), fibonacci.end() - 1, wanted);
}

float history_decay(const CastPlan& plan, const PathRecord& old) {
  const auto [right, down, forward] = from_current_camera(plan, old).columns;
  const double turn = std::acos(std::clamp((right.x + down.y + forward.z - 1) / 2.0, -1.0, 1.0));
  if (turn > most_turn) return 0;
  // Larger pixels have blurred their light more.
  const double sharpness = std::min(1.0F, std::abs(plan.cast.source.shift_x) / (std::abs(old.source.shift_x) + 1e-30F));
  const double decay = strength_of(plan.samples) * sharpness * std::min(most_decay, most_lag / (most_lag + turn));
  // A still of many samples must count no more than a run of frames like this one would.
  return to_float(decay * std::min(1.0, plan.samples / (1 - decay) / old.samples_with_history));
}

std::size_t bytes_to_refine(const CastPlan& plan, const PathRecord& earlier) {
  return ray::PathPlanes::bytes_per_pixel(plan.denoises() && earlier.guide_rays == plan.guide_rays) * plan.size.width *
         plan.size.height;
}

ray::Cast guide_cast(const CastPlan& plan, ray::Cast cast) {
  cast.record = ray::Record::mean_depth;
  cast.shading.enabled = true;
  if (cast.main.field.voxels.type != VoxelType::rgb8) cast.main.shared_weight = ray::shared_gradient_weight;
  cast.guide_rays = static_cast<std::uint8_t>(plan.guide_rays);
  // The Fibonacci number two places before `guide_rays`.
  cast.guide_stride = static_cast<std::uint8_t>(std::lround(0.382 * plan.guide_rays));
  return cast;
}

ray::Cast depth_cast(ray::Cast cast) {
  cast.illumination = nullptr;
  return cast;
}

void run_path_passes(const CastPlan& plan, const PathMemory& memory, const PathWork& work) {
  ray::PathImagePass pass{.width = plan.cast.width,
                          .top = plan.cast.top,
                          .height = plan.cast.height,
                          .source = plan.cast.source,
                          .planes = memory.planes,
                          .history = history_of(plan, memory),
                          .scratch = memory.scratch,
                          .guide_rays = plan.guide_rays,
                          .strength = strength_of(plan.samples),
                          .exposure = plan.exposure,
                          .background = plan.cast.background,
                          .pixels = memory.pixels};
  const auto run = [&](Step step) {
    pass.step = step;
    work.run(pass);
  };

  int done = memory.refined != nullptr ? memory.refined->samples : 0;
  for (int begin = 0, end = first_round_samples; done < plan.samples; begin = std::exchange(end, end * round_growth)) {
    if (done == begin) run(done == 0 ? Step::clear : Step::choose_rate);
    while (done < std::min(end, plan.samples)) {
      const int next = std::min({end, plan.samples, done + work.batch_samples});
      work.trace({memory.planes.light, memory.planes.counts, done - begin, next - begin});
      done = next;
    }
  }
  if (plan.denoises()) {
    if (memory.refined == nullptr || memory.refined->guide_rays != plan.guide_rays) work.guide();
    run(Step::first_filter);
    run(Step::second_filter);
  }
  run(Step::finish);
}

}  // namespace lamina::detail
