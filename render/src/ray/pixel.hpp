#pragma once

#include <type_traits>

#include "ray/march.hpp"

// From a pixel to its colour, its depth and its values, in every mode but `cinematic`; and that mode's guide.
namespace lamina::ray {

/// How the partial results of two slabs are merged.
enum class Merge : std::uint8_t { over, sum, best };

LAMINA_HD Merge merge_of(Method method, const Volume& volume) {
  if (method != Method::projection) return Merge::over;
  return is_sum(volume.reduction) ? Merge::sum : Merge::best;
}

/// `lower` is of the lower slices.
LAMINA_HD Partial merged(Merge merge, const Partial& lower, const Partial& higher) {
  if (lower.score == -infinity || higher.score == -infinity) return lower.score == -infinity ? higher : lower;
  if (merge == Merge::sum)
    return {lower.color + higher.color, lower.score + higher.score, 0, lower.value + higher.value, infinity};
  if (merge == Merge::best) {
    return lower.score > higher.score || (lower.score == higher.score && lower.score_t <= higher.score_t) ? lower
                                                                                                          : higher;
  }
  const Partial& front = lower.value > 0 ? lower : higher;
  const Partial& back = lower.value > 0 ? higher : lower;
  const float back_weight = (1 - front.color.a) * back.score;
  return {over(front.color, back.color), greater(front.score, back_weight), 0, front.value,
          back_weight > front.score ? back.t : front.t};
}

/// How many partial results a ray has: one, or in a projection one for each volume.
LAMINA_HD int partials_per_ray(const Cast& cast) { return cast.method == Method::projection ? cast.volume_count : 1; }

LAMINA_HD std::size_t ray_count(const Cast& cast) {
  return static_cast<std::size_t>(cast.width) * cast.height * cast.supersampling * cast.supersampling;
}

/// One slab's turn in a frame that is drawn slab by slab.
struct SlabPass {
  /// `partials_per_ray` planes, each with one for each ray of the rows that are drawn. Null for a frame that is drawn
  /// whole.
  Partial* partials = nullptr;
  /// The range of the grid's z whose steps are marched. If it is empty, the pass only shows the partials.
  Range z;
  /// Whether this slab's slices are above those of the passes before.
  bool is_higher = true;
  /// The partials hold nothing yet.
  bool is_first = false;

  [[nodiscard]] LAMINA_HD Ray clipped(Ray ray) const {
    if (z.low > z.high) ray.last = ray.first;
    return within_slab(ray, z);
  }

