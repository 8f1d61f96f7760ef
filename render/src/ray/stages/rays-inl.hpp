// Makes rays and clips them.

/// A ray on a stack's grid. Its parameter t counts steps: step k runs from t = k to t = k + 1.
struct Ray {
  Float3 origin;
  Float3 step;
  /// The part that is inside the volumes and the cuts, and ahead of the eye.
  Float begin;
  Float end;
  /// The part of that which is marched: all of it, or the steps of one slab.
  Float first;
  Float last;

  [[nodiscard]] LAMINA_LANES Bool hits() const { return first < last; }
  [[nodiscard]] LAMINA_LANES Float3 at(Float t) const { return origin + step * t; }
  /// Where step `k` begins. The outer steps are cut short, so that they count by their true length.
  [[nodiscard]] LAMINA_LANES Float start_of(Float k) const { return clamp(k, first, last); }
  [[nodiscard]] LAMINA_LANES Float length_of(Float k) const { return start_of(k + 1.0F) - start_of(k); }
  [[nodiscard]] LAMINA_LANES Float middle_of(Float k) const { return 0.5F * (start_of(k) + start_of(k + 1.0F)); }
};

/// Keeps the part of a ray where `value + rate * t` is not negative.
LAMINA_LANES void clip_to_plane(Ray& ray, Float value, Float rate) {
  const Float t = quotient(-value, rate);
  ray.begin = select(rate > 0.0F, greater(ray.begin, t), ray.begin);
  ray.end = select(rate < 0.0F, lesser(ray.end, t), select(rate > 0.0F || value >= 0.0F, ray.end, -infinity));
}

/// Keeps the part of a ray where `start + rate * t` lies from `low` to `high`.
LAMINA_LANES void clip_to_range(Ray& ray, Float start, Float rate, float low, float high) {
  const Bool is_parallel = magnitude(rate) < 1e-30F;
  const Float a = quotient(low - start, rate);
  const Float b = quotient(high - start, rate);
  ray.begin = select(is_parallel, ray.begin, greater(ray.begin, lesser(a, b)));
  ray.end =
      select(is_parallel, select(start >= low && start < high, ray.end, -infinity), lesser(ray.end, greater(a, b)));
}

/// Kay and Kajiya's slab test. A ray that misses the box keeps a finite, empty range.
LAMINA_LANES void clip_to_box(Ray& ray, const ray::Float3& low, const ray::Float3& high) {
  Ray line{ray.origin, ray.step, -infinity, infinity, 0.0F, 0.0F};
  clip_to_range(line, ray.origin.x, ray.step.x, low.x, high.x);
  clip_to_range(line, ray.origin.y, ray.step.y, low.y, high.y);
  clip_to_range(line, ray.origin.z, ray.step.z, low.z, high.z);
  ray.begin = greater(ray.begin, line.begin);
  ray.end = lesser(ray.end, line.end);
  // A fitted camera can put an edge of the box right on a row of pixels. Those rays miss, however a back end rounds.
  constexpr float least_chord = 1e-3F;
  const Bool hits = line.end - line.begin > least_chord && ray.begin < ray.end && ray.begin > -max_t && ray.end < max_t;
  ray.begin = select(hits, ray.begin, 0.0F);
  ray.end = select(hits, ray.end, 0.0F);
  ray.first = greater(ray.first, ray.begin);
  ray.last = greater(ray.first, lesser(ray.last, ray.end));
}

/// The part of a ray from `begin` to `end` that lies within a frame's box and its cuts.
LAMINA_LANES Ray clipped_ray(const Cast& cast, const Float3& origin, const Float3& step, Float begin, Float end) {
  Ray ray{origin, step, begin, end, -infinity, infinity};
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < cast.cuts.count; ++i) {
    const Float3 normal = splat(cast.cuts.planes[i].normal);
    clip_to_plane(ray, dot(normal, origin) - cast.cuts.planes[i].offset, dot(normal, step));
  }
  clip_to_box(ray, cast.low, cast.high);
  return ray;
}

/// Moves a ray's steps along it by a share of a step.
LAMINA_LANES Ray jittered(const Ray& ray, Float share) {
  return {ray.at(share), ray.step, ray.begin - share, ray.end - share, ray.first - share, ray.last - share};
}

/// Keeps the steps that begin within a range of the grid's z. Each step belongs to exactly one of several such ranges
/// that touch, so slabs have no seams.
LAMINA_LANES Ray within_slab(Ray ray, const Range& z) {
  const Bool is_parallel = magnitude(ray.step.z) < 1e-30F;
  const Bool is_inside = ray.origin.z >= z.low && ray.origin.z < z.high;
  const Float a = round_up((z.low - ray.origin.z) / ray.step.z);
  const Float b = round_up((z.high - ray.origin.z) / ray.step.z);
  const Float first = select(is_parallel, ray.first, clamp(lesser(a, b), ray.first, ray.last));
  ray.last = select(is_parallel, select(is_inside, ray.last, first), clamp(greater(a, b), first, ray.last));
  ray.first = first;
  return ray;
}

