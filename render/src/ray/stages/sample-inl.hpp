// Stage 2, sample: a field's values and gradients. A back end fetches the voxels through a `Reader`, which has the
// members of `ReaderTraits` and these:
//
//   // A stored number, or a colour's brightness.
//   static Float texel(const Voxels&, const Float3& voxel, Bool active);
//   static Float3 color(const Voxels&, const Float3& voxel, Bool active);
//   // Trilinear and clamped, with z as a slice coordinate. Times `Voxels::linear_scale` they are stored numbers.
//   template <int Count> static void filter(const Field&, const Float3 (&)[Count], Float (&)[Count], Bool active);
//   // The same at the corners of `tetrahedron` about a point.
//   static void filter_tetrahedron(const Field&, const Float3&, Float (&)[4], Bool active);
//
// The results of lanes that are not active may be anything.

/// Drops the first of some values. A loop that stays rolled reads them so, as a GPU's registers have no index.
template <class Value, int Count>
LAMINA_LANES void drop_first(Value (&values)[Count]) {
  for (int i = 0; i + 1 < Count; ++i) values[i] = values[i + 1];
}

/// One member of the `SliceLayout` of each lane's slice. `of_first` is that member of the first slice.
LAMINA_LANES Float of_slice(const float& of_first, Float z) {
  return gather(&of_first, to_int(z * SliceLayout::floats));
}

/// As `exact_slice_coordinate`; unless `is_exact`, it may be wrong by a hundredth of a slice where the spacing changes.
template <class Reader>
LAMINA_LANES Float slice_coordinate(const StackLayout& layout, Float z, bool is_exact) {
  if (layout.is_regular) return clamp(z, 0.0F, last_slice(layout));
  if (Reader::samples_exactly && (is_exact || layout.z_table == nullptr)) return exact_slice_coordinate(layout, z);
  const Float place = clamp((z - layout.low.z) * layout.z_table_entries_per_unit, 0.0F, layout.z_table_last);
  return mix(gather(layout.z_table, floor_to_int(place)), gather(layout.z_table + 1, floor_to_int(place)),
             place - floor_positive(place));
}

/// A point with x and y counted from the first voxel of slice `z`.
template <class Reader>
LAMINA_LANES Float3 in_slice(const StackLayout& layout, const Float3& p, Float z) {
  if (!Reader::reads_any_stack || layout.is_aligned) return {p.x, p.y, z};
  return {p.x - of_slice(layout.slices->origin.x, z), p.y - of_slice(layout.slices->origin.y, z), z};
}

LAMINA_LANES Float rescaled(const StackLayout& layout, Float stored, Float z) {
  if (layout.has_one_rescale) return stored * layout.slope + layout.intercept;
  return stored * of_slice(layout.slices->slope, z) + of_slice(layout.slices->intercept, z);
}

template <class Reader>
LAMINA_LANES Float nearest_slice(const StackLayout& layout, Float z) {
  return floor_positive(slice_coordinate<Reader>(layout, z, Reader::reads_any_stack && layout.has_gaps) + 0.5F);
}

/// Whether `z` lies in a gap beside `slice`, which is the nearest, or beyond the ends of the stack.
template <class Reader>
LAMINA_LANES Bool is_beside_slice(const StackLayout& layout, Float z, Float slice) {
  if (!Reader::reads_any_stack || !layout.has_gaps) return !(z >= layout.low.z && z <= layout.high.z);
  constexpr float rounding_margin = 1e-3F;
  return z < of_slice(layout.slices->z_begin, slice) - rounding_margin ||
         z > of_slice(layout.slices->z_end, slice) + rounding_margin;
}

