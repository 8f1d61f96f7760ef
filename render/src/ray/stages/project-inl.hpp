// Slices and projections: each volume reduces its samples along a ray to one value. Samples lie in the middles of
// steps.

/// What one volume has of a ray so far.
struct Projection {
  /// The largest sample times `sign_of` the volume, or the first label; and where it was.
  Float best;
  Float best_t;
  /// The sum of the samples, each times its step's length, and the sum of those lengths.
  Float sum;
  Float length;
};

LAMINA_LANES Projection no_projection() { return {-infinity, infinity, 0.0F, 0.0F}; }

/// One ray's result, or the part of it that one slab gives. Parts merge into what the whole ray would have given.
struct Partial {
  /// Of material, premultiplied. Of colour voxels, the extreme's colour, or their sum. Of a label, its style.
  Rgba color;
  /// The heaviest sample's weight, the best sample, or the length that a sum is over. Minus infinity for no samples.
  Float score;
  /// Where the best sample was.
  Float score_t;
  /// The extreme, the sum or the label. Of material, above 0 if the ray meets lower slices first.
  Float value;
  Float t;
};

LAMINA_LANES Partial no_partial() { return {{}, -infinity, infinity, 0.0F, infinity}; }

LAMINA_LANES Partial partial_of(const Compositor& sink, const Ray& ray) {
  return {{sink.color.x, sink.color.y, sink.color.z, 1.0F - sink.transmittance},
          select(ray.hits(), sink.heaviest, -infinity),
          0.0F,
          select(ray.step.z > 0.0F, 1.0F, -1.0F),
          sink.heaviest_t};
}

/// Keeps a sample if it beats the best. Values beyond the limits count as equal, and the first of them wins.
template <class Reader>
LAMINA_LANES void keep_extreme(const Volume& volume, Float sample, Float t, Bool active, Projection& projection) {
  const Float value =
      sign_of(reduction_of<Reader>(volume)) * clamp(sample, volume.value_limits.low, volume.value_limits.high);
  const Bool wins = all_hold(active, value > projection.best, !is_nan(sample));
  projection.best = select(wins, value, projection.best);
  projection.best_t = select(wins, t, projection.best_t);
}

/// The steps of a ray that one look at the map answers for: from `k` up to, but without, `end`.
struct CellSpan {
  Float k;
  Float end;
  MapLookup here;
};

/// Looks at the middle of step `k`.
template <bool HasMap = false>
LAMINA_LANES CellSpan span_at(const OccupancyMap& map, const Ray& ray, const Float3& per_cell, Float k) {
  if (!HasMap && map.cells == nullptr) return {k, k + group_steps, {k, {}, splat(0U), splat(OccupancyMap::everything)}};
  const MapLookup here = look_up(map, ray, ray.middle_of(k));
  const Float distance =
      select(has_any_bit(here.cell, OccupancyMap::occupied), 1.0F, to_float(here.cell & splat(OccupancyMap::low_bits)));
  return {k, greater(k + 1.0F, round_up(t_beyond(here, per_cell, distance) - 0.5F)), here};
}

/// Whether a volume's brick at a point of the map may beat its `best`.
template <class Reader>
LAMINA_LANES Bool may_beat(const Volume& volume, const Ray& ray, const MapLookup& here, Float best, Bool active) {
  const Bricks& bricks = volume.field.bricks;
  const Int index = Reader::is_plain || volume.bricks_are_cells
                        ? here.index
                        : brick_at(bricks.grid, on_grid_of(volume.field, ray.at(here.t)));
  const Reduction reduction = reduction_of<Reader>(volume);
  const Float bound = gather(reduction == Reduction::maximum ? &bricks.ranges->high : &bricks.ranges->low,
                             Reader::takes_only_maxima ? index * 2U : select(active, index * 2U, splat(0U)));
  return all_hold(active, sign_of(reduction) * bound > best);
}

