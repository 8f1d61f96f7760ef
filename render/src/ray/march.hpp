#pragma once

#include "ray/volumes.hpp"

// Walks a ray through material, front to back. Composite rendering and path tracing both rest on it.
namespace lamina::ray {

/// What one step meets in one stack.
struct Matter {
  /// Not lit. Alpha is the share of the light that the step stops.
  Rgba color;
  float time = 0;
  Role role = main_role;
};

/// Whether the mask hides material just before `time`, so that the surface there is the mask's.
template <class Volumes>
LAMINA_HD bool is_cut_by_mask(const Cast& cast, const Volumes& volumes, const Ray& ray, float time) {
  if (!volumes.has(mask_role)) return false;
  constexpr float depth_of_surface = 2;
  const Float3 before = ray.at(greater(ray.begin, time - depth_of_surface));
  return !volumes.shows(before) && cast.transfer.at(volumes.field.at(before)).a > 0;
}

/// Twice the gradient along the grid's axes, for shading.
template <class Volumes>
LAMINA_HD Float3 differences_at(const Cast& cast, const Volumes& volumes, const Ray& ray, const Matter& matter) {
  if constexpr (!Volumes::is_plain) {
    if (matter.role == labels_role || is_cut_by_mask(cast, volumes, ray, matter.time)) {
      const Role role = matter.role == labels_role ? labels_role : mask_role;
      return volumes.edge_gradient(role, ray.at(matter.time)) * cast.shading.label_scale;
    }
    if (cast.has_caps && matter.time <= ray.begin) return {};
  }
  return gradient(volumes.field, ray.at(matter.time));
}

template <class Volumes>
class Marcher {
 public:
  /// `pace` is the length of the ray's step, in the frame's steps. `is_primary` says that the rays beside it run alike.
  LAMINA_HD Marcher(const Cast& cast, const Volumes& volumes, const Ray& ray, float pace, bool is_primary)
      : cast_(cast),
        volumes_(volumes),
        ray_(ray),
        pace_(pace),
        is_primary_(is_primary),
        end_(ray.end_step()),
        integrator_(cast.transfer),
        walker_(cast.volumes[main_role].bricks.grid, ray) {}

  /// Calls `visit(matter)` until it returns false.
  template <class Visit>
  LAMINA_HD void run(const Visit& visit) {
    constexpr int batch = decltype(volumes_.field)::batch;
    float values[batch + 1] = {};
    int known = end_ + 1;  // the node whose value is in `values[0]`
    for (int k = in_company(ray_.first_step());; known = k) {
      // Within material there is nothing to skip.
      const bool is_within = Volumes::is_plain && known == k && cast_.transfer.may_show_between(values[0], values[0]);
      if (in_company(is_within ? 0 : 1) != 0) k = next_step(k);
      if (k >= end_) return;
      if (known != k) values[0] = value_at(k);
      for (int i = 1; i <= batch; ++i) values[i] = value_at(k + i);
      if (Volumes::is_plain && batch > 1 && !may_show(values)) {
        values[0] = values[batch];
        k += batch;
        continue;
      }
      LAMINA_KEEP_ROLLED
      for (int i = 0; i < batch; ++i, ++k) {
        if (!take_step(k, values[0], values[1], visit)) return;
        for (int j = 0; j < batch; ++j) values[j] = values[j + 1];
      }
    }
  }

 private:
  [[nodiscard]] LAMINA_HD int in_company(int k) const {
    return Volumes::is_plain && is_primary_ ? least_together(k) : k;
  }

  template <int Count>
  [[nodiscard]] LAMINA_HD bool may_show(const float (&values)[Count]) const {
    Range range;
    for (const float value : values) range = {lesser(range.low, value), greater(range.high, value)};
    return all_hold(range.high >= cast_.transfer.shown.low, range.low <= cast_.transfer.shown.high);
  }

  [[nodiscard]] LAMINA_HD float value_at(int node) const { return volumes_.field.at(ray_.at(ray_.node(node))); }

  // A step between two empty bricks is empty: they touch, so their values lie between the same two that show.
  [[nodiscard]] LAMINA_HD int next_main_step(int k) {
    const BrickMap& bricks = cast_.volumes[main_role].bricks;
    if (bricks.distances == nullptr) return k;
    int node = k;
    while (node <= end_) {
      const int distance = bricks.distances[walker_.move_to(ray_.node(node))];
      const int beyond = walker_.node_beyond(distance, node);
      const int next = in_company(distance == 0 ? node : beyond);
      if (next <= node) break;
      node = next;
    }
    return greater(k, node - 1);
  }

