// Volumetric path tracing, between the marches of its rays. Where a path collides, the material acts as a glossy
// surface with the chance that shading gives it for being one, and else scatters evenly. Each collision samples one
// lamp (next event estimation), and the dome is found by paths that escape.
//
// A path's rays are its legs. An even leg ends in a collision, and the odd one after it is that collision's shadow.

/// MurmurHash3's final mix.
LAMINA_LANES Int scramble(Int bits) {
  bits = (bits ^ bits >> 16U) * 0x85EBCA6BU;
  bits = (bits ^ bits >> 13U) * 0xC2B2AE35U;
  return bits ^ bits >> 16U;
}

/// From 0 up to, but without, 1.
LAMINA_LANES Float to_share(Int bits) { return to_float(bits >> 8U) * 0x1p-24F; }

/// What a path draws a number for. Each name that is followed by a gap takes two.
enum class Draw : std::uint8_t {
  place_in_pixel,
  first_depth = 2,
  surface,
  lamp,
  place_on_lamp,
  direction = 7,
  later_depth = 9,
  // These matter too little to be spread evenly.
  jitter,
  shadow_depth,
  roulette,
};

/// The numbers of one path, which follow from its place alone, so that a picture can be repeated.
///
/// Up to the second collision they are a Kronecker sequence over column, row and path. So they are spread evenly over a
/// pixel's paths, and also over the few pixels that the denoiser joins.
struct PathRandom {
  Int column;
  Int row;
  Int number;

  [[nodiscard]] LAMINA_LANES Float share(Draw draw, int leg, int part = 0) const {
    // A search found these, for the least error of waves in one, two and three of the dimensions.
    constexpr std::uint32_t strides[][3] = {{0xC92E369B, 0x23CB26FF, 0x7926E5BF}, {0x3575A775, 0x1EC58601, 0x2B6F2361},
                                            {0xB929B2AB, 0x551A3725, 0x367022B1}, {0x31CC71D9, 0xB6483EA7, 0x212CDE09},
                                            {0x2C64BF9F, 0x936351DB, 0x4F4A63F1}, {0x4BEA0C83, 0x099CA77B, 0x6852CEEB},
                                            {0x316A2835, 0x40B0059D, 0xBB6C2DDD}, {0x4547498B, 0x541B626F, 0x1CF66BD7},
                                            {0x3475020B, 0x747CA43B, 0x8B659C53}, {0xB3181A51, 0x76B79977, 0xF7AF055F}};
    const int dimension = static_cast<int>(draw) + part;
    const std::uint32_t(&stride)[3] = strides[draw < Draw::jitter ? dimension : 0];
    const Int even = column * stride[0] + row * stride[1] + number * stride[2];
    if (draw < Draw::jitter && leg < 2) return to_share(even);
    return to_share(scramble(even + splat(static_cast<std::uint32_t>(16 * leg + dimension) * 0x9E3779B9U)));
  }

  /// Evenly spread over the sphere.
  [[nodiscard]] LAMINA_LANES Float3 direction(Draw draw, int leg) const {
    const Float z = 1.0F - 2.0F * share(draw, leg);
    const Float turns = share(draw, leg, 1);
    const Float radius = square_root(greater(0.0F, 1.0F - z * z));
    return {radius * sine_of_turns(turns + 0.25F), radius * sine_of_turns(turns), z};
  }
};

/// The sink of a path's ray, which collides where its transmittance falls to the cutoff.
struct CollisionSink : Compositor {
  static constexpr bool shades = false;

  LAMINA_LANES void add(const Sample& sample) { collide(sample); }
};

/// A path between two of its legs.
struct Path {
  /// Its next leg, and that leg's cutoff.
  Ray ray;
  Float cutoff;
  /// The radiance that it has brought, with an alpha of 1 if it has met anything.
  Rgba light;
  /// Of its last even leg; after a collision, of its next.
  Float3 direction;
  Float3 start;
  Float3 throughput;
  /// What it brings if the shadow's leg is clear.
  Float3 lamp_light;
};