/// Whether a point within the stack's box is in no gap, and not to the side of a slice that is shifted.
template <class Reader>
LAMINA_LANES Bool contains(const StackLayout& layout, const Float3& p) {
  if (!Reader::reads_any_stack || (layout.is_aligned && !layout.has_gaps)) return splat(true);
  constexpr float reach = 0.501F;
  const Float3 q = in_slice<Reader>(layout, p, nearest_slice<Reader>(layout, p.z));
  return !is_beside_slice<Reader>(layout, p.z, q.z) && q.x >= -reach &&
         q.x <= static_cast<float>(layout.size.x - 1) + reach && q.y >= -reach &&
         q.y <= static_cast<float>(layout.size.y - 1) + reach;
}

LAMINA_LANES Bool is_index(Float whole, int size) { return whole >= 0.0F && whole < static_cast<float>(size); }

/// The rescaled value of the voxel with these whole coordinates; NaN outside its slice.
template <class Reader>
LAMINA_LANES Float voxel_value(const Field& field, const Float3& voxel, Bool active) {
  const Int3 size = field.layout.size;
  const Bool is_inside = active && is_index(voxel.x, size.x) && is_index(voxel.y, size.y);
  if (!any(is_inside)) return not_a_number;
  return select(is_inside, rescaled(field.layout, Reader::texel(field.voxels, voxel, is_inside), voxel.z),
                not_a_number);
}

template <class Reader>
LAMINA_LANES Float3 nearest_voxel(const StackLayout& layout, const Float3& p) {
  const Float3 q = in_slice<Reader>(layout, p, nearest_slice<Reader>(layout, p.z));
  return {round_down(q.x + 0.5F), round_down(q.y + 0.5F), q.z};
}

/// The rescaled value of the voxel that holds a point; NaN outside the stack and in its gaps.
template <class Reader>
LAMINA_LANES Float nearest_value(const Field& field, const Float3& p, Bool active) {
  const Float3 voxel = nearest_voxel<Reader>(field.layout, p);
  return voxel_value<Reader>(field, voxel, active && !is_beside_slice<Reader>(field.layout, p.z, voxel.z));
}

/// The label at a point, or 0.
template <class Reader>
LAMINA_LANES Float label_at(const Field& field, const Float3& p, Bool active) {
  const Float value = nearest_value<Reader>(field, p, active);
  const Float whole = floor_positive(clamp(value, 0.0F, static_cast<float>(max_label)));
  return select(whole == value, whole, 0.0F);
}

/// `mix`, but at a voxel's centre a NaN or an infinity next to it does not count.
LAMINA_LANES Float interpolate(Float a, Float b, Float share) {
  // Rounding can put a point on a voxel's centre this share of the way to the next.
  constexpr float centre_reach = 1.0F / 512;
  const Float mixed = mix(a, b, share);
  return select(is_finite(mixed), mixed, select(share < centre_reach, a, select(share > 1 - centre_reach, b, mixed)));
}

/// The two voxels around a coordinate, and the share of the second.
struct Neighbours {
  Float first;
  Float second;
  Float share;
};

LAMINA_LANES Neighbours neighbours(Float coordinate, int size) {
  const auto last = static_cast<float>(size - 1);
  const Float inside = clamp(coordinate, 0.0F, last);
  const Float first = floor_positive(inside);
  return {first, lesser(first + 1.0F, last), inside - first};
}

template <class Reader>
LAMINA_LANES Float unpadded_texel(const Field& field, const Float3& voxel, Bool active) {
  const Float stored = Reader::texel(field.voxels, voxel, active);
  return select(stored == field.padding, not_a_number, stored);
}

/// The bilinear stored number at a point of one slice, from four single voxels.
template <class Reader>
LAMINA_LANES Float exact_bilinear(const Field& field, const Float3& p, Bool active) {
  const Neighbours x = neighbours(p.x, field.layout.size.x);
  const Neighbours y = neighbours(p.y, field.layout.size.y);
  const Float top_left = unpadded_texel<Reader>(field, {x.first, y.first, p.z}, active);
  const Float top_right = unpadded_texel<Reader>(field, {x.second, y.first, p.z}, active);
  const Float bottom_left = unpadded_texel<Reader>(field, {x.first, y.second, p.z}, active);
  const Float bottom_right = unpadded_texel<Reader>(field, {x.second, y.second, p.z}, active);
  return interpolate(interpolate(top_left, top_right, x.share), interpolate(bottom_left, bottom_right, x.share),
                     y.share);
}

