// The normals of masks and label maps. Their voxels cannot be interpolated, so a normal is the direction in which a
// region's voxels lie about a point. Both functions give it along the main grid's axes.

/// Whether the bricks show that the 27 voxels about a point all have one value.
LAMINA_LANES Bool is_deep_inside(const Field& field, const Float3& p) {
  const StackLayout& layout = field.layout;
  if (field.bricks.ranges == nullptr || field.bricks.halo == 0 || !layout.is_aligned || layout.has_gaps ||
      field.voxels.type == VoxelType::float32)
    return splat(false);
  const Int index = brick_at(field.bricks.grid, p) * 2U;
  const Float3 margin{2.0F, 2.0F, 2.0F};
  return gather(&field.bricks.ranges->low, index) == gather(&field.bricks.ranges->high, index) &&
         is_within(p, splat(layout.low) + margin, splat(layout.high) - margin);
}

/// A tent three voxels wide. Centred on a point and not on its voxel, it lets a gradient turn smoothly.
LAMINA_LANES Float tent(Float distance) { return 1.5F - magnitude(distance); }

/// The gradient of being kept by a mask, over the 27 voxels about a point. Only its direction counts.
template <class Reader>
LAMINA_LANES_ONCE Float3 mask_gradient(const Field& field, Float3 p, Bool active) {
  active = active && !is_deep_inside(field, p);
  if (!any(active)) return {};
  const StackLayout& layout = field.layout;
  const Float3 to_centre = Float3{round_down(p.x + 0.5F), round_down(p.y + 0.5F), round_down(p.z + 0.5F)} - p;
  Float3 sum{};
  LAMINA_KEEP_ROLLED
  for (int plane = -1; plane <= 1; ++plane) {
    const auto k = static_cast<float>(plane);
    const Float3 middle = nearest_voxel<Reader>(layout, {p.x, p.y, p.z + k});
    const Bool has_slice = active && !is_beside_slice<Reader>(layout, p.z + k, middle.z);
    const Float intercept = rescaled(layout, 0.0F, middle.z);
    const Float slope = layout.has_one_rescale ? Float(layout.slope) : of_slice(layout.slices->slope, middle.z);
    LAMINA_KEEP_ROLLED
    for (int row = -1; row <= 1; ++row) {
      const auto j = static_cast<float>(row);
      const Bool has_row = has_slice && is_index(middle.y + j, layout.size.y);
      Float weight = 0.0F;
      Float moment = 0.0F;
      for (int i = -1; i <= 1; ++i) {
        const Float3 voxel{middle.x + static_cast<float>(i), middle.y + j, middle.z};
        const Bool exists = has_row && is_index(voxel.x, layout.size.x);
        const Bool is_kept = exists && magnitude(Reader::texel(field.voxels, voxel, exists) * slope + intercept) > 0.0F;
        const Float dx = static_cast<float>(i) + to_centre.x;
        const Float own = select(is_kept || !active, 0.0F, tent(dx));
        weight = weight + own;
        moment = moment + own * dx;
      }
      const Float dy = j + to_centre.y;
      const Float dz = k + to_centre.z;
      sum = sum - Float3{moment, weight * dy, weight * dz} * (tent(dy) * tent(dz));
    }
  }
  return gradient_on_main_grid(field, sum);
}

/// A weight that is 1 near a point, and falls smoothly to 0 at `reach` from it.
LAMINA_LANES Float plateau(Float distance, float reach) {
  constexpr float steepness = 1 / LabelFilter::falling_share;
  const Float x = saturated(steepness - magnitude(distance) * (steepness / reach));
  return x * x * (3.0F - 2.0F * x);
}

/// Whether eight points near the corners of the filter all have the label. The filter would then find next to nothing.
template <class Reader>
LAMINA_LANES Bool is_deep_in_label(const Volume& volume, const Float3& p, Float label, Bool active) {
  const ray::Float3 reach = volume.labels.filter.reach * 0.85F;
  LAMINA_KEEP_ROLLED
  for (int corner = 0; corner < 8 && any(active); ++corner) {
    const Float3 point{p.x + ((corner & 1) != 0 ? reach.x : -reach.x), p.y + ((corner & 2) != 0 ? reach.y : -reach.y),
                       p.z + ((corner & 4) != 0 ? reach.z : -reach.z)};
    active = active && nearest_value<Reader>(volume.field, point, active) == label;
  }
  return active;
}

