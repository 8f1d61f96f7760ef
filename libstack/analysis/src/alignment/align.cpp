// Checks two stacks, chooses the levels of the search, runs it from coarse to fine, and judges the result.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <numbers>
#include <string>
#include <vector>

#include "alignment/levels.hpp"
#include "alignment/search.hpp"
#include "lamina/alignment.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/scene.hpp"

namespace lamina {
namespace detail::alignment {
namespace {

constexpr int least_side = 4;
// The voxels of the smaller stack at the coarsest and the finest level, and the most of the larger one at any.
constexpr double coarsest_voxels = 30e3;
constexpr double finest_voxels = 2e6;
constexpr double most_voxels = 8e6;
constexpr std::int64_t most_pyramid_voxels = 1 << 25;

// Passes on a share that only grows, one call at a time, and throws `Cancelled` when asked to stop.
class Progress {
 public:
  explicit Progress(const AlignOptions& options) : options_(&options) {}

  void reach(double share) {
    check_not_stopped(options_->stop);
    const std::scoped_lock lock(mutex_);
    if (share <= reached_) return;
    reached_ = share;
    if (options_->progress) options_->progress(share);
  }

 private:
  const AlignOptions* options_;
  std::mutex mutex_;
  double reached_ = -1;
};

void check_can_align(const Stack& stack, const char* name) {
  if (stack.voxel_type() == VoxelType::rgb8)
    throw Unsupported(text("the ", name, " stack has colour voxels; align a grey series, or one channel"));
  const auto [width, height, depth] = stack.extent();
  if (std::min({width, height, depth}) < least_side) {
    throw InvalidArgument(text("the ", name, " stack has ", width, " x ", height, " x ", depth,
                               " voxels; aligning needs a volume with at least ", least_side, " along each axis"));
  }
}

double volume_mm3(const Stack& stack) {
  const Vec3 sides = sides_mm(stack.placement());
  return sides.x * sides.y * sides.z;
}

std::vector<double> level_sizes_mm(const Stack& smaller, const Stack& larger) {
  const auto finest_own_mm = [](const Stack& stack) {
    const Vec3 spacing = stack.placement().spacing_mm();
    return std::min({spacing.x, spacing.y, spacing.z});
  };
  const double fine =
      std::max({std::cbrt(volume_mm3(smaller) / finest_voxels), std::cbrt(volume_mm3(larger) / most_voxels),
                std::min(finest_own_mm(smaller), finest_own_mm(larger))});
  const double coarse = std::max(fine, std::cbrt(volume_mm3(smaller) / coarsest_voxels));
  if (coarse < 2 * fine) return {coarse, fine};
  return {coarse, std::sqrt(coarse * fine), fine};
}

Prior prior_of(const Metadata& fixed, const Metadata& moving, const AlignOptions& options) {
  if (options.start) return Prior::only;
  const bool share_space = !fixed.frame_of_reference.empty() && fixed.frame_of_reference == moving.frame_of_reference;
  return share_space ? Prior::likely : Prior::none;
}

// A start need only be nearly a rotation, and the result inherits its error.
RigidTransform orthonormalized(const RigidTransform& transform) {
  const Vec3 x = normalized(transform.rotation[0]);
  const Vec3 z = normalized(cross(x, transform.rotation[1]));
  return {{x, cross(z, x), z}, transform.translation_mm};
}

std::vector<std::string> warnings_about(const Match& match, const Metadata& fixed, const Metadata& moving) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& cause) { warnings.push_back(cause + "; check the alignment by eye"); };
  const double angle_deg = 2 * std::asin(length(match.optimum.pose.versor)) * 180 / std::numbers::pi;
  // On real scans a copy gives about 2 nats, another modality 0.5 or more, and another patient often less than this.
  if (match.optimum.value.information < 0.25) {
    warn("the two stacks have little in common");
  } else if (match.is_ambiguous || !match.optimum.has_converged) {
    warn("the two stacks fit about as well in other positions");
  }
  if (match.overlap < 0.25)
    warn(text("only ", std::lround(100 * match.overlap), "% of the smaller stack lies in the other"));
  if (angle_deg > 35) warn(text("the search turned the moving stack by ", std::lround(angle_deg), " degrees"));
  if (!fixed.has_spacing || !moving.has_spacing)
    warn("a stack's voxel size is not known, so the two may differ in scale");
  return warnings;
}

Alignment align_volumes(const Stack& fixed, const Stack& moving, const AlignOptions& options) {
  Progress progress(options);
  progress.reach(0);
  // Samples are drawn in the smaller stack, so that most of them lie in both.
  const bool samples_fixed = volume_mm3(fixed) <= volume_mm3(moving);
  const std::vector<double> sizes_mm = samples_fixed ? level_sizes_mm(fixed, moving) : level_sizes_mm(moving, fixed);
  const RigidTransform start = orthonormalized(options.start.value_or(RigidTransform{}));
  const std::vector<LevelImage> fixed_levels = make_levels(fixed, "fixed", {}, sizes_mm, options);
  progress.reach(0.15);
  const std::vector<LevelImage> moving_levels = make_levels(moving, "moving", start, sizes_mm, options);
  const auto level = [&](std::size_t i) {
    const auto on_step = [&progress, &sizes_mm, i](double share) {
      progress.reach(0.3 + 0.7 * (static_cast<double>(i) + share) / static_cast<double>(sizes_mm.size()));
    };
    return LevelPair{samples_fixed ? &fixed_levels[i] : &moving_levels[i],
                     samples_fixed ? &moving_levels[i] : &fixed_levels[i], sizes_mm[i], options.threads, on_step};
  };

  Match match = search_widely(level(0), prior_of(fixed.metadata(), moving.metadata(), options));
  if (options.start && match.overlap == 0)
    throw InvalidArgument("the two stacks do not overlap at the given start; give a nearer start, or none");
  for (std::size_t i = 1; i < sizes_mm.size(); ++i)
    match = refine(level(i), match, i + 1 < sizes_mm.size() ? 12'000 : 32'000);
  progress.reach(1);
  const RigidTransform found = match.optimum.pose.transform();
  return {composed(start, samples_fixed ? inverse_of(found) : found),
          warnings_about(match, fixed.metadata(), moving.metadata())};
}

}  // namespace
}  // namespace detail::alignment

Alignment align(const Stack& fixed, const Stack& moving, const AlignOptions& options) {
  namespace alignment = detail::alignment;
  alignment::check_has_metric();
  detail::check_thread_limit(options.threads);
  validate(Scene{.transform = options.start});
  alignment::check_can_align(fixed, "fixed");
  alignment::check_can_align(moving, "moving");
  return alignment::align_volumes(overview_of(fixed, alignment::most_pyramid_voxels, options.stop),
                                  overview_of(moving, alignment::most_pyramid_voxels, options.stop), options);
}

}  // namespace lamina
