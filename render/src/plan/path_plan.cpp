#include "plan/path_plan.hpp"

#include <algorithm>
#include <cmath>

#include "plan/to_float.hpp"

namespace lamina::detail {
namespace {

using Step = ray::PathImagePass::Step;

// Rounds begin at fixed samples, so that a picture is the same however it was refined.
constexpr int first_round_samples = 2;
constexpr int round_growth = 4;
// With this many samples, the denoiser has half of its strength.
constexpr double half_strength_samples = 48;
// Lights turn with the camera, so earlier frames may lag behind them by about this many radians.
constexpr double most_lag = 0.05;
constexpr double most_decay = 0.9;

int guide_rays_for(int samples) { return std::min(ray::max_guide_rays, 2 * ((samples + 3) / 4)); }

ray::History history_of(const CastPlan& plan, const PathMemory& memory, float strength) {
  if (memory.previous == nullptr) return {};
  const PathRecord& old = *memory.previous;
  const ray::RaySource& source = plan.cast.source;
  const auto seen = [&](ray::Float3 on_grid) { return ray::multiply(old.illumination.to_camera, on_grid); };
  const ray::Affine from_current{{seen(source.right), seen(source.down), seen(source.forward)},
                                 seen(source.anchor - old.source.anchor)};
  const auto& [right, down, forward] = from_current.columns;
  const double turn = std::acos(std::clamp((right.x + down.y + forward.z - 1) / 2.0, -1.0, 1.0));
  return {memory.previous_planes, old.size.width,
          old.size.height,        old.source,
          from_current,           strength * to_float(std::min(most_decay, most_lag / (most_lag + turn)))};
}

}  // namespace

std::size_t bytes_to_refine(const CastPlan& plan, const PathRecord& earlier) {
  return ray::PathPlanes::bytes_per_pixel(plan.denoises && earlier.is_denoised) * plan.size.width * plan.size.height;
}

ray::Cast guide_cast(ray::Cast cast, int first, int end) {
  cast.record = ray::Record::mean_depth;
  cast.shading.enabled = true;
  if (cast.main.field.voxels.type != VoxelType::rgb8) cast.main.shared_weight = ray::shared_gradient_weight;
  cast.first_guide_ray = static_cast<std::uint8_t>(first);
  cast.end_guide_ray = static_cast<std::uint8_t>(end);
  return cast;
}

ray::Cast depth_cast(ray::Cast cast) {
  cast.illumination = nullptr;
  return cast;
}

void run_path_passes(const CastPlan& plan, const PathMemory& memory, const PathWork& work) {
  const auto strength = to_float(1 / (1 + plan.samples / half_strength_samples));
  ray::PathImagePass pass{.width = plan.cast.width,
                          .top = plan.cast.top,
                          .height = plan.cast.height,
                          .source = plan.cast.source,
                          .planes = memory.planes,
                          .history = history_of(plan, memory, strength),
                          .scratch = memory.scratch,
                          .guide_rays = guide_rays_for(plan.samples),
                          .strength = strength,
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
  if (plan.denoises) {
    const int guided =
        memory.refined != nullptr && memory.refined->is_denoised ? guide_rays_for(memory.refined->samples) : 0;
    if (guided < pass.guide_rays) work.guide(guided, pass.guide_rays);
    run(Step::first_filter);
    run(Step::second_filter);
  }
  run(Step::finish);
}

}  // namespace lamina::detail
