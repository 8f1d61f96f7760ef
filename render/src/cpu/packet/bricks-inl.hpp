// The counterpart of ray::BrickWalker. A part of kernels.cpp.

class BrickWalker {
 public:
  HWY_INLINE BrickWalker(const ray::BrickMap& bricks, const Rays& rays) : bricks_(bricks), end_(rays.end) {
    const Floats scale = all(1.0F / static_cast<float>(bricks.grid.side));
    origin_ = times(plus(rays.origin, all(bricks.grid.origin * -1)), scale);
    step_ = times(rays.step, scale);
    steps_per_brick_ = {steps_for(step_.x), steps_for(step_.y), steps_for(step_.z)};
  }

  HWY_INLINE void move_to(Floats time) {
    const ray::Int3 count = bricks_.grid.count;
    time_ = time;
    const Points point = times_plus(step_, time, origin_);
    const Points brick{clamp(Floor(point.x), Zero(floats), all(count.x - 1)),
                       clamp(Floor(point.y), Zero(floats), all(count.y - 1)),
                       clamp(Floor(point.z), Zero(floats), all(count.z - 1))};
    ahead_ = {share_ahead(point.x - brick.x, step_.x), share_ahead(point.y - brick.y, step_.y),
              share_ahead(point.z - brick.z, step_.z)};
    index_ = to_ints(brick.z) * Set(ints, count.x * count.y) + to_ints(brick.y) * Set(ints, count.x) + to_ints(brick.x);
  }

  [[nodiscard]] HWY_INLINE Floats distance() const {
    // The map has spare bytes after its last.
    const Ints words = GatherOffset(ints, reinterpret_cast<const std::int32_t*>(bricks_.distances), index_);
    return ConvertTo(floats, And(words, Set(ints, 0xFF)));
  }

  [[nodiscard]] HWY_INLINE Floats highest_value() const {
    return GatherIndex(floats, &bricks_.ranges->high, index_ + index_);
  }

  /// Just before the first time at which a ray may lie `distance` bricks from here.
  [[nodiscard]] HWY_INLINE Floats time_beyond(Floats distance) const {
    const Floats whole = distance - all(1);
    const Floats steps = Min(Min((whole + ahead_.x) * steps_per_brick_.x, (whole + ahead_.y) * steps_per_brick_.y),
                             Min((whole + ahead_.z) * steps_per_brick_.z, end_ + all(1) - time_));
    constexpr float rounding_margin = 0.02F;
    return (time_ - all(rounding_margin)) + Max(steps, Zero(floats));
  }

 private:
  // Finite, so that no product is NaN.
  static HWY_INLINE Floats steps_for(Floats step) { return all(1) / Max(Abs(step), all(1e-30F)); }

  static HWY_INLINE Floats share_ahead(Floats within, Floats step) {
    return IfThenElse(step >= Zero(floats), all(1) - within, within);
  }

  const ray::BrickMap& bricks_;
  Floats end_;
  Points origin_;
  Points step_;
  Points steps_per_brick_;
  Floats time_;
  Points ahead_;  // how much of the brick is left along each axis
  Ints index_;
};