  /// Merges this slab's result into a partial, and returns that.
  [[nodiscard]] LAMINA_HD Partial add(Merge merge, std::size_t index, const Partial& own) const {
    const Partial before = is_first ? no_partial() : partials[index];
    return partials[index] = merged(merge, is_higher ? before : own, is_higher ? own : before);
  }
};

/// For `Cast::redraws_marked_pixels`. No pixel has a colour and no alpha.
inline constexpr std::uint32_t marked_pixel = 1;

/// `index` counts the rays of the rows that are drawn. A ray that the reader cannot draw gets an infinite alpha.
template <class Reader>
LAMINA_HD RayColor composite_color(const Cast& cast, Ray ray, const SlabPass& pass, std::size_t index) {
  const bool is_slab = !Reader::is_plain && pass.partials != nullptr;
  if (is_slab) {
    ray = pass.clipped(ray);
    const bool is_behind = !pass.is_first && (ray.step.z > 0) == pass.is_higher;
    if (is_behind && 1 - pass.partials[index].color.a <= cast.min_transmittance) ray.last = ray.first;
  }
  std::conditional_t<Reader::has_lamps, Recorder, Compositor> sink{
      make_compositor(cast.min_transmittance, Reader::has_lamps ? cast.record : Record::heaviest)};
  if constexpr (Reader::has_lamps) sink.record = cast.record;
  if (ray.hits() && !composite_ray<Reader>(cast, ray, sink, 1, true)) sink.transmittance = -infinity;
  const Partial all = is_slab ? pass.add(Merge::over, index, partial_of(sink, ray)) : partial_of(sink, ray);
  return {all.color, all.t};
}

/// `store(volume, value)` takes the value of each volume that has a plane in `Output::values`.
template <class Reader, class Store>
LAMINA_HD RayColor projection_color(const Cast& cast, Ray ray, const SlabPass& pass, std::size_t index,
                                    const Store& store) {
  const bool is_slab = !Reader::is_plain && pass.partials != nullptr;
  if (is_slab) ray = pass.clipped(ray);
  Projection maxima[max_inline_volumes] = {};
  if constexpr (Reader::takes_only_maxima) project_ray<Reader>(cast, 0, ray, maxima);
  const auto partial_of_volume = [&](int i) {
    const Volume& volume = volume_of<Reader>(cast, i);
    const Projection projection = Reader::takes_only_maxima ? maxima[i] : project_ray<Reader>(cast, i, ray);
    const Partial own = finish_projection<Reader>(cast, volume, ray, projection);
    return is_slab ? pass.add(merge_of(cast.method, volume), i * ray_count(cast) + index, own) : own;
  };
  return display_projection<Reader>(cast, ray, partial_of_volume, store);
}

/// Adds the value of one of a pixel's rays to their mean. Labels have no mean, so the first ray gives the label.
LAMINA_HD void store_value(const Cast& cast, const Output& out, const Volume& volume, std::size_t pixel, int subsample,
                           float value) {
  if (out.values == nullptr) return;
  float& mean = out.values[static_cast<std::size_t>(volume.value_plane) * cast.width * cast.height + pixel];
  const float share =
      volume.appearance == Appearance::labels ? 1 : 1 / static_cast<float>(cast.supersampling * cast.supersampling);
  if (subsample == 0) {
    mean = value * share;
  } else if (volume.appearance != Appearance::labels) {
    mean += value * share;
  }
}

/// The view that a row of the whole picture belongs to.
struct ViewRow {
  const RaySource& source;
  int y;
};

LAMINA_HD ViewRow view_row(const Cast& cast, int row) {
  if (cast.view_sources == nullptr) return {cast.source, row};
  return {cast.view_sources[row / cast.view_height], row % cast.view_height};
}

/// Adds one of the guide's rays to its pixel. `t` is the sum over its samples, on the plane's own count of steps.
LAMINA_HD void store_guide_ray(const Output& out, std::size_t pixel, int number, const Rgba& color, float t) {
  out.guides[pixel] = number == 0 ? color : out.guides[pixel] + color;
  out.guide_depths[pixel] = number == 0 ? t : out.guide_depths[pixel] + t;
}

/// Writes the pixel at (x, y) of the rows that are drawn: the mean of its rays, and their least depth.
template <class Reader, bool IsProjection>
LAMINA_HD void cast_pixel(const Cast& cast, int x, int y, const Output& out, const SlabPass& pass = {}) {
  const int subsamples = cast.supersampling * cast.supersampling;
  const std::size_t pixel = static_cast<std::size_t>(y) * cast.width + x;
  if (!IsProjection && Reader::has_other_volumes && cast.redraws_marked_pixels && out.pixels[pixel] != marked_pixel)
    return;
  Rgba sum;
  float nearest = infinity;
  const bool is_guide = !IsProjection && Reader::has_lamps && cast.record == Record::mean_depth;
  for (int subsample = 0; subsample < (is_guide ? cast.guide_rays : subsamples); ++subsample) {
    const ViewRow view = IsProjection ? view_row(cast, cast.top + y) : ViewRow{cast.source, cast.top + y};
    const PrimaryRay primary =
        is_guide ? guide_ray(cast, static_cast<float>(x), static_cast<float>(view.y), subsample)
                 : ray_through_pixel(cast, view.source, static_cast<float>(x), static_cast<float>(view.y), subsample);
    RayColor shown{};
    if constexpr (IsProjection) {
      shown = projection_color<Reader>(
          cast, primary.ray, pass, pixel * subsamples + subsample,
          [&](const Volume& volume, float value) { store_value(cast, out, volume, pixel, subsample, value); });
    } else {
      shown = composite_color<Reader>(cast, primary.ray, pass, pixel * subsamples + subsample);
    }
    if (is_guide) store_guide_ray(out, pixel, subsample, shown.color, shown.t - primary.eye_t * shown.color.a);
    sum = sum + shown.color;
    nearest = lesser(nearest, shown.t - primary.eye_t);
  }
  if (out.pixels != nullptr) {
    const bool is_marked = !IsProjection && !Reader::has_other_volumes && sum.a == infinity;
    out.pixels[pixel] =
        is_marked ? marked_pixel : pack_pixel(cast.background, sum * quotient(1, static_cast<float>(subsamples)));
  }
  if (out.depths_mm != nullptr) out.depths_mm[pixel] = nearest * cast.step_mm;
}

}  // namespace lamina::ray
