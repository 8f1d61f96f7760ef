// Runs the stages for one group of steps in 3D. Composite rendering and path tracing both rest on it.

/// What all volumes share in one group of steps.
struct GroupContext {
  const Cast& cast;
  /// On the main grid.
  const Ray& ray;
  Float k;
  Bool at_edge;
  /// The length of the ray's steps, in the frame's steps.
  Float step_scale;
};

/// Gives material its final colour and opacity, with one gradient where it stops the light.
template <class Reader, bool Shades>
LAMINA_LANES Sample shade_material(const GroupContext& context, const Volume& volume, const Group& group,
                                   const Material& material, Bool active) {
  const Shading& shading = context.cast.shading;
  const Float t = group.k + select(active, quotient(material.moment, material.color.a), 0.0F);
  const Float3 point = group.ray.at(t);
  Rgba color = material.color;
  const bool is_lit = Shades && shading.enabled;
  const bool has_gradient_opacity = !Reader::is_plain && volume.gradient_opacity.count > 0;
  if (Reader::reads_any_stack && volume.field.voxels.type == VoxelType::rgb8)
    color = premultiplied(color_at<Reader>(volume.field, point, active) * (1.0F / 255), color.a);
  if (is_lit || has_gradient_opacity) {
    const Float3 gradient = material_gradient<Reader>(volume, point, active);
    if (has_gradient_opacity) {
      const Float density = gradient_density(shading, volume, gradient, active);
      color = color * select(density > 0.0F, quotient(alpha_of(color.a, density), color.a), 0.0F);
    }
    if (is_lit) {
      const Float3 normal =
          with_cut_surfaces<Reader>(volume, context.ray, group.ray.begin, t, gradient, active && context.at_edge);
      color = shaded<Reader>(context.cast, color, normal, context.ray, t);
    }
  }
  return {select(active, color, Rgba{}), t, 0.0F};
}

/// Samples the ends of a group's steps. Returns the lanes in which any step may show.
template <class Reader>
LAMINA_LANES Bool sample_step_ends(const Volume& volume, const Group& group, Float (&values)[group_steps + 1],
                                   Float& highest, Bool active) {
  const Field& field = volume.field;
  Float3 points[group_steps + 1];
  for (int i = 0; i <= group_steps; ++i) points[i] = group.ray.at(group.ray.start_of(group.k + static_cast<float>(i)));
  const float error = Reader::samples_exactly ? field.fetch_error : 0;
  LAMINA_KEEP_ROLLED
  for (bool is_exact = false;; is_exact = true) {
    sample<Reader>(field, points, values, active, is_exact);
    Float lowest = infinity;
    highest = -infinity;
    for (const Float& value : values) {
      lowest = lesser(lowest, value);
      highest = greater(highest, value);
    }
    if (error == 0 || is_exact) return active && may_show(volume.transfer, lowest, highest);
    active = active && may_show(volume.transfer, lowest - error, highest + error);
    if (!any(active)) return active;
  }
}

LAMINA_LANES Bool is_faint_group(const Volume& volume, const Float (&values)[group_steps + 1], Float highest) {
  return highest <= volume.faint.high && is_finite(values[0] + values[1] + values[2] + values[3] + values[4]);
}

/// A faint group has one gradient, or if it is heavy enough one for each half.
struct FaintGroup {
  /// Of the whole group, or of its first half.
  Material material;
  Bool is_halved;
  Float second_half_t;
};

LAMINA_LANES FaintGroup classify_faint_group(const Volume& volume, const Group& group,
                                             const Float (&values)[group_steps + 1], Float step_length,
                                             Float transmittance) {
  const Material faint = integrate_faint_group(volume.faint, group, values, step_length);
  const Float alpha = faint.color.a;
  const Bool is_halved = transmittance * alpha > faint_weight;
  // Two halves of this share of the alpha stop as much light as the whole. They lie to either side of its centre.
  const Float share = select(is_halved, 0.5F + 0.125F * alpha, 1.0F);
  const Float centre = quotient(faint.moment, alpha);
  const Float spread = 0.5F * lesser(centre - (group.ray.start_of(group.k) - group.k),
                                     (group.ray.start_of(group.k + group_steps) - group.k) - centre);
  return {{faint.color * share, select(is_halved, (centre - spread) * alpha * share, faint.moment)},
          is_halved,
          select(is_halved, centre + spread, 0.0F)};
}

