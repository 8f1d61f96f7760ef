// The counterparts of ray::Integrator and ray::Shading. A part of kernels.cpp.

/// The material along one step. All is premultiplied by `alpha`, the share of the light that it stops.
struct Stretch {
  Points color;
  /// From 0 at the step's start to 1 at its end.
  Floats where;
  Floats alpha;
};

/// Visits the segments that any lane's step passes, in ascending order, so that no lane needs a look-up of its own. A
/// lane whose value falls puts each new piece in front of the others.
class Integrator {
 public:
  explicit Integrator(const ray::Transfer& transfer) : transfer_(transfer), first_(transfer.segments) {}

  [[nodiscard]] HWY_INLINE Mask may_show_between(Floats from, Floats to) const {
    return AndNot(Or(IsNaN(from), IsNaN(to)),
                  And(Max(from, to) >= all(transfer_.shown.low), Min(from, to) <= all(transfer_.shown.high)));
  }

  /// For the lanes in `wanted`, of which there is one at least. The others' alpha is 0.
  [[nodiscard]] HWY_INLINE Stretch between(Mask wanted, Floats from, Floats to, Floats steps) {
    const Floats largest = all(ray::largest_value);
    from = IfThenElseZero(wanted, clamp(from, Neg(largest), largest));
    to = IfThenElseZero(wanted, clamp(to, Neg(largest), largest));
    const Floats low = Min(from, to);
    const Floats high = Max(from, to);
    while (any(And(wanted, low < all(first_->low)))) --first_;
    while (!any(And(wanted, low < all(first_->high)))) ++first_;

    const Mask is_level = high - low < all(1e-37F);
    const Mask falls = to < from;
    const Floats per_value = all(1) / IfThenElse(is_level, all(1), high - low);
    const Floats zero = Zero(floats);
    Stretch sum{{zero, zero, zero}, zero, zero};
    for (const ray::Segment* segment = first_;; ++segment) {
      if (segment->first.a > 0 || segment->slope.a > 0) {
        const Floats begin = Max(low, all(segment->low));
        const Floats end = Min(high, all(segment->high));
        const Mask passes = And(wanted, And(low < all(segment->high), high >= all(segment->low)));
        const Floats share = IfThenElse(is_level, all(1), (end - begin) * per_value);
        const Floats along = clamp(MulSub(all(0.5F), begin + end, all(segment->anchor)), zero, all(1e38F));
        const Floats opacity = MulAdd(along, all(segment->slope.a), all(segment->first.a));
        const Mask shows = And(passes, And(opacity > zero, share > zero));
        const Floats clear = IfThenElse(shows, transmittance(opacity, Max(share * steps, zero)), all(1));
        const Floats passed = IfThenElse(falls, high - end, begin - low) * per_value;
        const Floats weight = IfThenElse(falls, all(1), all(1) - sum.alpha) * (all(1) - clear);
        const Floats kept = IfThenElse(falls, clear, all(1));
        const Points color = times_plus(rgb_of(segment->slope), IfThenElseZero(shows, along), rgb_of(segment->first));
        const Floats where = IfThenElseZero(shows, MulAdd(all(0.5F) * clear, share, passed));
        sum = {times_plus(color, weight, times(sum.color, kept)), MulAdd(where, weight, sum.where * kept),
               MulAdd(sum.alpha, kept, weight)};
      }
      if (!any(And(wanted, high >= all(segment->high)))) return sum;
    }
  }

 private:
  static HWY_INLINE Points rgb_of(const ray::Rgba& color) { return {all(color.r), all(color.g), all(color.b)}; }

  [[nodiscard]] HWY_INLINE Floats transmittance(Floats opacity, Floats steps) const {
    const Floats clear = all(1) - opacity;
    return IfThenElseZero(clear > Zero(floats), power(clear, steps * all(transfer_.step_length)));
  }

  const ray::Transfer& transfer_;
  const ray::Segment* first_;  // of the step before, which is seldom far from the next one's
};

/// As `ray::Shading::lit`, for a colour that is premultiplied by `weight`.
HWY_INLINE Points lit(const ray::Shading& shading, const Points& color, Floats weight, const Points& differences,
                      const Points& step) {
  const auto& [x, y, z] = shading.to_patient;
  const Points g = times_plus(all(x), differences.x, times_plus(all(y), differences.y, times(all(z), differences.z)));
  const Floats squared = dot(g, g);
  const Mask has_gradient = And(squared > all(1e-12F), squared < all(1e36F));
  const Floats cosine = Abs(dot(differences, step) * all(shading.along_scale)) / Sqrt(squared);
  const Floats facing = IfThenElse(has_gradient, Min(cosine, all(1)), all(1));
  const Floats surface = IfThenElseZero(has_gradient, squared / (squared + all(1)));
  const Floats light = MulAdd(all(shading.diffuse), mix(all(1), facing, surface), all(shading.ambient));
  const Floats shine = all(shading.specular) * surface * weight * power(facing, all(shading.specular_power));
  const Points sum = times_plus(color, light, {shine, shine, shine});
  return {Min(sum.x, weight), Min(sum.y, weight), Min(sum.z, weight)};
}
