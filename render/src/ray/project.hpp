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

/// The largest sample for a `sign` of 1, and the least for -1. Values that the window cannot tell apart count as equal,
/// and the first of them wins.
template <class Volumes>
LAMINA_HD Projected extreme(const Cast& cast, const Volumes& volumes, const Ray& ray, float sign) {
  const BrickMap& bricks = cast.volumes[main_role].bricks;
  const Range window = cast.palette.window;
  const float floor = sign > 0 ? window.low : -window.high;
  const float ceiling = sign > 0 ? window.high : -window.low;
  BrickWalker walker(bricks.grid, ray);
  float best = -infinity;
  float time = infinity;
  const auto consider = [&](float when) {
    const float sample = sign * volumes.field.at(ray.at(when));
    const float value = clamp(sample, floor, ceiling);
    if (value <= best || std::isnan(sample) || !volumes.shows(ray.at(when))) return;
    best = value;
    time = when;
  };
  for (int k = ray.first_step(), end = ray.end_step(); k < end && best < ceiling;) {
    // Until it has one sample, a ray cannot tell black from the background.
    if (bricks.distances != nullptr && best > -infinity) {
      const std::size_t brick = walker.move_to(ray.middle_of(k));
      const int distance = bricks.distances[brick];
      if (distance > 0 || (sign > 0 ? bricks.ranges[brick].high : -bricks.ranges[brick].low) <= best) {
        k = walker.middle_beyond(greater(distance, 1), k);
        continue;
      }
    }
    for (int i = 0; i < decltype(volumes.field)::batch; ++i, ++k) {
      consider(ray.middle_of(lesser(k, end - 1)));
    }
  }
  // Interpolated values peak on the planes of voxels, which steps miss by a share that would show as stripes.
  if (best > -infinity && ray.end - ray.begin > thinnest_refined) {
    const float middle = time;
    const Float3 point = ray.at(middle);
    consider(time_of_plane(ray, middle, point.x, ray.step.x));
    consider(time_of_plane(ray, middle, point.y, ray.step.y));
    consider(time_of_plane(ray, middle, point.z, ray.step.z));
  }
  return {best > -infinity ? sign * best : not_a_number, time};
}

/// The mean of `sample(point)` over the ray, without its NaNs; or with `largest` their maximum.
template <class Sample>
LAMINA_HD Projected reduce(const Ray& ray, bool largest, const Sample& sample) {
  float sum = 0;
  float best = -infinity;
  float length = 0;
  for (int k = ray.first_step(), end = ray.end_step(); k < end; ++k) {
    const float value = sample(ray.at(ray.middle_of(k)));
    if (std::isnan(value)) continue;
    sum += value * ray.length_of(k);
    length += ray.length_of(k);
    best = greater(best, value);
  }
  if (length <= 0) return {};
  return {largest ? best : sum / length, 0.5F * (ray.begin + ray.end)};
}

LAMINA_HD Shot windowed(const Palette& palette, Projected projected) {
  if (std::isnan(projected.value)) return {};
  return {palette.at_share(palette.share_of(projected.value)), projected.time};
}

/// The colour of the brightest or darkest sample, or the mean colour.
template <class Volumes>
LAMINA_HD Shot project_colors(const Cast& cast, const Volumes& volumes, const Ray& ray, Projected projected) {
  if (std::isnan(projected.value)) return {};
  Float3 sum;
  float length = 0;
  const bool is_mean = cast.method == Method::mean;
  const int first = is_mean ? ray.first_step() : floor_to_int(projected.time);
  for (int k = first, end = is_mean ? ray.end_step() : first + 1; k < end; ++k) {
    const Float3 point = ray.at(ray.middle_of(k));
    const float weight = is_mean ? ray.length_of(k) : 1;
    if (is_mean && !volumes.shows(point)) continue;
    sum = sum + volumes.color(point) * weight;
    length += weight;
  }
  const Palette& palette = cast.palette;
  return {{palette.share_of(sum.x / length), palette.share_of(sum.y / length), palette.share_of(sum.z / length), 1},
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
  return reduce(ray, false, [&](Float3 p) { return volumes.shows(p) ? volumes.field.at(p) : not_a_number; });
}

template <class Volumes>
LAMINA_HD float projected_fused(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  return reduce(ray, cast.method != Method::mean, [&](Float3 p) { return volumes.layer(fused_role).at(p); }).value;
}

template <class Volumes>
LAMINA_HD Shot project(const Cast& cast, const Volumes& volumes, const Ray& ray) {
  const Projected projected = projected_main(cast, volumes, ray);
  Shot shot = cast.has_color_voxels ? project_colors(cast, volumes, ray, projected) : windowed(cast.palette, projected);
  if (volumes.has(fused_role)) {
    const float share = cast.fused_palette.share_of(projected_fused(cast, volumes, ray));
    const float alpha = cast.fused_opacity * lesser(1.0F, 5 * share);
    shot.color = over(premultiplied(cast.fused_palette.at_share(share, alpha)), shot.color);
  }
  if (volumes.has(labels_role)) shot.color = over(premultiplied(project_labels(cast, volumes, ray)), shot.color);
  if (shot.color.a > 0 && shot.time == infinity) shot.time = 0.5F * (ray.begin + ray.end);
  return shot;
}

}  // namespace lamina::ray
