// Stage 3, classify: from values to colour and opacity.

/// The share of the light that `length` opacity distances of a material stop.
LAMINA_LANES Float alpha_of(Float opacity, Float length) { return 1.0F - power(saturated(1.0F - opacity), length); }

/// The material along some steps, before it is lit.
struct Material {
  /// Premultiplied. Alpha is the share of the light that it stops.
  Rgba color;
  /// Where it stops that light, times alpha.
  Float moment;
};

LAMINA_LANES Material over(const Material& front, const Material& back) {
  return {over(front.color, back.color), front.moment + (1.0F - front.color.a) * back.moment};
}

LAMINA_LANES Bool may_show(const Transfer& transfer, Float low, Float high) {
  return all_hold(high >= transfer.visible.low, low <= transfer.visible.high);
}

LAMINA_LANES Rgba color_in(const Segment& segment, Float from_anchor) {
  return splat(segment.first) + splat(segment.slope) * from_anchor;
}

/// Takes the value to run linearly along a step, and cuts the step wherever that passes a point of the transfer
/// function. Like a pre-integrated table, this loses no thin layer and shows no rings; unlike one, it keeps the order
/// of the layers within a step, and needs no work after an edit. The moment is in shares of the step.
///
/// It visits the segments that any lane passes in ascending order, so that no lane needs a search of its own. A lane
/// whose value falls puts each new piece in front of the others.
LAMINA_LANES Material integrate_step(const Transfer& transfer, Float from, Float to, Float length, Bool active) {
  const Float low = clamp(lesser(from, to), -largest_value, largest_value);
  const Float high = clamp(greater(from, to), -largest_value, largest_value);
  const Bool is_level = high - low < 1e-37F;
  const Bool falls = to < from;
  const Float per_value = quotient(1.0F, select(is_level, 1.0F, high - low));
  const Float last_visible = lesser(high, transfer.visible.high);
  Material sum{};
  for (const Segment* segment = transfer.find(least(low, active));; ++segment) {
    if (segment->is_visible != 0) {
      const Float begin = greater(low, segment->low);
      const Float end = lesser(high, segment->high);
      const Float share = select(is_level, 1.0F, (end - begin) * per_value);
      const Bool passes = active && low < segment->high && high >= segment->low && share > 0.0F;
      const Rgba color = color_in(*segment, select(passes, 0.5F * (begin + end) - segment->anchor, 0.0F));
      const Float alpha = select(passes, alpha_of(color.a, share * length), 0.0F);
      const Float before = select(falls, high - end, begin - low) * per_value;
      const Float place = select(passes, before + 0.5F * (1.0F - alpha) * share, 0.0F);
      const Float weight = select(falls, alpha, alpha * (1.0F - sum.color.a));
      const Float kept = select(falls, 1.0F - alpha, 1.0F);
      sum = {sum.color * kept + premultiplied(rgb_of(color), weight), sum.moment * kept + place * weight};
    }
    if (!any(active && last_visible >= segment->high)) return sum;
  }
}

/// A step that may show: the values at its ends, and its place in steps from the group's start.
struct StepValues {
  Float from;
  Float to;
  Float start;
  Float length;
};

/// Adds the steps of one group to a `Material`, front to back. A GPU uses `SegmentWalk` instead.
class StepIntegrator {
 public:
  LAMINA_LANES StepIntegrator(const Transfer& transfer, Float step_length)
      : transfer_(transfer), step_length_(step_length) {}

  LAMINA_LANES void add(const StepValues& step, Bool active, Material& sum) const {
    Material own = integrate_step(transfer_, step.from, step.to, step.length * step_length_, active);
    own.moment = own.moment * step.length + own.color.a * step.start;
    sum = over(sum, own);
  }

 private:
  const Transfer& transfer_;
  Float step_length_;
};

