#include "alignment/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

#include "alignment/samples.hpp"
#include "lamina/detail/directions.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail::alignment {
namespace {

constexpr int wide_bins = 20;
constexpr std::size_t wide_samples = 3000;
constexpr int fine_bins = 36;
// With less, a few samples may match by chance.
constexpr double least_overlap = 0.1;
constexpr std::size_t swept_starts = 4;
// Poses that are more than `distinct_voxels` apart count as different results. A ridge is probed further away.
constexpr double distinct_voxels = 2;
constexpr double ridge_voxels = 4;
// The share of the best score that a flat ridge keeps. A copy keeps under 0.5, and a thigh's PET on its CT about 0.7.
constexpr double flat_ridge_share = 0.8;
// A level's samples are shared among this many metrics, so that the result does not depend on the threads.
constexpr std::size_t sample_sets = 4;

std::vector<Vec3> shared_points(const LevelPair& level, const Pose& pose) {
  std::vector<Vec3> points = draw_samples(*level.sampled, 1000, 0);
  const RigidTransform transform = pose.transform();
  std::erase_if(points, [&](const Vec3& p) { return !level.interpolated->placement.voxel_at(transform.apply(p)); });
  return points;
}

double wide_overlap(const MetricValue& value) {
  return std::min(1.0, static_cast<double>(value.samples) / wide_samples);
}

// Mutual information alone favours a small overlap, which is easier to match.
double score_of(const MetricValue& value) {
  const double overlap = wide_overlap(value);
  return overlap < least_overlap ? 0 : value.information * std::sqrt(overlap);
}

double length_along(const Placement& placement, const Vec3& axis) {
  const auto [low_mm, high_mm] = range_along(placement, axis);
  return high_mm - low_mm;
}

// Scans that cover different lengths of a body, or one limb and both, have their centres of mass in different anatomy.
// So this slides one along each of the patient's axes from `centered`, and returns the best local maxima.
std::vector<Pose> sweep(const LevelPair& level, std::span<const Vec3> samples, const Pose& centered) {
  constexpr std::array axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  struct Peak {
    Pose pose;
    double score = 0;
  };
  std::array<std::vector<Peak>, axes.size()> lines;
  const auto slide = [&](std::size_t axis) {
    const Metric metric = mattes_metric(*level.sampled, *level.interpolated, samples, wide_bins);
    const double reach_mm =
        length_along(level.sampled->placement, axes[axis]) + length_along(level.interpolated->placement, axes[axis]);
    const int count = static_cast<int>(std::min(std::ceil(reach_mm / 2 / level.voxel_mm), 100.0));
    for (int i = -count; i <= count; ++i) {
      level.on_step(0);
      Pose pose = centered;
      pose.translation_mm = pose.translation_mm + axes[axis] * (reach_mm / 2 * i / count);
      lines[axis].push_back({pose, score_of(metric(pose, false))});
    }
  };
  parallel_for(axes.size(), slide, level.threads);

  std::vector<Peak> peaks;
  for (const std::vector<Peak>& line : lines) {
    for (std::size_t i = 1; i + 1 < line.size(); ++i) {
      const bool is_new = length(line[i].pose.translation_mm - centered.translation_mm) > 1.5 * level.voxel_mm;
      if (is_new && line[i].score > line[i - 1].score && line[i].score >= line[i + 1].score) peaks.push_back(line[i]);
    }
  }
  std::ranges::stable_sort(peaks, std::greater{}, &Peak::score);
  peaks.resize(std::min(peaks.size(), swept_starts));
  std::vector<Pose> poses(peaks.size());
  std::ranges::transform(peaks, poses.begin(), &Peak::pose);
  return poses;
}

// Two poses on opposite sides of an optimum, and their mean score.
struct Ridge {
  std::vector<Pose> ends;
  double score = -1;
};

// Finds the direction in which the score falls least. Along a limb or a tube the metric has a ridge, and a search ends
// wherever it meets that ridge.
Ridge ridge_through(const LevelPair& level, std::span<const Vec3> samples, const Pose& best) {
  const Metric metric = mattes_metric(*level.sampled, *level.interpolated, samples, wide_bins);
  Ridge ridge;
  // One of each opposite pair among a voxel's 26 neighbours.
  for (int i = 0; i < 13; ++i) {
    level.on_step(0);
    const Index step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    const Vec3 shift_mm = normalized({1.0 * step.x, 1.0 * step.y, 1.0 * step.z}) * (ridge_voxels * level.voxel_mm);
    const Pose ahead{best.versor, best.translation_mm + shift_mm, best.pivot_mm};
    const Pose behind{best.versor, best.translation_mm - shift_mm, best.pivot_mm};
    const double score = (score_of(metric(ahead, false)) + score_of(metric(behind, false))) / 2;
    if (score > ridge.score) ridge = {{ahead, behind}, score};
  }
  return ridge;
}

// The root mean square of how far apart two poses put the points.
double distance_mm(const Pose& one, const Pose& other, std::span<const Vec3> points) {
  const RigidTransform first = one.transform();
  const RigidTransform second = other.transform();
  double sum = 0;
  for (const Vec3& point : points) sum += std::pow(length(first.apply(point) - second.apply(point)), 2);
  return std::sqrt(sum / static_cast<double>(points.size()));
}

}  // namespace