  [[nodiscard]] LAMINA_HD int next_step(int k) {
    if constexpr (Volumes::is_plain) return next_main_step(k);
    if (next_[0] < k) next_[0] = next_main_step(k);
    for (int i = 1; i < 3; ++i) {
      if (next_[i] < k) next_[i] = next_step_in(cast_.volumes[mask_role + i], ray_, k);
    }
    return lesser(next_[0], lesser(next_[1], next_[2]));
  }

  template <class Visit>
  LAMINA_HD bool take_step(int k, float from, float to, const Visit& visit) {
    if constexpr (Volumes::is_plain) {
      if (!cast_.transfer.may_show_between(from, to)) return true;
      const Matter matter = main_matter(k, from, to);
      return matter.color.a <= 0 || visit(matter);
    } else {
      LAMINA_KEEP_ROLLED
      for (int i = 2; i >= 0; --i) {
        if (k < next_[i] || (i == 0 && !cast_.transfer.may_show_between(from, to))) continue;
        const Matter matter = i == 0 ? main_matter(k, from, to) : layer_matter(k, static_cast<Role>(mask_role + i));
        if (matter.color.a > 0 && !visit(matter)) return false;
      }
      return true;
    }
  }

  [[nodiscard]] LAMINA_HD Matter main_matter(int k, float from, float to) {
    const float length = ray_.length_of(k);
    const Stretch stretch = integrator_.between(from, to, length * pace_);
    if (!volumes_.shows(ray_.at(ray_.middle_of(k)))) return {};
    Matter matter{stretch.color, ray_.node(k) + stretch.share * length};
    if constexpr (!Volumes::is_plain) {
      if (matter.color.a <= 0) return {};
      const Float3 point = ray_.at(matter.time);
      if (cast_.has_color_voxels) {
        const Float3 rgb = volumes_.color(point) * (1.0F / 255);
        matter.color = {rgb.x, rgb.y, rgb.z, matter.color.a};
      }
      if (cast_.gradient_opacity.count > 0) {
        const float density = cast_.gradient_opacity.at(cast_.shading.per_mm(gradient(volumes_.field, point))).a;
        matter.color.a = density > 0 ? 1 - power(1 - matter.color.a, density) : 0;
      }
    }
    return matter;
  }

  [[nodiscard]] LAMINA_HD Matter layer_matter(int k, Role role) const {
    if (!volumes_.has(role)) return {};
    const float time = ray_.middle_of(k);
    Rgba color;
    if (role == labels_role) {
      color = cast_.labels.at(volumes_.label(ray_.at(time)));
    } else {
      const float share = cast_.fused_palette.share_of(volumes_.layer(fused_role).at(ray_.at(time)));
      color = cast_.fused_palette.at_share(share, cast_.fused_opacity * share * share * share);
    }
    if (color.a > 0) color.a = 1 - cast_.transfer.transmittance(color.a, ray_.length_of(k) * pace_);
    return {color, time, role};
  }

  const Cast& cast_;
  const Volumes& volumes_;
  const Ray ray_;
  const float pace_;
  const bool is_primary_;
  const int end_;
  Integrator integrator_;
  BrickWalker walker_;
  // The next step that may meet the main stack, the labels and the fused stack.
  int next_[3] = {std::numeric_limits<int>::min(), std::numeric_limits<int>::min(), std::numeric_limits<int>::min()};
};

/// Tells `watch(time, weight, lit colour)` of each contribution of the steps of `part`, which is `ray` or a stretch of
/// it.
template <class Volumes, class Watch>
LAMINA_HD Shot composite(const Cast& cast, const Volumes& volumes, const Ray& ray, const Ray& part,
                         const Watch& watch) {
  Shot shot;
  float clear = 1;
  float heaviest = 0;
  Marcher<Volumes>(cast, volumes, part, 1, true).run([&](const Matter& matter) {
    Rgba color = matter.color;
    if (cast.shading.enabled && matter.role != fused_role) {
      color = cast.shading.lit(color, differences_at(cast, volumes, ray, matter), ray.step);
    }
    const float weight = clear * color.a;
    shot.color = {shot.color.r + color.r * weight, shot.color.g + color.g * weight, shot.color.b + color.b * weight};
    if (weight > heaviest) shot.time = matter.time;
    heaviest = greater(heaviest, weight);
    clear -= weight;
    watch(matter.time, weight, color);
    return clear > cast.least_transmittance;
  });
  shot.color.a = 1 - clear;
  return shot;
}

}  // namespace lamina::ray