/// The opacity of a transfer function at a value; 0 for NaN.
LAMINA_LANES Float opacity_at(const Transfer& transfer, Float value, Bool active) {
  active = active && may_show(transfer, value, value);
  Float opacity = 0.0F;
  if (!any(active)) return opacity;
  value = clamp(value, -largest_value, largest_value);
  for (const Segment* segment = transfer.find(least(value, active));; ++segment) {
    opacity = select(active && value >= segment->low, segment->first.a + segment->slope.a * (value - segment->anchor),
                     opacity);
    if (!any(active && value >= segment->high)) return opacity;
  }
}

LAMINA_LANES Rgba faint_at(const FaintTransfer& faint, Float value) {
  Rgba color = splat(faint.first);
  for (int i = 0; i < FaintTransfer::max_ramps; ++i)
    color = color + splat(faint.changes[i]) * saturated((value - faint.lows[i]) * faint.per_value[i]);
  return color;
}

/// The material of a whole group of faint steps, from the values at their ends. The order of such steps does not show.
/// The moment is in steps from the group's start.
LAMINA_LANES Material integrate_faint_group(const FaintTransfer& faint, const Group& group,
                                            const Float (&values)[group_steps + 1], Float step_length) {
  Float length = 0.0F;
  Float depth = 0.0F;
  Float value_moment = 0.0F;
  Float moment = 0.0F;
  for (int i = 0; i < group_steps; ++i) {
    const Float value = 0.5F * (values[i] + values[i + 1]);
    const Float own_depth = faint_at(faint, value).a * group.length_of(i);
    length = length + group.length_of(i);
    depth = depth + own_depth;
    value_moment = value_moment + own_depth * value;
    moment = moment + own_depth * (group.middle_of(i) - group.k);
  }
  const Bool shows = depth > 1e-30F;
  const Float per_depth = select(shows, quotient(1.0F, depth), 0.0F);
  const Float alpha = select(shows, alpha_of(quotient(depth, length), length * step_length), 0.0F);
  return {premultiplied(rgb_of(faint_at(faint, value_moment * per_depth)), alpha), moment * per_depth * alpha};
}

/// A value's place in the window, from 0 to 1; NaN is at its low end.
LAMINA_LANES Float share_of(const Palette& palette, Float value) {
  const Float share = saturated((value - palette.window.low) / (palette.window.high - palette.window.low));
  return palette.is_inverted ? 1.0F - share : share;
}

/// That place after a channel's gamma.
LAMINA_LANES Float light_of(const Volume& volume, Float value) {
  const Float share = share_of(volume.palette, value);
  return volume.gamma == 1 ? share : select(share > 0.0F, power(share, volume.gamma), 0.0F);
}

LAMINA_LANES Float3 color_at(const Palette& palette, Float share) {
  const Float place = share * static_cast<float>(palette.count - 1);
  Float3 color = splat(palette.stops[0]);
  LAMINA_KEEP_ROLLED
  for (int stop = 1; stop < palette.count && any(place > static_cast<float>(stop - 1)); ++stop)
    color = color + (splat(palette.stops[stop]) - splat(palette.stops[stop - 1])) *
                        saturated(place - static_cast<float>(stop - 1));
  return color;
}

/// The colour of a channel or a fusion in 3D, with its opacity as alpha.
LAMINA_LANES Rgba emission_at(const Volume& volume, Float value) {
  const Float share = light_of(volume, value);
  const bool is_channel = volume.appearance == Appearance::channel;
  const Float3 color = is_channel ? splat(volume.palette.stops[1]) : color_at(volume.palette, share);
  return {color.x, color.y, color.z, volume.opacity * share * (is_channel ? share : share * share)};
}

/// A label's colour, with its opacity as alpha.
LAMINA_LANES Rgba style_of(const LabelTable& table, Float label) {
  const auto count = static_cast<float>(table.count);
  constexpr float cycle = LabelTable::cycle;
  const Float in_cycle = label - 1.0F - cycle * round_down((label - 0.5F) * (1 / cycle));
  const Int index = to_int(select(label < count, label, count + in_cycle) * 4.0F);
  return {gather(&table.styles->r, index), gather(&table.styles->g, index), gather(&table.styles->b, index),
          gather(&table.styles->a, index)};
}