/// What one volume does within a span.
struct Visit {
  /// It samples the group of steps that begins at `k`.
  Bool is_needed;
  Float k;
  Bool at_edge;
  /// The step after the last group that it has sampled.
  Float unsampled;
  /// The step at which it needs another look at the map.
  Float next;
};

/// Each volume has groups of its own, so that it takes a sample only where its own brick can change its result.
template <class Reader>
LAMINA_LANES Visit visit_volume(const Cast& cast, int index, const Ray& ray, const CellSpan& span, Float best,
                                Float unsampled) {
  const Volume& volume = volume_of<Reader>(cast, index);
  const Int cell = span.here.cell;
  const Reduction reduction = reduction_of<Reader>(volume);
  const Bool is_open = best < (is_extreme(reduction) ? ceiling_of(reduction, volume.value_limits) : 0);
  const Bool is_here =
      all_hold(has_any_bit(cell, OccupancyMap::occupied), has_any_bit(cell, OccupancyMap::bit_of(index)));
  const bool reads_bricks =
      Reader::takes_only_maxima || (is_extreme(reduction) && volume.bricks_cover_cell && cast.map.cells != nullptr);
  // A brick that is not the cell answers only for one group.
  const Float end = Reader::is_plain || !reads_bricks || volume.bricks_are_cells
                        ? span.end
                        : select(is_here, lesser(span.end, span.k + group_steps), span.end);
  const Float k = greater(span.k, unsampled);
  Bool is_needed = all_hold(is_here, is_open, k < end);
  if (reads_bricks) is_needed = may_beat<Reader>(volume, ray, span.here, best, is_needed);
  // Until it has one sample, a ray cannot tell black from the background.
  const Bool needs_sample = all_hold(splat(index == 0 && cast.map.has_dark_cells), best == -infinity, k < end,
                                     has_any_bit(cell, OccupancyMap::occupied | OccupancyMap::dark));
  is_needed = is_needed || needs_sample;
  unsampled = select(is_needed, k + group_steps, unsampled);
  return {is_needed, k, needs_sample || has_any_bit(cell, OccupancyMap::edge), unsampled,
          select(is_needed, unsampled, select(is_open, greater(end, unsampled), 2 * max_t))};
}

template <class Reader>
LAMINA_LANES void find_first_label(const Volume& volume, const Group& group, Bool active, Projection& projection) {
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < group_steps; ++i) {
    const Float t = group.middle_of(i);
    const Float label = label_at<Reader>(volume.field, group.ray.at(t),
                                         active && projection.best == -infinity && group.length_of(i) > 0.0F);
    if (!any(label > 0.0F)) continue;
    const Bool shows = style_of(volume.labels, label).a > 0.0F;
    projection.best = select(shows, label, projection.best);
    projection.best_t = select(shows, t, projection.best_t);
  }
}

/// For a plain volume, of which no step is hidden. A step past the ray's end repeats the last sample, so none needs a
/// check of its length.
template <class Reader>
LAMINA_LANES void keep_extreme_of_group(const Volume& volume, const Ray& ray, Float k, Bool active,
                                        Projection& projection) {
  const Float first_middle = 0.5F * (ray.first + (round_down(ray.first) + 1.0F));
  const Float last_middle = 0.5F * (greater(ray.first, round_up(ray.last) - 1.0F) + ray.last);
  Float ts[group_steps];
  Float3 points[group_steps];
  for (int i = 0; i < group_steps; ++i) {
    const Float middle = k + (static_cast<float>(i) + 0.5F);
    ts[i] = lesser(i == 0 ? greater(middle, first_middle) : middle, last_middle);
    points[i] = ray.at(ts[i]);
  }
  Float values[group_steps];
  sample<Reader>(volume.field, points, values, active);
  // Most groups change nothing.
  Float highest = -infinity;
  for (const Float& value : values) highest = greater(highest, sign_of(reduction_of<Reader>(volume)) * value);
  if (!any(active && (highest > projection.best || projection.best == -infinity))) return;
  for (int i = 0; i < group_steps; ++i) keep_extreme<Reader>(volume, values[i], ts[i], active, projection);
}