/// The unit direction of the ray through a point of the picture, along the source's right, down and forward.
LAMINA_LANES Float3 direction_through(const RaySource& source, Float x, Float y) {
  return normalized(Float3{(x - source.axis_x) * source.tangent_x, (y - source.axis_y) * source.tangent_y, 1.0F});
}

/// One step in such a direction, on the grid.
LAMINA_LANES Float3 step_towards(const RaySource& source, const Float3& direction) {
  return splat(source.right) * direction.x + splat(source.down) * direction.y + splat(source.forward) * direction.z;
}

struct PrimaryRay {
  Ray ray;
  Float eye_t;
};

/// The ray through a point of the picture. It ends `far_steps` from the eye at the latest.
LAMINA_LANES PrimaryRay ray_through_point(const Cast& cast, const RaySource& source, Float x, Float y,
                                          Float far_steps) {
  const Float3 direction = direction_through(source, x, y);
  const Float obliquity = quotient(1.0F, direction.z);
  const Float eye_t = -source.eye_distance * obliquity;
  const Float3 origin = splat(source.anchor) + splat(source.right) * ((x - source.axis_x) * source.shift_x) +
                        splat(source.down) * ((y - source.axis_y) * source.shift_y);
  const Float begin = source.is_slice() ? Float(source.slab.low) : eye_t;
  const Float end = source.is_slice() ? Float(source.slab.high) : source.detector_distance * obliquity;
  return {clipped_ray(cast, origin, step_towards(source, direction), begin, lesser(end, eye_t + far_steps)), eye_t};
}

/// Roberts' R2 sequence, so that the jitter of neighbouring rays differs most.
LAMINA_LANES Float jitter_at(Float column, Float row, std::uint32_t shift = 0) {
  return to_float((to_int(column) * 0xC13FA9A9U + to_int(row) * 0x91E10DA5U + splat(shift)) >> 8U) * 0x1p-24F;
}

/// Ray `number` of a pixel of the denoiser's guide. Its `eye_t` is that of the plane t = 0 before the jitter.
LAMINA_LANES PrimaryRay guide_ray(const Cast& cast, Float x, Float y, int number) {
  const auto count = static_cast<float>(cast.guide_rays);
  const float across = (static_cast<float>(number) + 0.5F) / count;
  const float down = (static_cast<float>(number * cast.guide_stride % cast.guide_rays) + 0.5F) / count;
  const Ray ray = ray_through_point(cast, cast.source, x + across, y + down, infinity).ray;
  const Float jitter = jitter_at(x, y, static_cast<std::uint32_t>(number) * 0x9E3779B9U);
  return {jittered(ray, jitter), -jitter};
}

/// Ray number `subsample` of the pixel at (x, y) of a view.
LAMINA_LANES PrimaryRay ray_through_pixel(const Cast& cast, const RaySource& source, Float x, Float y, int subsample) {
  const int side = cast.supersampling;
  const int subsample_row = subsample / side;
  const Float column = x * static_cast<float>(side) + static_cast<float>(subsample % side);
  const Float row = y * static_cast<float>(side) + static_cast<float>(subsample_row);
  Float far_steps = infinity;
  if (cast.far_mm != nullptr)
    far_steps =
        quotient(gather(cast.far_mm, to_int(y) * static_cast<std::uint32_t>(cast.width) + to_int(x)), cast.step_mm);
  const Float size = quotient(1.0F, static_cast<float>(side));
  const PrimaryRay primary = ray_through_point(cast, source, (column + 0.5F) * size, (row + 0.5F) * size, far_steps);
  if (cast.method == Method::projection) return primary;
  const Float jitter = jitter_at(column, row);
  return {jittered(primary.ray, jitter), primary.eye_t - jitter};
}

/// Takes a point from the main stack's grid to a field's.
LAMINA_LANES Float3 on_grid_of(const Field& field, const Float3& p) {
  return field.is_on_main_grid ? p : splat(field.from_main.origin) + multiply(field.from_main.columns, p);
}

/// Takes a gradient from a field's grid to the main stack's.
LAMINA_LANES Float3 gradient_on_main_grid(const Field& field, const Float3& gradient) {
  return field.is_on_main_grid ? gradient : multiply_transposed(field.from_main.columns, gradient);
}

/// A ray on a volume's own grid. Where it may be at an edge, it is clipped to that volume's box.
LAMINA_LANES Ray ray_in_volume(const Volume& volume, Ray ray, Bool at_edge) {
  const Field& field = volume.field;
  if (!field.is_on_main_grid) {
    ray.origin = on_grid_of(field, ray.origin);
    ray.step = multiply(field.from_main.columns, ray.step);
  }
  if (volume.needs_clipping && any(at_edge)) clip_to_box(ray, field.layout.low, field.layout.high);
  return ray;
}