/// Classifies, shades and blends the steps between the values that `sample_step_ends` gave, and uses those up.
template <class Reader, class Sink>
LAMINA_LANES void integrate_material(const GroupContext& context, const Volume& volume, int index, const Group& group,
                                     Float (&values)[group_steps + 1], Float highest, Bool active,
                                     GroupBlender<Sink>& blender) {
  constexpr int last_step = group_steps - 1;
  const Float step_length = volume.step_length * context.step_scale;
  Float transmittance = blender.sink.transmittance;
  // The steps that wait for their gradient, until they give `due_weight` of the pixel. Among other volumes, each step
  // must keep its place.
  Material pending{};
  Float due_weight = select(blender.waiting_alpha <= faint_alpha, volume.shared_weight, 0.0F);
  // A faint group joins the loop for its last step or two, only to be shaded. Its state is in floats, as a GPU spends
  // several instructions on each flag that lasts through a loop.
  Float first_step = 0.0F;
  Float second_half_t = 0.0F;
  const Bool is_faint = active && is_faint_group(volume, values, highest);
  if (any(is_faint)) {
    const FaintGroup faint = classify_faint_group(volume, group, values, step_length, transmittance);
    pending = {select(is_faint, faint.material.color, Rgba{}), select(is_faint, faint.material.moment, 0.0F)};
    due_weight = select(is_faint, -1.0F, due_weight);
    first_step = select(is_faint, select(faint.is_halved, last_step - 1.0F, Float(last_step)), 0.0F);
    second_half_t = select(is_faint, faint.second_half_t, 0.0F);
  }

  typename Reader::template Integrator<StepIntegrator> integrator(volume.transfer, step_length);
  LAMINA_KEEP_ROLLED
  for (auto i = static_cast<int>(least(first_step, active)); i < group_steps; ++i) {
    const Bool is_dense = due_weight >= 0.0F;
    const Float start = group.ray.start_of(group.k + static_cast<float>(i)) - group.k;
    const Float length = group.length_of(i);
    const Bool shows = all_hold(active, is_dense, length > 0.0F, !is_nan(values[0]), !is_nan(values[1]),
                                may_show(volume.transfer, lesser(values[0], values[1]), greater(values[0], values[1])));
    if (any(shows)) integrator.add({values[0], values[1], start, length}, shows, pending);
    drop_first(values);

    Bool is_due = transmittance * pending.color.a > (i == last_step ? Float(-1.0F) : due_weight);
    // A vector may be in the loop for other lanes.
    if constexpr (!is_device_code) is_due = is_due && first_step <= static_cast<float>(i);
    const Bool is_shaded = is_due && pending.color.a > 1e-30F;
    if (!any(is_shaded)) continue;
    Sample sample = shade_material<Reader, Sink::shades>(context, volume, group, pending, is_shaded);
    sample.volume = static_cast<float>(index);
    blender.add(i, sample, Appearance::material);
    transmittance = transmittance * (1.0F - sample.color.a);
    const Bool goes_on = transmittance > blender.sink.cutoff;
    if (!any(active && goes_on)) return;
    active = active && goes_on;
    pending = {select(is_shaded && is_dense, Rgba{}, pending.color),
               select(is_shaded, second_half_t * pending.color.a, pending.moment)};
  }
}

template <class Reader, class Sink>
LAMINA_LANES void add_material(const GroupContext& context, const Volume& volume, int index, Bool active,
                               GroupBlender<Sink>& blender) {
  Ray own;
  const Group group = group_in_volume<Reader>(volume, context.ray, context.k, active && context.at_edge, own);
  Float values[group_steps + 1];
  Float highest;
  active = sample_step_ends<Reader>(volume, group, values, highest, active);
  if (any(active)) integrate_material<Reader>(context, volume, index, group, values, highest, active, blender);
}

