// Stage 4 for a frame with an `Illumination`: lights a sample by the lamps, and shadows it by the light volume.

/// A cloud gives back this share of what a surface that faces a lamp does. It is twice the physical share, which makes
/// up for the many bounces that are not traced.
inline constexpr float cloud_reflectance = 0.5F;

struct Surface {
  /// It faces the ray. It is 0 where there is no gradient.
  Float3 normal;
  /// From 0, for a cloud, to 1.
  Float share;
};

/// For a gradient on the main grid, seen along `direction`.
LAMINA_LANES Surface surface_of(const Cast& cast, const Float3& gradient, const Float3& direction) {
  const RaySource& source = cast.source;
  const Float3 g = Float3{dot(gradient, splat(source.right)), dot(gradient, splat(source.down)),
                          dot(gradient, splat(source.forward))} *
                   cast.shading.step_scale;
  const Float squared = dot(g, g);
  const Bool has_gradient = squared > 1e-12F && squared < 1e36F;
  const Float scale = inverse_root(squared);
  return {select(has_gradient, g * select(dot(g, direction) > 0.0F, -scale, scale), Float3{}),
          select(has_gradient, quotient(squared, squared + 1.0F), 0.0F)};
}

/// Blinn-Phong's highlight, before the cosine of the lamp.
LAMINA_LANES Float highlight(const Illumination& light, const Float3& normal, const Float3& to_lamp,
                             const Float3& direction) {
  return light.shine * power(saturated(dot(normal, normalized(to_lamp - direction * 0.999F))), light.sharpness);
}

/// The shares of the ambient light and of the key light that reach a point.
struct Visibility {
  Float ambient;
  Float key;
};

LAMINA_LANES Visibility mix(const Visibility& a, const Visibility& b, Float share) {
  return {mix(a.ambient, b.ambient, share), mix(a.key, b.key, share)};
}

LAMINA_LANES Visibility visibility_in_row(const std::uint32_t* cells, Int index, Float share) {
  const Int word = gather(cells, index);
  const Int byte = splat(0xFFU);
  return mix(Visibility{to_float(word & byte), to_float(word >> 8U & byte)},
             Visibility{to_float(word >> 16U & byte), to_float(word >> 24U)}, share);
}

/// At a point of the main grid.
LAMINA_LANES Visibility visibility_at(const Illumination& light, const Float3& point) {
  const Int3 count = light.grid.count;
  const Float3 p = (point - splat(light.grid.origin)) * splat(light.grid.cells_per_unit);
  constexpr float past_last = 1.001F;
  const Float3 inside{clamp(p.x, 0.0F, static_cast<float>(count.x) - past_last),
                      clamp(p.y, 0.0F, static_cast<float>(count.y) - past_last),
                      clamp(p.z, 0.0F, static_cast<float>(count.z) - past_last)};
  const Float3 first{floor_positive(inside.x), floor_positive(inside.y), floor_positive(inside.z)};
  const Float3 share = inside - first;
  const Int index = to_int((first.z * static_cast<float>(count.y) + first.y) * static_cast<float>(count.x) + first.x);
  Visibility planes[2];
  for (int z = 0; z < 2; ++z) {
    const std::uint32_t* cells = light.cells + static_cast<std::ptrdiff_t>(z) * count.x * count.y;
    planes[z] =
        mix(visibility_in_row(cells, index, share.x), visibility_in_row(cells + count.x, index, share.x), share.y);
  }
  const Visibility bytes = mix(planes[0], planes[1], share.z);
  return {bytes.ambient * (1.0F / 255), bytes.key * (1.0F / 255)};
}

/// A gamma of 2, up to 1.
LAMINA_LANES Float screen_value(Float light) { return lesser(1.0F, light * inverse_root(light + 1e-12F)); }

/// For a premultiplied colour at `point`, on a ray with this step. Light adds up as in a path, with a gamma of 2.
template <class Reader>
LAMINA_LANES_ONCE Rgba lit_by_lamps(const Cast& cast, Rgba color, Float3 gradient, Float3 point, Float3 step) {
  const Illumination& light = *cast.illumination;
  const Float3 direction = multiply(light.to_camera, step);
  const Surface surface = surface_of(cast, gradient, direction);
  Visibility visible{1.0F, 1.0F};
  if (light.cells != nullptr) {
    // Within the cells that a surface passes through, it would shadow itself.
    const Float lift = surface.share * (1.25F * light.grid.side_steps);
    visible = visibility_at(light, point + step_towards(cast.source, surface.normal) * lift);
  }
  const Float ambient = light.ambient * visible.ambient;
  Float3 diffuse{ambient, ambient, ambient};
  Float3 shine{};
  for (int i = 0; i < max_lamps; ++i) {
    const Float3 to_lamp = splat(light.lamps[i].direction);
    const Float3 arriving = splat(light.lamps[i].light) * (i == 0 ? visible.key : visible.ambient);
    const Float facing = greater(0.0F, dot(surface.normal, to_lamp));
    diffuse = diffuse + arriving * mix(cloud_reflectance, facing, surface.share);
    if (i == 0) shine = arriving * (highlight(light, surface.normal, to_lamp, direction) * facing * surface.share);
  }
  const Float3 albedo = rgb_of(color) * select(color.a > 1e-30F, quotient(1.0F, color.a), 0.0F);
  const Float3 linear = albedo * albedo * diffuse + shine;
  if (light.is_linear) return premultiplied(linear, color.a);
  return premultiplied({screen_value(linear.x), screen_value(linear.y), screen_value(linear.z)}, color.a);
}

/// Lights the sample at `t` of a ray on the main grid, as the frame asks.
template <class Reader>
LAMINA_LANES Rgba shaded(const Cast& cast, const Rgba& color, const Float3& gradient, const Ray& ray, Float t) {
  if constexpr (Reader::has_lamps) {
    if (cast.illumination != nullptr) return lit_by_lamps<Reader>(cast, color, gradient, ray.at(t), ray.step);
  }
  return lit(cast.shading, color, gradient, ray.step);
}
