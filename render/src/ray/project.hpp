#pragma once

#include "ray/volumes.hpp"

// Projections and slices: one value from a ray's samples, which lie in the middles of its steps, through a window.
namespace lamina::ray {

struct Projected {
  float value = not_a_number;
  float time = infinity;
};

/// In steps. A ray through a plane is shorter, and has nowhere else to look.
inline constexpr float thinnest_refined = 1e-3F;

/// When the ray, which has this `coordinate` and `rate` at `time`, crosses the nearest plane of voxels; within a step.
LAMINA_HD float time_of_plane(const Ray& ray, float time, float coordinate, float rate) {
  const float away = static_cast<float>(floor_to_int(coordinate + 0.5F)) - coordinate;
  return std::fabs(away) < std::fabs(rate) ? clamp(time + quotient(away, rate), ray.begin, ray.end) : time;
}

/// The largest of a ray's samples times a sign, within the window.
struct Best {
  float value = -infinity;
  float time = infinity;
};

/// Values that the window cannot tell apart count as equal, and the first of them wins.
template <class Volumes>
LAMINA_HD void consider(const Cast& cast, const Volumes& volumes, const Ray& ray, float sign, float time, Best& best) {
  const Range window = cast.palette.window;
  const float sample = sign * volumes.field.at(ray.at(time));
  const float value = clamp(sample, sign > 0 ? window.low : -window.high, sign > 0 ? window.high : -window.low);
  if (value <= best.value || std::isnan(sample) || !volumes.shows(ray.at(time))) return;
  best = {value, time};
}

template <class Volumes>
LAMINA_HD Best best_step(const Cast& cast, const Volumes& volumes, const Ray& ray, float sign) {
  const BrickMap& bricks = cast.volumes[main_role].bricks;
  const float ceiling = sign > 0 ? cast.palette.window.high : -cast.palette.window.low;
  BrickWalker walker(bricks.grid, ray);
  Best best;
  for (int k = ray.first_step(), end = ray.end_step(); k < end && best.value < ceiling;) {
    // Until it has one sample, a ray cannot tell black from the background.
    if (bricks.distances != nullptr && best.value > -infinity) {
      const std::size_t brick = walker.move_to(ray.middle_of(k));
      const int distance = bricks.distances[brick];
      if (distance > 0 || (sign > 0 ? bricks.ranges[brick].high : -bricks.ranges[brick].low) <= best.value) {
        k = walker.middle_beyond(greater(distance, 1), k);
        continue;
      }
    }
    for (int i = 0; i < decltype(volumes.field)::batch; ++i, ++k) {
      consider(cast, volumes, ray, sign, ray.middle_of(lesser(k, end - 1)), best);
    }
  }
  return best;
}

/// Interpolated values peak on the planes of voxels, which steps miss by a share that would show as stripes.
template <class Volumes>
LAMINA_HD void refine(const Cast& cast, const Volumes& volumes, const Ray& ray, float sign, Best& best) {
  if (!(best.value > -infinity && ray.end - ray.begin > thinnest_refined)) return;
  const float middle = best.time;
  const Float3 point = ray.at(middle);
  consider(cast, volumes, ray, sign, time_of_plane(ray, middle, point.x, ray.step.x), best);
  consider(cast, volumes, ray, sign, time_of_plane(ray, middle, point.y, ray.step.y), best);
  consider(cast, volumes, ray, sign, time_of_plane(ray, middle, point.z, ray.step.z), best);
}

/// The largest sample for a `sign` of 1, and the least for -1.
template <class Volumes>
LAMINA_HD Projected extreme(const Cast& cast, const Volumes& volumes, const Ray& ray, float sign) {
  Best best = best_step(cast, volumes, ray, sign);
  refine(cast, volumes, ray, sign, best);
  return {best.value > -infinity ? sign * best.value : not_a_number, best.time};
}

struct Total {
  /// Of the samples, each times its step's length.
  float sum = 0;
  float length = 0;
  float largest = -infinity;
};

/// Of `sample(point)` along the ray, without its NaNs.
template <class Sample>
LAMINA_HD Total total_of(const Ray& ray, const Sample& sample) {
  Total total;
  for (int k = ray.first_step(), end = ray.end_step(); k < end; ++k) {
    const float value = sample(ray.at(ray.middle_of(k)));
    if (std::isnan(value)) continue;
    total = {total.sum + value * ray.length_of(k), total.length + ray.length_of(k), greater(total.largest, value)};
  }
  return total;
}

/// Their mean; or with `largest` their maximum.
template <class Sample>
LAMINA_HD Projected reduce(const Ray& ray, bool largest, const Sample& sample) {
  const Total total = total_of(ray, sample);
  if (total.length <= 0) return {};
  return {largest ? total.largest : total.sum / total.length, 0.5F * (ray.begin + ray.end)};
}

template <class Volumes>
LAMINA_HD float shown_value(const Volumes& volumes, Float3 p) {
  return volumes.shows(p) ? volumes.field.at(p) : not_a_number;
}

LAMINA_HD Shot windowed(const Palette& palette, Projected projected) {
  if (std::isnan(projected.value)) return {};
  return {palette.at_share(palette.share_of(projected.value)), projected.time};
}

/// The colour of the step at `time`, or for a mean the sum of all; with their length as alpha.
template <class Volumes>
LAMINA_HD Rgba color_sum(const Cast& cast, const Volumes& volumes, const Ray& ray, float time) {
  Rgba sum;
  const bool is_mean = cast.method == Method::mean;
  const int first = is_mean ? ray.first_step() : floor_to_int(time);
  for (int k = first, end = is_mean ? ray.end_step() : first + 1; k < end; ++k) {
    const Float3 point = ray.at(ray.middle_of(k));
    const float weight = is_mean ? ray.length_of(k) : 1;
    if (is_mean && !volumes.shows(point)) continue;
    const Float3 rgb = volumes.color(point) * weight;
    sum = sum + Rgba{rgb.x, rgb.y, rgb.z, weight};
  }
  return sum;
}

LAMINA_HD Shot windowed_color(const Palette& palette, Rgba sum, Projected projected) {
  if (std::isnan(projected.value)) return {};
  return {{palette.share_of(sum.r / sum.a), palette.share_of(sum.g / sum.a), palette.share_of(sum.b / sum.a), 1},
          projected.time};
}

/// On a slice the label in its plane, and in a projection the nearest that shows.
template <class Volumes>
LAMINA_HD int projected_label(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  if (cast.lens.slab.low < cast.lens.slab.high) return volumes.label(ray.at(ray.node(0)));
  for (int k = ray.first_step(); (k = next_step_in(cast.volumes[labels_role], ray, k)) < ray.end_step(); ++k) {
    const int label = volumes.label(ray.at(ray.middle_of(k)));
    if (cast.labels.at(label).a > 0) return label;
  }
  return 0;
}

template <class Volumes>
LAMINA_HD Rgba project_labels(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  const Lens& lens = cast.lens;
  const Float3 point = ray.at(ray.node(0));
  const int label = projected_label(cast, volumes, ray);
  if (!cast.labels.outline || label == 0) return cast.labels.at(label);
  // The edge is two pixels wide in a picture of up to 1024, and keeps its share of a larger one.
  const float reach = lens.shift * greater(2.0F, lens.half_height / 256);
  for (int side = 0; side < 4; ++side) {
    const Float3 aside = (side < 2 ? lens.right : lens.down) * (side % 2 == 0 ? reach : -reach);
    if (volumes.label(point + aside) != label) return cast.labels.at(label);
  }
  return {};
}

template <class Volumes>
LAMINA_HD Projected projected_main(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  if (cast.method != Method::mean) return extreme(cast, volumes, ray, cast.method == Method::maximum ? 1 : -1);
  return reduce(ray, false, [&](Float3 p) { return shown_value(volumes, p); });
}

template <class Volumes>
LAMINA_HD float projected_fused(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  return reduce(ray, cast.method != Method::mean, [&](Float3 p) { return volumes.layer(fused_role).at(p); }).value;
}

template <class Volumes>
LAMINA_HD Shot with_layers(const Cast& cast, const Volumes& volumes, const Ray& ray, Shot shot) {
  if (volumes.has(fused_role)) {
    const float share = cast.fused_palette.share_of(projected_fused(cast, volumes, ray));
    const float alpha = cast.fused_opacity * lesser(1.0F, 5 * share);
    shot.color = over(premultiplied(cast.fused_palette.at_share(share, alpha)), shot.color);
  }
  if (volumes.has(labels_role)) shot.color = over(premultiplied(project_labels(cast, volumes, ray)), shot.color);
  if (shot.color.a > 0 && shot.time == infinity) shot.time = 0.5F * (ray.begin + ray.end);
  return shot;
}

template <class Volumes>
LAMINA_HD Shot project(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  const Projected projected = projected_main(cast, volumes, ray);
  const bool is_color = cast.has_color_voxels && !std::isnan(projected.value);
  return with_layers(cast, volumes, ray,
                     is_color ? windowed_color(cast.palette, color_sum(cast, volumes, ray, projected.time), projected)
                              : windowed(cast.palette, projected));
}

}  // namespace lamina::ray