/// For any stack: each of two neighbouring slices is sampled in its own plane and rescaled, and then they are blended.
template <class Reader>
LAMINA_LANES_ONCE Float sample_by_slices(const Field& field, Float3 p, Bool active, bool is_exact) {
  const StackLayout& layout = field.layout;
  const Neighbours z = neighbours(slice_coordinate<Reader>(layout, p.z, is_exact), layout.size.z);
  Float value = 0.0F;
  LAMINA_KEEP_ROLLED
  for (int side = 0; side < 2 && any(active); ++side) {
    const Float3 points[] = {in_slice<Reader>(layout, p, side == 0 ? z.first : z.second)};
    Float stored[1];
    if (is_exact) {
      stored[0] = exact_bilinear<Reader>(field, points[0], active);
    } else {
      Reader::filter(field, points, stored, active);
      stored[0] = stored[0] * field.voxels.linear_scale;
    }
    const Float own = rescaled(layout, stored[0], points[0].z);
    value = side == 0 ? own : select(active, interpolate(value, own, z.share), value);
    active = active && z.share > 0.0F;
  }
  return value;
}

template <class Reader, int Count>
LAMINA_LANES void sample_each_by_slices(const Field& field, const Float3 (&points)[Count], Float (&values)[Count],
                                        Bool active, bool is_exact) {
  Float3 rest[Count];
  for (int i = 0; i < Count; ++i) {
    rest[i] = points[i];
    values[i] = 0.0F;
  }
  LAMINA_KEEP_ROLLED
  for (int i = 0; i < Count; ++i) {
    drop_first(values);
    values[Count - 1] = sample_by_slices<Reader>(field, rest[0], active, is_exact);
    drop_first(rest);
  }
}

/// For `Sampling::remapped`: where one fetch gives the value at a z of the grid, and that fetch's rescale.
struct Remapping {
  Float z;
  Float slope;
  Float intercept;

  [[nodiscard]] LAMINA_LANES Float value(const Field& field, Float fetched) const {
    return fetched * (slope * field.voxels.linear_scale) + intercept;
  }
};

/// Takes remappings whose z is still that of the grid. Blending two slices with the slopes a and b by the share f gives
/// what one fetch gives at the share f b / s, times the slope s = (1 - f) a + f b.
template <class Reader, int Count>
LAMINA_LANES void remap(const StackLayout& layout, Remapping (&remappings)[Count]) {
  // The loops are inside the conditions, so that a GPU's loads overlap.
  if (layout.is_regular) {
    for (Remapping& each : remappings) each.z = clamp(each.z, 0.0F, last_slice(layout));
  } else {
    for (Remapping& each : remappings) each.z = slice_coordinate<Reader>(layout, each.z, false);
  }
  if (layout.has_one_rescale) return;
  if (!layout.has_one_intercept) {
    for (Remapping& each : remappings) {
      const Neighbours z = neighbours(each.z, layout.size.z);
      each.intercept =
          mix(of_slice(layout.slices->intercept, z.first), of_slice(layout.slices->intercept, z.second), z.share);
    }
  }
  for (Remapping& each : remappings) {
    const Neighbours z = neighbours(each.z, layout.size.z);
    const Float second_slope = of_slice(layout.slices->slope, z.second);
    each.slope = mix(of_slice(layout.slices->slope, z.first), second_slope, z.share);
    each.z = z.first + quotient(z.share * second_slope, each.slope);
  }
}