template <class Reader>
LAMINA_LANES void project_volume(const Volume& volume, const Ray& ray, Float k, Bool at_edge, Bool active,
                                 Projection& projection) {
  if (!any(active) ||
      (!Reader::is_plain && (volume.reduction == Reduction::label_in_plane || !volume.field.has_voxels())))
    return;
  if (Reader::is_plain && is_extreme(reduction_of<Reader>(volume)))
    return keep_extreme_of_group<Reader>(volume, ray, k, active, projection);
  Ray own;
  const Group group = group_in_volume<Reader>(volume, ray, k, active && at_edge, own);
  if (!Reader::is_plain && volume.reduction == Reduction::first_label)
    return find_first_label<Reader>(volume, group, active, projection);

  Float values[group_steps];
  sample_middles<Reader>(volume.field, group, values, active,
                         !ray::is_nan(volume.field.padding) && any(active && at_edge));
  if (is_extreme(volume.reduction)) {
    for (int i = 0; i < group_steps; ++i)
      keep_extreme<Reader>(volume, values[i], group.middle_of(i), active && group.length_of(i) > 0.0F, projection);
    return;
  }
  const float least_value = volume.reduction == Reduction::integral ? 0 : -infinity;
  for (int i = 0; i < group_steps; ++i) {
    const Float length = group.length_of(i);
    const Bool counts = active && length > 0.0F && !is_nan(values[i]);
    const Float density = greater(least_value, values[i] * volume.density_slope + volume.density_intercept);
    projection.sum = select(counts, projection.sum + density * length, projection.sum);
    projection.length = select(counts, projection.length + length, projection.length);
  }
}

/// When a ray, which has this `coordinate` and `rate` at `t`, crosses the nearest plane of voxels; within a step.
LAMINA_LANES Float t_of_voxel_plane(const Ray& ray, Float t, Float coordinate, Float rate) {
  const Float away = round_down(coordinate + 0.5F) - coordinate;
  return select(magnitude(away) < magnitude(rate), clamp(t + quotient(away, rate), ray.begin, ray.end), t);
}

/// Interpolated values peak on the planes of voxels, which steps miss by a share that would show as stripes. This
/// samples the best step again, and the planes next to it. `own` is `ray` in the volume.
template <class Reader>
LAMINA_LANES Projection refined_extreme(const Cast& cast, const Volume& volume, const Ray& ray, const Ray& own, Float t,
                                        Bool active) {
  const Float3 point = own.at(t);
  const Float ts[] = {t, t_of_voxel_plane(own, t, point.x, own.step.x), t_of_voxel_plane(own, t, point.y, own.step.y),
                      t_of_voxel_plane(own, t, point.z, own.step.z)};
  const Float3 points[] = {point, own.at(ts[1]), own.at(ts[2]), own.at(ts[3])};
  Float values[4];
  sample<Reader>(volume.field, points, values, active, cast.needs_exact_values || !ray::is_nan(volume.field.padding));
  Projection projection = no_projection();
  for (int i = 0; i < 4; ++i) {
    Bool shows = active;
    if (!Reader::is_plain && i > 0 && can_be_hidden<Reader>(volume, active))
      shows = active && !is_hidden<Reader>(volume, ray.at(ts[i]), active);
    keep_extreme<Reader>(volume, values[i], ts[i], shows, projection);
  }
  return projection;
}

/// The sum of the colours of a ray's steps, each times its length, with the sum of the lengths as alpha.
template <class Reader>
LAMINA_LANES_ONCE Rgba color_sum(const Volume& volume, Ray ray, Ray own) {
  Rgba sum{};
  for (Float k = round_down(own.first); any(k < own.last); k = k + 1.0F) {  // NOLINT(cert-flp30-c): whole numbers
    const Float t = own.middle_of(k);
    const Bool shows = k < own.last && !is_hidden<Reader>(volume, ray.at(t), k < own.last);
    sum =
        sum + select(shows, premultiplied(color_at<Reader>(volume.field, own.at(t), shows), own.length_of(k)), Rgba{});
  }
  return sum;
}