/// `label_gradient` from only eight voxels, for light that has bounced before.
template <class Reader>
LAMINA_LANES_ONCE Float3 rough_label_gradient(const Volume& volume, Float3 p, Float label, Bool active) {
  // One voxel of another label is then enough for a surface.
  constexpr float contrast = 8;
  const ray::Float3 reach = volume.labels.filter.reach * 0.5F;
  Float3 sum{};
  LAMINA_KEEP_ROLLED
  for (int corner = 0; corner < 8; ++corner) {
    const Float3 side{(corner & 1) != 0 ? 1.0F : -1.0F, (corner & 2) != 0 ? 1.0F : -1.0F,
                      (corner & 4) != 0 ? 1.0F : -1.0F};
    sum = sum + select(nearest_value<Reader>(volume.field, p + side * splat(reach), active) == label, side, Float3{});
  }
  return gradient_on_main_grid(volume.field, sum * Float3{contrast / reach.x, contrast / reach.y, contrast / reach.z});
}

/// The first of a row of taps, which lie at multiples of `stride` past `offset`, and within two strides of `place`.
LAMINA_LANES Float first_tap(Float place, Float offset, float stride) {
  return round_up((place - offset) * (1 / stride) - 2.0F) * stride + offset;
}

/// The gradient of having a label, through its map's `LabelFilter`. Deep inside the label it fades to nothing.
template <class Reader>
LAMINA_LANES_ONCE Float3 label_gradient(const Volume& volume, Float3 p, Float label, Bool active) {
  active = active && !is_deep_in_label<Reader>(volume, p, label, active);
  if (!any(active)) return {};
  const StackLayout& layout = volume.field.layout;
  const LabelFilter& filter = volume.labels.filter;
  const float stride_x = 0.5F * filter.reach.x;
  const float stride_y = 0.5F * filter.reach.y;
  const Float own_z = slice_coordinate<Reader>(layout, p.z, false);
  const Float own_slice = floor_positive(own_z + 0.5F);
  const int planes = static_cast<int>(filter.reach.z);
  Float3 sum{};
  LAMINA_KEEP_ROLLED
  for (int plane = -planes; plane <= planes; ++plane) {
    const Float z = own_slice + static_cast<float>(plane);
    const Float slice = clamp(z, 0.0F, last_slice(layout));
    const Float3 q = in_slice<Reader>(layout, p, slice);
    const Float intercept = rescaled(layout, 0.0F, slice);
    const Float slope = layout.has_one_rescale ? Float(layout.slope) : of_slice(layout.slices->slope, slice);
    const Float is_odd = z - 2.0F * round_down(0.5F * z);
    const Float first_x = first_tap(q.x, is_odd * (0.5F * stride_x), stride_x);
    const Float first_y = first_tap(q.y, is_odd * (0.5F * stride_y), stride_y);
    Float weights[4];
    for (int i = 0; i < 4; ++i) weights[i] = plateau(first_x + static_cast<float>(i) * stride_x - q.x, filter.reach.x);
    Float3 of_plane{};
    LAMINA_KEEP_ROLLED
    for (int row = 0; row < 4; ++row) {
      const Float y = first_y + static_cast<float>(row) * stride_y;
      const Bool has_row = active && z == slice && is_index(y, layout.size.y);
      Float weight = 0.0F;
      Float moment = 0.0F;
      for (int i = 0; i < 4; ++i) {
        const Float x = first_x + static_cast<float>(i) * stride_x;
        const Bool exists = has_row && is_index(x, layout.size.x);
        const Float value = Reader::texel(volume.field.voxels, {x, y, slice}, exists) * slope + intercept;
        const Float own = select(exists && value == label, 0.0F, weights[i]);
        weight = weight + own;
        moment = moment + own * (x - q.x);
      }
      of_plane = of_plane + Float3{moment, weight * (y - q.y), weight * (z - own_z)} * plateau(y - q.y, filter.reach.y);
    }
    sum = sum - of_plane * plateau(z - own_z, filter.reach.z);
  }
  if (!layout.is_regular)
    sum.z = quotient(sum.z, of_slice(layout.slices->z_end, own_slice) - of_slice(layout.slices->z_begin, own_slice));
  const Float3 scaled{sum.x * filter.scale.x, sum.y * filter.scale.y, sum.z * filter.scale.z};
  return gradient_on_main_grid(volume.field, select(active, scaled, Float3{}));
}
