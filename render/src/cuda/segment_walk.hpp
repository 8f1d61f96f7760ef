#pragma once

#include "ray/march.hpp"

namespace lamina::ray {

/// Gives what `StepIntegrator` gives, in fewer instructions on a GPU. One ray can follow its value from segment to
/// segment of the transfer function, and begin each step in the segment where the last ended. A vector of rays would
/// have to gather each segment.
class SegmentWalk {
 public:
  LAMINA_HD SegmentWalk(const Transfer& transfer, float step_length)
      : transfer_(transfer), step_length_(step_length), segment_(transfer.segments + transfer.first_visible) {}

  LAMINA_HD void add(const StepValues& step, bool /*active*/, Material& sum) {
    const float from = clamp(step.from, -largest_value, largest_value);
    const float to = clamp(step.to, -largest_value, largest_value);
    const bool is_level = magnitude(to - from) < 1e-37F;
    const float steps_per_value = is_level ? 0 : quotient(step.length, to - from);
    float value = greater(from, transfer_.visible.low);
    const float last = is_level ? value : greater(to, transfer_.visible.low);
    float t = step.start + (value - from) * steps_per_value;
    Segment segment = *segment_;
    if (value < segment.low || value >= segment.high) segment = *(segment_ = transfer_.find(value));
    for (;;) {
      const float end = clamp(last, segment.low, segment.high);
      const float length = is_level ? step.length : (end - value) * steps_per_value;
      const Rgba color = color_in(segment, 0.5F * (value + end) - segment.anchor);
      const float alpha = alpha_of(color.a, length * step_length_);
      const float weight = alpha * (1 - sum.color.a);
      sum = {sum.color + premultiplied(rgb_of(color), weight), sum.moment + weight * (t + 0.5F * (1 - alpha) * length)};
      if (end == last) return;
      segment_ += last > end ? 1 : -1;
      segment = *segment_;
      value = end;
      t += length;
    }
  }

 private:
  const Transfer& transfer_;
  float step_length_;
  const Segment* segment_;
};

}  // namespace lamina::ray