Match search_widely(const LevelPair& level, Prior prior) {
  const std::vector<Vec3> samples = draw_samples(*level.sampled, wide_samples, 1);
  std::vector<Pose> starts(1);
  if (prior != Prior::only) {
    const Pose centered{.translation_mm = center_of_mass_mm(*level.interpolated) - center_of_mass_mm(*level.sampled)};
    starts.push_back(centered);
    for (const Pose& pose : sweep(level, samples, centered)) starts.push_back(pose);
  }
  std::vector<Optimum> optima;
  std::vector<double> scores;
  // Adds the optimum from each pose, as the progress goes from `first_share` to `last_share`.
  const auto search_from = [&](const std::vector<Pose>& poses, double first_share, double last_share) {
    const std::size_t known = optima.size();
    optima.resize(known + poses.size());
    const auto maximize_from = [&](std::size_t i) {
      const auto on_step = [&](double share) {
        level.on_step(std::lerp(first_share, last_share, (static_cast<double>(i) + share) / std::ssize(poses)));
      };
      optima[known + i] =
          maximize(mattes_metric(*level.sampled, *level.interpolated, samples, wide_bins), poses[i],
                   shared_points(level, poses[i]), {level.voxel_mm / 2, level.voxel_mm / 16, 50}, on_step);
    };
    parallel_for(poses.size(), maximize_from, level.threads);
    for (const Optimum& optimum : std::span(optima).subspan(known)) scores.push_back(score_of(optimum.value));
  };
  search_from(starts, 0, 0.75);
  std::size_t best = 0;
  // Takes the best optimum so far, if its score is at least `margin` times that of `best`.
  const auto choose = [&](double margin) {
    const std::size_t top = std::ranges::max_element(scores) - scores.begin();
    if (scores[top] >= (prior == Prior::likely && best == 0 ? 1.5 : margin) * scores[best]) best = top;
  };
  choose(1);
  const Ridge ridge = ridge_through(level, samples, optima[best].pose);
  const bool is_flat = ridge.score > flat_ridge_share * scores[best];
  // A narrow ridge may pass between the probes. A search that restarts from them then ends elsewhere on that ridge.
  if (scores[best] > 0) search_from(ridge.ends, 0.75, 1);
  choose(1.1);

  Match match{optima[best], wide_overlap(optima[best].value), is_flat};
  for (std::size_t i = 0; i < optima.size(); ++i) {
    if (scores[i] > 0.9 * scores[best] &&
        distance_mm(optima[i].pose, optima[best].pose, samples) > distinct_voxels * level.voxel_mm)
      match.is_ambiguous = true;
  }
  return match;
}

Match refine(const LevelPair& level, const Match& coarser, int samples) {
  // A small image has no more to tell. But with very few samples, even noise would seem to share information.
  const double useful = std::max(static_cast<double>(level.sampled->values.size()) / 2, 12e3);
  const double in_overlap = std::min<double>(samples, useful);
  const auto count = static_cast<std::size_t>(in_overlap / std::max(coarser.overlap, least_overlap)) / sample_sets;
  std::array<Metric, sample_sets> metrics;
  const auto prepare = [&](std::size_t set) {
    const std::vector<Vec3> points = draw_samples(*level.sampled, count, 2 + set);
    metrics[set] = mattes_metric(*level.sampled, *level.interpolated, points, fine_bins);
  };
  parallel_for(sample_sets, prepare, level.threads);
  const Metric mean = [&](const Pose& pose, bool with_gradient) {
    std::array<MetricValue, sample_sets> values;
    parallel_for(
        sample_sets, [&](std::size_t set) { values[set] = metrics[set](pose, with_gradient); }, level.threads);
    MetricValue all;
    for (const MetricValue& value : values) {
      all.information += value.information / sample_sets;
      all.samples += value.samples;
      std::ranges::transform(all.gradient, value.gradient, all.gradient.begin(), std::plus{});
    }
    return all;
  };
  const Pose& start = coarser.optimum.pose;
  const Optimum optimum =
      maximize(mean, start, shared_points(level, start), {level.voxel_mm / 4, level.voxel_mm / 40, 60}, level.on_step);
  return {optimum, std::min(1.0, static_cast<double>(optimum.value.samples) / static_cast<double>(count * sample_sets)),
          coarser.is_ambiguous};
}

}  // namespace lamina::detail::alignment