/// Russian roulette ends a shadow's leg once its transmittance is below this.
inline constexpr float faint_shadow = 0.25F;

LAMINA_LANES Path start_path(const Cast& cast, const PathRandom& random) {
  const Float x = to_float(random.column) + random.share(Draw::place_in_pixel, 0);
  const Float y = to_float(random.row) + random.share(Draw::place_in_pixel, 0, 1);
  return {jittered(ray_through_point(cast, cast.source, x, y, infinity).ray, random.share(Draw::jitter, 0)),
          random.share(Draw::first_depth, 0),
          {},
          direction_through(cast.source, x, y),
          {},
          {1.0F, 1.0F, 1.0F},
          {}};
}

LAMINA_LANES void add_light(Path& path, const Float3& light, Bool active) {
  path.light = select(active, path.light + Rgba{light.x, light.y, light.z, 0.0F}, path.light);
}

LAMINA_LANES Float3 dome_light(const Illumination& light, const Float3& direction) {
  const Float height = 0.5F - 0.5F * direction.y;
  return mix(splat(light.floor), splat(light.ceiling), height * height);
}

struct LampSample {
  Float3 direction;
  /// Divided by the chance of that lamp.
  Float3 light;
};

/// A point on one lamp. Lamps that a surface faces are likelier; `normal` is 0 where there is no surface.
LAMINA_LANES LampSample sample_lamp(const Illumination& light, const Float3& normal, const PathRandom& random,
                                    int leg) {
  Float weights[max_lamps];
  Float total = 0.0F;
  for (int i = 0; i < max_lamps; ++i) {
    const Lamp& lamp = light.lamps[i];
    weights[i] = ray::brightness(lamp.light) * greater(0.0F, dot(normal, splat(lamp.direction)) + (lamp.size + 1e-3F));
    total = total + weights[i];
  }
  Float rest = random.share(Draw::lamp, leg) * total;
  LampSample chosen{{0.0F, 0.0F, -1.0F}, {}};
  Float size = 0.0F;
  for (int i = 0; i < max_lamps; ++i) {
    const Lamp& lamp = light.lamps[i];
    const Bool is_chosen = rest >= 0.0F && weights[i] > 1e-30F;
    chosen = {select(is_chosen, splat(lamp.direction), chosen.direction),
              select(is_chosen, splat(lamp.light) * quotient(total, weights[i]), chosen.light)};
    size = select(is_chosen, lamp.size, size);
    rest = rest - weights[i];
  }
  return {normalized(chosen.direction + random.direction(Draw::place_on_lamp, leg) * size), chosen.light};
}

/// The gradient where a ray has collided. `glows` gets the lanes in which that was with a channel or a fusion.
template <class Reader>
LAMINA_LANES Float3 gradient_at_collision(const Cast& cast, const Ray& ray, int leg, const Compositor& hit, Bool active,
                                          Bool& glows) {
  Float3 gradient{};
  glows = splat(false);
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < (Reader::has_other_volumes ? cast.volume_count : 1); ++i) {
    const Bool is_here = Reader::has_other_volumes ? active && hit.collision_volume() == static_cast<float>(i) : active;
    if (!any(is_here)) continue;
    const Volume& volume = cast.volume(i);
    if (Reader::has_other_volumes && emits(volume.appearance)) {
      glows = glows || is_here;
      continue;
    }
    const Ray own = Reader::has_other_volumes ? ray_in_volume(volume, ray, is_here) : ray;
    const Float3 point = own.at(hit.heaviest_t);
    Float3 found;
    if (Reader::has_other_volumes && volume.appearance == Appearance::labels) {
      const Float label = label_at<Reader>(volume.field, point, is_here);
      found = leg == 0 ? label_gradient<Reader>(volume, point, label, is_here)
                       : rough_label_gradient<Reader>(volume, point, label, is_here);
    } else {
      found = with_cut_surfaces<Reader>(volume, ray, own.begin, hit.heaviest_t,
                                        material_gradient<Reader>(volume, point, is_here), is_here);
    }
    gradient = select(is_here, found, gradient);
  }
  return gradient;
}