/// The label in a slice's own plane. With an outline, it is transparent away from its edge.
template <class Reader>
LAMINA_LANES_ONCE Partial label_in_plane(const Cast& cast, const Volume& volume, Ray ray) {
  const Float t = clamp(0.0F, ray.begin, ray.end);
  const Float3 point = ray.at(t);
  // Of several slabs, the one that has the step answers.
  const Bool has_step = ray.length_of(lesser(round_down(t), round_up(ray.end) - 1.0F)) > 0.0F;
  const Float label = label_at<Reader>(volume.field, on_grid_of(volume.field, point),
                                       has_step && !is_masked<Reader>(volume, point, has_step));
  Bool is_drawn = splat(!volume.labels.is_outlined);
  LAMINA_KEEP_ROLLED
  for (int side = 0; side < 4 && volume.labels.is_outlined; ++side) {
    const float reach = cast.source.shift_x * (side % 2 == 0 ? cast.outline_pixels : -cast.outline_pixels);
    const Float3 aside = point + splat(side < 2 ? cast.source.right : cast.source.down) * reach;
    is_drawn = is_drawn || label_at<Reader>(volume.field, on_grid_of(volume.field, aside), label > 0.0F) != label;
  }
  return {select(is_drawn, style_of(volume.labels, label), Rgba{}), select(label > 0.0F, 0.0F, -infinity), t, label, t};
}

/// A volume's result, after a ray's last step. For a plane, which is not marched, this takes its one sample.
template <class Reader>
LAMINA_LANES Partial finish_projection(const Cast& cast, const Volume& volume, const Ray& ray, Projection projection) {
  const Field& field = volume.field;
  if (!field.has_voxels() || !any(ray.hits())) return no_partial();
  if (!Reader::is_plain && volume.reduction == Reduction::label_in_plane)
    return label_in_plane<Reader>(cast, volume, ray);
  if (!Reader::is_plain && volume.reduction == Reduction::first_label) {
    const Float label = greater(0.0F, projection.best);
    return {style_of(volume.labels, label), lesser(0.0F, projection.best), projection.best_t, label, projection.best_t};
  }

  const Ray own = Reader::is_plain ? ray : ray_in_volume(volume, ray, splat(true));
  const bool has_colors = Reader::reads_any_stack && field.voxels.type == VoxelType::rgb8;
  if (!is_extreme(reduction_of<Reader>(volume))) {
    const bool sums_colors = has_colors && volume.reduction == Reduction::mean;
    return {sums_colors ? color_sum<Reader>(volume, ray, own) : Rgba{},
            select(projection.length > 0.0F, projection.length, -infinity), 0.0F, projection.sum, infinity};
  }

  Projection refined = projection;
  if (!Reader::is_plain && cast.is_plane) {
    Bool shows = own.hits();
    if (can_be_hidden<Reader>(volume, shows)) shows = shows && !is_hidden<Reader>(volume, ray.at(own.first), shows);
    if (any(shows))
      keep_extreme<Reader>(volume, value_at<Reader>(field, own.at(own.first), shows), own.first, shows, refined);
    projection = refined;
  } else if (const Bool has_sample = projection.best > -infinity; any(has_sample)) {
    refined = refined_extreme<Reader>(cast, volume, ray, own, select(has_sample, projection.best_t, 0.0F), has_sample);
  }
  const Bool has_sample = refined.best > -infinity;
  Rgba color{};
  if (has_colors && any(has_sample))
    color = premultiplied(color_at<Reader>(field, own.at(select(has_sample, refined.best_t, 0.0F)), has_sample), 1.0F);
  return {color, select(has_sample, projection.best, -infinity), projection.best_t,
          sign_of(volume.reduction) * refined.best, refined.best_t};
}