/// The sample of `length` opacity distances of a colour whose alpha is an opacity.
LAMINA_LANES Sample sample_of(const Rgba& color, Float length, Float t, int volume, Bool active) {
  // Most of a PET is so faint that the first term of the series is enough.
  constexpr float linear_limit = 0.002F;
  const bool is_linear = !any(active && color.a * greater(1.0F, length) > linear_limit);
  const Float alpha = select(active && length > 0.0F, is_linear ? color.a * length : alpha_of(color.a, length), 0.0F);
  return {premultiplied(rgb_of(color), alpha), t, static_cast<float>(volume)};
}

/// The one sample of the steps from `k` to `end`, which begin in a dark cell. `index` is that of the glowing volume.
template <class Reader>
LAMINA_LANES Sample glow_sample(const Cast& cast, int index, const Ray& ray, Float k, Float end, Bool active) {
  const Volume& volume = volume_of<Reader>(cast, index);
  const Ray own = ray_in_volume(volume, ray, active);
  const Float t = 0.5F * (own.start_of(k) + own.start_of(end));
  const Float value = value_at<Reader>(volume.field, own.at(t), active);
  return sample_of(emission_at(volume, value), (own.start_of(end) - own.start_of(k)) * volume.step_length, t, index,
                   active);
}

/// For a channel or a fusion.
template <class Reader, class Sink>
LAMINA_LANES void add_emission(const GroupContext& context, const Volume& volume, int index, Bool active,
                               GroupBlender<Sink>& blender) {
  Ray own;
  const Group group = group_in_volume<Reader>(volume, context.ray, context.k, active && context.at_edge, own);
  const Float step_length = volume.step_length * context.step_scale;
  Float values[group_steps];
  if (volume.is_coarse) {
    // One sample serves for a faint group. It is in the middle of the whole group, so that a slab's face does not move
    // it.
    const Ray& ray = group.ray;
    const Float t = 0.5F * (clamp(group.k, ray.begin, ray.end) + clamp(group.k + group_steps, ray.begin, ray.end));
    const Float value = value_at<Reader>(volume.field, ray.at(t), active);
    active = active && value > volume.palette.window.low;
    if (!any(active)) return;
    const Float length = group.length_of(0) + group.length_of(1) + group.length_of(2) + group.length_of(3);
    Sample whole = sample_of(emission_at(volume, value), length * step_length, t, index, active);
    active = active && whole.color.a > faint_alpha;
    whole.color = select(active, Rgba{}, whole.color);
    blender.add(group_steps - 1, whole, volume.appearance);
    if (!any(active)) return;
  }
  sample_middles<Reader>(volume.field, group, values, active);
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < group_steps; ++i) {
    const Bool shows = active && values[0] > volume.palette.window.low;
    if (any(shows)) {
      blender.add(
          i,
          sample_of(emission_at(volume, values[0]), group.length_of(i) * step_length, group.middle_of(i), index, shows),
          volume.appearance);
    }
    drop_first(values);
  }
}