/// After an even leg: scatters the path. Returns the lanes that go on, and sets the direction of their shadows.
template <class Reader>
LAMINA_LANES Bool scatter(const Cast& cast, Path& path, const PathRandom& random, int leg, const Compositor& hit,
                          Bool active, Float3& to_lamp) {
  const Illumination& light = *cast.illumination;
  const Bool escapes = hit.transmittance > hit.cutoff;
  if (leg > 0) add_light(path, path.throughput * dome_light(light, path.direction), active && escapes);
  active = active && !escapes;
  if (!any(active)) return active;
  path.light.a = select(active, 1.0F, path.light.a);

  const Float3 albedo{power(saturated(hit.color.x), 2.2F), power(saturated(hit.color.y), 2.2F),
                      power(saturated(hit.color.z), 2.2F)};
  Bool glows;
  const Float3 gradient = gradient_at_collision<Reader>(cast, path.ray, leg, hit, active, glows);
  add_light(path, path.throughput * albedo * 2.5F, glows);
  if (leg >= 2 * light.bounces) return splat(false);

  const Surface surface = surface_of(cast, gradient, path.direction);
  const Bool is_surface = random.share(Draw::surface, leg) < surface.share;
  const Float3 normal = select(is_surface, surface.normal, Float3{});
  const LampSample lamp = sample_lamp(light, normal, random, leg);
  // Lambert under a coat.
  const Float coat = highlight(light, normal, lamp.direction, path.direction);
  const Float3 reflected = (albedo + Float3{coat, coat, coat}) * greater(0.0F, dot(normal, lamp.direction));
  path.lamp_light = path.throughput * select(is_surface, reflected, albedo * cloud_reflectance) * lamp.light;
  path.throughput = path.throughput * albedo;
  // With the normal added, an even direction becomes a cosine-weighted one.
  path.direction = normalized(normal + random.direction(Draw::direction, leg) * 0.995F);
  // A path collides a little below a surface, which would shadow itself.
  path.start = path.ray.at(hit.heaviest_t) + step_towards(cast.source, normal) * light.surface_offset;
  path.cutoff = random.share(Draw::shadow_depth, leg) * faint_shadow;
  to_lamp = lamp.direction;
  return active && !glows;
}

/// After an odd leg: adds the lamp's light. Returns the lanes that go on.
LAMINA_LANES Bool leave_collision(Path& path, const PathRandom& random, int leg, const Compositor& shadow,
                                  Bool active) {
  add_light(path, path.lamp_light * greater(shadow.transmittance, faint_shadow),
            active && shadow.transmittance > shadow.cutoff);
  path.cutoff = random.share(Draw::later_depth, leg);
  if (leg == 1) return active;
  // Russian roulette: dim paths end by chance, and the others make up for them.
  const Float chance = lesser(0.8F, greater(path.throughput.x, greater(path.throughput.y, path.throughput.z)));
  path.throughput = path.throughput * quotient(1.0F, chance);
  return active && random.share(Draw::roulette, leg) < chance;
}

/// Takes what a leg found, and aims the next. Returns the lanes that have one.
template <class Reader>
LAMINA_LANES Bool advance_path(const Cast& cast, Path& path, const PathRandom& random, int leg, const Compositor& found,
                               Bool active) {
  Float3 direction = path.direction;
  active = leg % 2 == 0 ? scatter<Reader>(cast, path, random, leg, found, active, direction)
                        : leave_collision(path, random, leg, found, active);
  if (!any(active)) return active;
  const Bool is_needed = leg % 2 == 0 ? active && brightness(path.lamp_light) > 0.0F : active;
  const Float3 step = step_towards(cast.source, direction) * cast.illumination->secondary_step;
  path.ray = jittered(clipped_ray(cast, path.start, step, 0.0F, select(is_needed, infinity, Float(0.0F))),
                      random.share(Draw::jitter, leg + 1));
  return active;
}