/// Each run of `Run` points has one z.
template <class Reader, int Run = 1, int Count>
LAMINA_LANES void sample_remapped(const Field& field, const Float3 (&points)[Count], Float (&values)[Count],
                                  Bool active) {
  Remapping remappings[Count / Run];
  for (int i = 0; i < Count; i += Run) remappings[i / Run] = {points[i].z, field.layout.slope, field.layout.intercept};
  remap<Reader>(field.layout, remappings);
  Float3 moved[Count];
  for (int i = 0; i < Count; ++i) moved[i] = {points[i].x, points[i].y, remappings[i / Run].z};
  Reader::filter(field, moved, values, active);
  for (int i = 0; i < Count; ++i) values[i] = remappings[i / Run].value(field, values[i]);
}

/// The interpolated, rescaled values at some points, which are clamped to the stack. `is_exact` overrules the field's
/// own way of sampling.
template <class Reader, int Count>
LAMINA_LANES void sample(const Field& field, const Float3 (&points)[Count], Float (&values)[Count], Bool active,
                         bool is_exact = false) {
  const Sampling sampling = Reader::samples_exactly && is_exact ? Sampling::exact : field.sampling;
  if (Reader::is_plain || sampling == Sampling::uniform) {
    Reader::filter(field, points, values, active);
    for (Float& value : values)
      value = value * (field.layout.slope * field.voxels.linear_scale) + field.layout.intercept;
  } else if (!Reader::samples_exactly || sampling == Sampling::remapped) {
    sample_remapped<Reader>(field, points, values, active);
  } else {
    sample_each_by_slices<Reader>(field, points, values, active, sampling == Sampling::exact);
  }
}

template <class Reader>
LAMINA_LANES Float value_at(const Field& field, const Float3& p, Bool active, bool is_exact = false) {
  const Float3 points[] = {p};
  Float values[1];
  sample<Reader>(field, points, values, active, is_exact);
  return values[0];
}

/// The interpolated colour of a stack of colour voxels, from 0 to 255.
template <class Reader>
LAMINA_LANES_ONCE Float3 color_at(const Field& field, Float3 p, Bool active) {
  const StackLayout& layout = field.layout;
  const Neighbours z = neighbours(slice_coordinate<Reader>(layout, p.z, true), layout.size.z);
  Float3 sum{};
  LAMINA_KEEP_ROLLED
  for (int side = 0; side < 2; ++side) {
    const Float3 q = in_slice<Reader>(layout, p, side == 0 ? z.first : z.second);
    const Neighbours x = neighbours(q.x, layout.size.x);
    const Neighbours y = neighbours(q.y, layout.size.y);
    const Float3 top = mix(Reader::color(field.voxels, {x.first, y.first, q.z}, active),
                           Reader::color(field.voxels, {x.second, y.first, q.z}, active), x.share);
    const Float3 bottom = mix(Reader::color(field.voxels, {x.first, y.second, q.z}, active),
                              Reader::color(field.voxels, {x.second, y.second, q.z}, active), x.share);
    sum = side == 0 ? mix(top, bottom, y.share) : mix(sum, mix(top, bottom, y.share), z.share);
  }
  return sum;
}

/// Four corners of the unit cube about a point.
LAMINA_LANES void tetrahedron(const Float3& p, Float3 (&corners)[4]) {
  const Float3 low{p.x - 0.5F, p.y - 0.5F, p.z - 0.5F};
  const Float3 high{p.x + 0.5F, p.y + 0.5F, p.z + 0.5F};
  corners[0] = {high.x, low.y, low.z};
  corners[1] = {low.x, high.y, low.z};
  corners[2] = {low.x, low.y, high.z};
  corners[3] = high;
}