template <class Reader, class Sink>
LAMINA_LANES void add_labels(const GroupContext& context, const Volume& volume, int index, Bool active,
                             GroupBlender<Sink>& blender) {
  Ray own;
  const Group group = group_in_volume<Reader>(volume, context.ray, context.k, active && context.at_edge, own);
  const Shading& shading = context.cast.shading;
  Float labels[group_steps];
  for (Float& label : labels) label = 0.0F;
  // The steps share one gradient: that of the first label that shows.
  Float first_label = 0.0F;
  Float first_t = 0.0F;
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < group_steps; ++i) {
    const Float label =
        label_at<Reader>(volume.field, group.ray.at(group.middle_of(i)), active && group.length_of(i) > 0.0F);
    drop_first(labels);
    labels[group_steps - 1] = label;
    if (!any(label > 0.0F && first_label == 0.0F)) continue;
    const Bool is_first = first_label == 0.0F && style_of(volume.labels, label).a > 0.0F;
    first_label = select(is_first, label, first_label);
    first_t = select(is_first, group.middle_of(i), first_t);
  }
  if (!any(first_label > 0.0F)) return;
  const bool is_lit = Sink::shades && shading.enabled;
  const Float3 gradient =
      is_lit ? label_gradient<Reader>(volume, group.ray.at(first_t), first_label, first_label > 0.0F) : Float3{};

  LAMINA_KEEP_ROLLED
  for (int i = 0; i < group_steps; ++i) {
    const Float label = labels[0];
    drop_first(labels);
    if (!any(label > 0.0F)) continue;
    const Float length = group.length_of(i) * (volume.step_length * context.step_scale);
    Sample sample = sample_of(style_of(volume.labels, label), length, group.middle_of(i), index, label > 0.0F);
    if (is_lit) sample.color = shaded<Reader>(context.cast, sample.color, gradient, context.ray, sample.t);
    blender.add(i, sample, Appearance::labels);
  }
}

/// `present` has the bits of the volumes that any lane's cell has.
template <class Reader, class Sink>
LAMINA_LANES void add_volume(const GroupContext& context, const Volume& volume, int index, std::uint32_t present,
                             Int cell, Bool active, GroupBlender<Sink>& blender) {
  if ((present & OccupancyMap::bit_of(index)) == 0 || !volume.field.has_voxels()) return;
  const Bool shows = active && has_any_bit(cell, OccupancyMap::bit_of(index));
  if (!Reader::has_inline_volumes && volume.appearance == Appearance::material) {
    add_material<Reader>(context, volume, index, shows, blender);
  } else if (volume.appearance == Appearance::labels) {
    add_labels<Reader>(context, volume, index, shows, blender);
  } else {
    add_emission<Reader>(context, volume, index, shows, blender);
  }
}

/// Adds the group of steps at `k` to a sink. `cell` is what the occupancy map has for it.
template <class Reader, class Sink>
LAMINA_LANES void composite_group(const Cast& cast, const Ray& ray, Float k, Int cell, Float step_scale, Bool active,
                                  Sink& sink) {
  const GroupContext context{cast, ray, k, has_any_bit(cell, OccupancyMap::edge), step_scale};
  if constexpr (!Reader::has_other_volumes) {
    GroupBlender<Sink> blender{sink, false, nullptr, 0, 0.0F};
    add_material<Reader>(context, cast.main, 0, active, blender);
  } else {
    const std::uint32_t present =
        union_of(cell, active) & ((1U << ray::lesser(cast.volume_count, OccupancyMap::volume_bits)) - 1);
    MixedStep steps[group_steps];
    GroupBlender<Sink> blender{sink, (present & (present - 1)) != 0 || cast.volume_count > OccupancyMap::volume_bits,
                               steps, 0, 0.0F};
    // Material in the main stack comes last, so that it knows whether it is alone.
    const bool main_is_last = cast.main.appearance == Appearance::material;
    if constexpr (Reader::has_inline_volumes) {
      if (!main_is_last) add_volume<Reader>(context, cast.main, 0, present, cell, active, blender);
      LAMINA_UNROLL
      for (int i = 1; i < max_inline_volumes; ++i)
        add_volume<Reader>(context, cast.first_others[i - 1], i, present, cell, active, blender);
      if (main_is_last && (present & 1U) != 0)
        add_material<FilteringReader<Reader>>(context, cast.main, 0, active, blender);
    } else {
      LAMINA_KEEP_ROLLED
      for (int i = main_is_last ? 1 : 0; i < cast.volume_count && (present > 1 || blender.mixes || !main_is_last); ++i)
        add_volume<Reader>(context, cast.volume(i), i, present, cell, active, blender);
      if (main_is_last && (present & 1U) != 0 && cast.main.field.has_voxels())
        add_material<Reader>(context, cast.main, 0, active && has_any_bit(cell, 1U), blender);
    }
    blender.finish();
  }
}
