#pragma once

#include "ray/cast.hpp"

// What rays read. The maths asks `is_plain` at compile time, so that the common case pays nothing for the rest.
namespace lamina::ray {

/// For a cast that `is_plain`.
template <class Field>
struct PlainVolumes {
  static constexpr bool is_plain = true;

  Field field;

  [[nodiscard]] LAMINA_HD bool shows(Float3 p) const { return field.contains(p); }
};

/// A layer as a field on the main stack's grid.
template <class Voxels>
struct LayerField {
  const Volume& volume;
  const Voxels& voxels;

  /// NaN outside the layer, as is `nearest`.
  [[nodiscard]] LAMINA_HD float at(Float3 p) const {
    const Float3 own = volume.from_main.point(p);
    const SlicedField<Voxels> field{voxels, volume.layout};
    return is_within(own, volume.layout.low, volume.layout.high) && field.contains(own) ? field.at(own) : not_a_number;
  }

  [[nodiscard]] LAMINA_HD float nearest(Float3 p) const {
    return nearest_value(voxels, volume.layout, volume.from_main.point(p));
  }
};

/// For any cast.
template <class Field, class Voxels>
struct AllVolumes {
  static constexpr bool is_plain = false;

  Field field;
  const Cast& cast;
  Voxels voxels[role_count];

  [[nodiscard]] LAMINA_HD bool has(Role role) const { return cast.volumes[role].is_there(); }
  [[nodiscard]] LAMINA_HD LayerField<Voxels> layer(Role role) const { return {cast.volumes[role], voxels[role]}; }

  /// Whether the main stack is there, and not masked.
  [[nodiscard]] LAMINA_HD bool shows(Float3 p) const {
    return field.contains(p) && (!has(mask_role) || std::fabs(layer(mask_role).nearest(p)) > 0);
  }

  /// Of colour voxels, from 0 to 255.
  [[nodiscard]] LAMINA_HD Float3 color(Float3 p) const {
    return color_at(voxels[main_role], cast.volumes[main_role].layout, p);
  }

  /// 0 for none.
  [[nodiscard]] LAMINA_HD int label(Float3 p) const {
    const float value = layer(labels_role).nearest(p);
    const int whole = static_cast<int>(clamp(value, 0.0F, 65'535.0F));
    return static_cast<float>(whole) == value ? whole : 0;
  }

  /// The gradient of being in the label at `p`, or inside the mask, over the 27 voxels about it, along the main grid's
  /// axes. Only its direction counts.
  [[nodiscard]] LAMINA_HD Float3 edge_gradient(Role role, Float3 p) const {
    const Volume& volume = cast.volumes[role];
    const Float3 centre = volume.from_main.point(p);
    const Voxels layer_voxels = role == mask_role ? voxels[mask_role] : voxels[labels_role];
    const float own = nearest_value(layer_voxels, volume.layout, centre);
    // A tent two voxels wide, centred on the point and not on its voxel, lets the direction turn smoothly.
    const auto off_centre = [](float x) { return x - static_cast<float>(floor_to_int(x + 0.5F)); };
    const Float3 off{off_centre(centre.x), off_centre(centre.y), off_centre(centre.z)};
    Float3 sum;
    for (int i = 0; i < 27; ++i) {
      const Int3 index{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
      const Float3 to{static_cast<float>(index.x), static_cast<float>(index.y), static_cast<float>(index.z)};
      const float other = nearest_value(layer_voxels, volume.layout, centre + to);
      if (role == mask_role ? std::fabs(other) > 0 : other == own) continue;
      const Float3 d = to - off;
      const auto tent = [](float x) { return 1.5F - std::fabs(x); };
      sum = sum - d * (tent(d.x) * tent(d.y) * tent(d.z));
    }
    return volume.from_main.gradient_back(sum);
  }
};

/// The first step from `k` on whose middle may lie in a brick of the layer that shows; or the ray's end.
LAMINA_HD int next_step_in(const Volume& layer, const Ray& ray, int k) {
  const int end = ray.end_step();
  if (!layer.is_there()) return end;
  const Ray own = layer.from_main.ray(ray);
  Ray inside = own;
  inside.keep_inside(layer.layout.low - Float3{1, 1, 1}, layer.layout.high + Float3{1, 1, 1});
  if (!inside.hits()) return end;
  BrickWalker walker(layer.bricks.grid, own);
  for (k = greater(k, inside.first_step()); k < inside.end_step();) {
    const int distance =
        layer.bricks.distances == nullptr ? 0 : layer.bricks.distances[walker.move_to(own.middle_of(k))];
    if (distance == 0) return k;
    k = walker.middle_beyond(distance, k);
  }
  return end;
}

}  // namespace lamina::ray