/// Twice the gradient along the grid's axes, times `scale`. The corners of a tetrahedron take four samples where
/// central differences take six, and are as exact for a linear field.
template <class Reader>
LAMINA_LANES Float3 gradient_at(const Field& field, const Float3& p, float scale, Bool active) {
  const bool is_exact = Reader::samples_exactly && field.fetch_error > 0;
  Float values[4];
  if (Reader::is_plain || (field.sampling == Sampling::uniform && !is_exact)) {
    Reader::filter_tetrahedron(field, p, values, active);
    scale *= field.layout.slope * field.voxels.linear_scale;
  } else {
    Float3 corners[4];
    tetrahedron(p, corners);
    if (!Reader::samples_exactly || (field.sampling == Sampling::remapped && !is_exact)) {
      sample_remapped<Reader, 2>(field, corners, values, active);
    } else {
      sample_each_by_slices<Reader>(field, corners, values, active, is_exact || field.sampling == Sampling::exact);
    }
  }
  const Float a = values[0];
  const Float b = values[1];
  const Float c = values[2];
  const Float d = values[3];
  return Float3{(a - b) + (d - c), (b - a) + (d - c), (c - a) + (d - b)} * scale;
}

/// Whether a volume's mask hides a point of the main grid.
template <class Reader>
LAMINA_LANES Bool is_masked(const Volume& volume, const Float3& p, Bool active) {
  if (!volume.mask.has_voxels()) return splat(false);
  return active && !(magnitude(nearest_value<Reader>(volume.mask, on_grid_of(volume.mask, p), active)) > 0.0F);
}

/// Whether a point of the main grid within a volume's box is masked, or in one of its gaps.
template <class Reader>
LAMINA_LANES_ONCE Bool is_hidden(const Volume& volume, Float3 p, Bool active) {
  return is_masked<Reader>(volume, p, active) ||
         (active && !contains<Reader>(volume.field.layout, on_grid_of(volume.field, p)));
}

template <class Reader>
LAMINA_LANES bool can_be_hidden(const Volume& volume, Bool at_edge) {
  const StackLayout& layout = volume.field.layout;
  const bool has_holes = Reader::reads_any_stack && (layout.has_gaps || !layout.is_aligned);
  return (volume.mask.has_voxels() || has_holes) && any(at_edge);
}

/// A group of steps as one volume sees it.
struct Group {
  /// On the volume's own grid.
  const Ray& ray;
  Float k;
  /// Bit i is set if the middle of step i is hidden.
  Int hidden;

  [[nodiscard]] LAMINA_LANES Float middle_of(int i) const { return ray.middle_of(k + static_cast<float>(i)); }
  /// 0 for a step that is hidden or outside the ray.
  [[nodiscard]] LAMINA_LANES Float length_of(int i) const {
    return select(has_any_bit(hidden, 1U << i), 0.0F, ray.length_of(k + static_cast<float>(i)));
  }
};

/// The group may refer to `own`, which takes the ray on the volume's grid.
template <class Reader>
LAMINA_LANES Group group_in_volume(const Volume& volume, const Ray& ray, Float k, Bool at_edge, Ray& own) {
  const bool differs = !Reader::is_plain && Reader::has_other_volumes &&
                       (!volume.field.is_on_main_grid || (volume.needs_clipping && any(at_edge)));
  // A GPU keeps a copy in registers, but would put a choice of two references in memory.
  if (differs || is_device_code) own = differs ? ray_in_volume(volume, ray, at_edge) : ray;
  Group group{differs || is_device_code ? own : ray, k, splat(0U)};
  if (!Reader::is_plain && can_be_hidden<Reader>(volume, at_edge)) {
    // A kernel for several volumes is held back by its instruction cache.
    LAMINA_UNROLL_UNLESS(Reader::reads_any_stack || Reader::has_other_volumes)
    for (int i = 0; i < group_steps; ++i) {
      const Bool hidden = is_hidden<Reader>(volume, ray.at(group.middle_of(i)), at_edge);
      group.hidden = group.hidden | select(hidden, splat(1U << i), splat(0U));
    }
  }
  return group;
}

/// The values in the middles of a group's steps.
template <class Reader>
LAMINA_LANES void sample_middles(const Field& field, const Group& group, Float (&values)[group_steps], Bool active,
                                 bool is_exact = false) {
  Float3 points[group_steps];
  for (int i = 0; i < group_steps; ++i) points[i] = group.ray.at(group.middle_of(i));
  sample<Reader>(field, points, values, active, is_exact);
}
