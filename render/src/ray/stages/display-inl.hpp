// The last pass: from each volume's floats to a pixel, through windows and over the background.

/// What a ray shows.
struct RayColor {
  Rgba color;  // premultiplied
  /// Where along the ray it lies.
  Float t;
};

/// A volume's value for a whole ray, before any window; NaN if it has none.
LAMINA_LANES Float value_of(const Cast& cast, const Volume& volume, const Partial& partial) {
  const Bool has_samples = partial.score > -infinity;
  switch (volume.reduction) {
    case Reduction::maximum:
    case Reduction::minimum: return select(has_samples, partial.value, not_a_number);
    case Reduction::mean: return select(has_samples, partial.value / partial.score, not_a_number);
    case Reduction::integral: return select(has_samples, partial.value * cast.step_mm, 0.0F);
    default: return select(has_samples, partial.value, 0.0F);
  }
}

/// Lays the volumes of a slice or a projection over each other.
struct ProjectionDisplay {
  /// The brightest material, and the sum of the channels. Alpha is 1 where any has a value.
  Rgba material;
  Rgba channels;
  /// The fusions and the labels, premultiplied.
  Rgba overlay;
  /// The sum of the integrals.
  Float integral;
  Float t;

  /// The main stack must come first.
  LAMINA_LANES void add(const Volume& volume, const Partial& partial, Float value) {
    if (volume.reduction == Reduction::integral) {
      integral = integral + value;
    } else if (volume.appearance == Appearance::labels) {
      overlay = over(select(value > 0.0F, premultiplied(rgb_of(partial.color), partial.color.a), Rgba{}), overlay);
    } else if (volume.appearance == Appearance::fusion) {
      const Float share = share_of(volume.palette, value);
      overlay =
          over(premultiplied(color_at(volume.palette, share), volume.opacity * lesser(1.0F, 5.0F * share)), overlay);
    } else {
      add_windowed(volume, partial, value);
    }
  }

  [[nodiscard]] LAMINA_LANES RayColor result(const Cast& cast, const Ray& ray) {
    if (cast.main.reduction == Reduction::integral)
      material = premultiplied(color_at(cast.main.palette, share_of(cast.main.palette, integral)), 1.0F);
    const Rgba sum = material + channels;
    const Rgba color =
        over(overlay, {lesser(1.0F, sum.r), lesser(1.0F, sum.g), lesser(1.0F, sum.b), lesser(1.0F, sum.a)});
    return {color, select(t == infinity && color.a > 0.0F && ray.begin < ray.end, 0.5F * (ray.begin + ray.end), t)};
  }

  LAMINA_LANES void add_windowed(const Volume& volume, const Partial& partial, Float value) {
    const Palette& palette = volume.palette;
    const Rgba& sum = partial.color;
    const Float3 rgb = volume.field.voxels.type == VoxelType::rgb8
                           ? Float3{share_of(palette, sum.r / sum.a), share_of(palette, sum.g / sum.a),
                                    share_of(palette, sum.b / sum.a)}
                           : color_at(palette, light_of(volume, value));
    const Rgba color = select(is_nan(value), Rgba{}, premultiplied(rgb, 1.0F));
    t = select(material.a + channels.a == 0.0F && color.a > 0.0F, partial.t, t);
    if (volume.appearance == Appearance::channel) {
      channels = channels + color;
    } else {
      material = {greater(material.r, color.r), greater(material.g, color.g), greater(material.b, color.b),
                  greater(material.a, color.a)};
    }
  }
};

/// Shows a ray's projections. `partial_of(i)` gives the result of volume i, and `store(volume, value)` takes its value.
template <class Reader, class PartialOf, class Store>
LAMINA_LANES RayColor display_projection(const Cast& cast, const Ray& ray, const PartialOf& partial_of,
                                         const Store& store) {
  ProjectionDisplay display{{}, {}, {}, 0.0F, infinity};
  LAMINA_UNROLL_UNLESS(!Reader::has_inline_volumes)
  for (int i = 0; i < Reader::max_volumes; ++i) {
    if (i > 0 && i == cast.volume_count) break;
    const Volume& volume = volume_of<Reader>(cast, i);
    const Partial partial = partial_of(i);
    const Float value = value_of(cast, volume, partial);
    display.add(volume, partial, value);
    if (volume.value_plane >= 0 && !(i == 0 && volume.reduction == Reduction::integral)) store(volume, value);
  }
  if (cast.main.reduction == Reduction::integral) store(cast.main, display.integral);
  return display.result(cast, ray);
}

LAMINA_LANES Int to_byte(Float share) { return floor_to_int(saturated(share) * 255.0F + 0.5F); }

/// Bytes of red, green, blue and straight alpha, from the lowest up, for a premultiplied colour over the background.
LAMINA_LANES Int pack_pixel(const ray::Rgba& background, const Rgba& foreground) {
  const Rgba color = over(foreground, splat(background));
  const Float3 rgb = rgb_of(color) * quotient(1.0F, color.a);
  const Int packed = to_byte(rgb.x) | to_byte(rgb.y) << 8U | to_byte(rgb.z) << 16U | to_byte(color.a) << 24U;
  return select(color.a * 255.0F >= 0.5F, packed, splat(0U));
}
