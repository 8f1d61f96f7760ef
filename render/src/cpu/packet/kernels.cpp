// Highway compiles this file once for each instruction set. Each lane follows a ray by the rules of ray/march.hpp and
// ray/project.hpp.
#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/packet_caster.hpp"
#include "ray/project.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packet/kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as Highway requires.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::detail::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

PacketKernel packet_kernel() { return nullptr; }

#else

namespace {

// Each part builds on those before it.
#include "cpu/packet/lanes-inl.hpp"
//
#include "cpu/packet/bricks-inl.hpp"
#include "cpu/packet/field-inl.hpp"
#include "cpu/packet/material-inl.hpp"
#include "cpu/packet/wave-inl.hpp"

/// The steps between two looks at the map of empty space.
constexpr int batch = most_samples - 1;

/// Asks for the voxels at both ends of the next batch of a later vector of rays.
HWY_INLINE void prefetch_beyond(const Field& field, const Wave& wave, int first) {
  const int later = first + 3 * lanes;
  if (later >= wave.count()) return;
  const Rays rays = wave.rays(later);
  for (const int ahead : {0, batch}) field.prefetch(rays.at(rays.node(wave.load(Wave::next, later) + all(ahead))));
}

/// Steps that may show, from any rays, so that integrating and shading them fills every lane.
class StepQueue {
 public:
  StepQueue(const ray::Cast& cast, const Field& field, Wave& wave)
      : cast_(cast), field_(field), wave_(wave), integrator_(cast.transfer) {}

  /// Samples the next steps of the vector of rays at `first`, and moves them on.
  HWY_INLINE void add_batch(int first) {
    const Rays rays = wave_.rays(first);
    const Floats k = wave_.load(Wave::next, first);
    prefetch_beyond(field_, wave_, first);
    Floats nodes[batch + 1];
    Points points[batch + 1];
    Floats values[batch + 1];
    for (int i = 0; i <= batch; ++i) {
      nodes[i] = rays.node(k + all(i));
      points[i] = rays.at(nodes[i]);
    }
    field_.sample(points, batch + 1, values);
    wave_.store(Wave::next, first, k + all(batch));
    for (int i = 0; i < batch; ++i) {
      const Mask wanted = And(nodes[i + 1] > nodes[i], integrator_.may_show_between(values[i], values[i + 1]));
      if (!any(wanted)) continue;
      const Choice chosen(wanted);
      steps_.pack(point, count_, points[i], chosen);
      steps_.pack(step, count_, rays.step, chosen);
      steps_.pack(from, count_, values[i], chosen);
      steps_.pack(to, count_, values[i + 1], chosen);
      steps_.pack(time, count_, nodes[i], chosen);
      steps_.pack(length, count_, nodes[i + 1] - nodes[i], chosen);
      steps_.pack(column, count_, Iota(floats, static_cast<float>(first)), chosen);
      count_ += count_of(wanted);
    }
    if (count_ >= enough) flush();
  }

  /// Adds the steps to their rays.
  HWY_NOINLINE void flush() {
    // Short loops, of which the processor can overlap several turns.
    for (int first = 0; first < count_; first += lanes) integrate(first);
    if (cast_.shading.enabled) {
      for (int first = 0; first < count_; first += lanes)
        steps_.store(gradient, first, field_.gradient(steps_.load_points(point, first)));
      for (int first = 0; first < count_; first += lanes) shade(first);
    }
    for (int i = 0; i < count_; ++i) blend(i);
    count_ = 0;
  }

 private:
  enum Row : std::uint8_t {
    point,
    step = point + 3,
    from = step + 3,
    to,
    time,
    length,
    column,
    gradient,
    color = gradient + 3,
    alpha = color + 3
  };
  static constexpr int enough = 8 * lanes;

  HWY_INLINE void integrate(int first) {
    const Floats steps = steps_.load(length, first);
    const Stretch stretch = integrator_.between(FirstN(floats, std::min(lanes, count_ - first)),
                                                steps_.load(from, first), steps_.load(to, first), steps);
    const Floats within = stretch.where / Max(stretch.alpha, all(1e-30F)) * steps;
    steps_.store(color, first, stretch.color);
    steps_.store(alpha, first, stretch.alpha);
    steps_.store(time, first, steps_.load(time, first) + within);
    steps_.store(point, first, times_plus(steps_.load_points(step, first), within, steps_.load_points(point, first)));
  }

  HWY_INLINE void shade(int first) {
    steps_.store(color, first,
                 lit(cast_.shading, steps_.load_points(color, first), steps_.load(alpha, first),
                     steps_.load_points(gradient, first), steps_.load_points(step, first)));
  }

  HWY_INLINE void blend(int i) {
    const int ray = static_cast<int>(steps_.at(column, i));
    float& clear = wave_.at(Wave::clear, ray);
    if (clear <= cast_.least_transmittance) return;
    for (int c = 0; c < 3; ++c) wave_.at(Wave::color + c, ray) += clear * steps_.at(color + c, i);
    const float weight = clear * steps_.at(alpha, i);
    clear -= weight;
    float& heaviest = wave_.at(Wave::best, ray);
    // A choice of address, as a branch would be hard to predict.
    wave_.at(Wave::best_time, ray) = *(weight > heaviest ? &steps_.at(time, i) : &wave_.at(Wave::best_time, ray));
    heaviest = std::max(heaviest, weight);
    if (clear <= cast_.least_transmittance) wave_.at(Wave::next, ray) = Wave::ended;
  }

  const ray::Cast& cast_;
  const Field& field_;
  Wave& wave_;
  Integrator integrator_;
  Table<alpha + 1, enough + batch * lanes> steps_;
  int count_ = 0;
};

/// Moves each ray to the next step that may show.
HWY_INLINE void skip_empty_space(const ray::BrickMap& bricks, Wave& wave) {
  Table<1, most_packet_rays> nodes;
  for (int first = 0; first < wave.count(); first += lanes) nodes.store(0, first, wave.load(Wave::next, first));
  wave.repeat([&](int first) HWY_ATTR {
    const Rays rays = wave.rays(first);
    BrickWalker walker(bricks, rays);
    Floats node = nodes.load(0, first);
    walker.move_to(rays.node(node));
    const Floats distance = walker.distance();
    const Mask moves = And(distance > Zero(floats), node - all(1) < rays.end);
    node = IfThenElse(moves, Max(node + all(1), Ceil(walker.time_beyond(distance))), node);
    nodes.store(0, first, node);
    wave.store(Wave::next, first, Max(wave.load(Wave::next, first), node - all(1)));
    return any(moves);
  });
}

void composite(const ray::Cast& cast, const Field& field, std::span<const ray::Ray> rays, ray::Shot* shots) {
  const ray::BrickMap& bricks = cast.volumes[ray::main_role].bricks;
  Wave wave(rays, 0);
  StepQueue queue(cast, field, wave);
  const auto finish = [&](int i) {
    shots[static_cast<int>(wave.at(Wave::owner, i))] = {{wave.at(Wave::color, i), wave.at(Wave::color + 1, i),
                                                         wave.at(Wave::color + 2, i), 1 - wave.at(Wave::clear, i)},
                                                        wave.at(Wave::best_time, i)};
  };
  for (;;) {
    if (bricks.distances != nullptr) skip_empty_space(bricks, wave);
    if (!wave.drop_ended(finish)) return;
    for (int first = 0; first < wave.count(); first += lanes) queue.add_batch(first);
    queue.flush();
  }
}

/// Moves each ray to the next step that may exceed its best.
HWY_INLINE void skip_darker_space(const ray::BrickMap& bricks, Wave& wave) {
  wave.repeat([&](int first) HWY_ATTR {
    const Rays rays = wave.rays(first);
    BrickWalker walker(bricks, rays);
    const Floats k = wave.load(Wave::next, first);
    const Floats best = wave.load(Wave::best, first);
    walker.move_to(rays.middle_of(k));
    const Floats distance = walker.distance();
    // Until it has one sample, a ray cannot tell black from the background.
    const Mask moves =
        And(And(k<rays.end, best> all(-ray::infinity)), Or(distance > Zero(floats), walker.highest_value() <= best));
    const Floats beyond = Ceil(walker.time_beyond(Max(distance, all(1))) - all(0.5F));
    wave.store(Wave::next, first, IfThenElse(moves, Max(k + all(1), beyond), k));
    return any(moves);
  });
}

HWY_INLINE void take_largest(const ray::Range& window, const Field& field, Wave& wave, int first) {
  const Rays rays = wave.rays(first);
  const Floats k = wave.load(Wave::next, first);
  prefetch_beyond(field, wave, first);
  Floats middles[batch];
  Points points[batch];
  Floats samples[batch];
  for (int i = 0; i < batch; ++i) {
    middles[i] = rays.middle_of(Min(k + all(i), Ceil(rays.end) - all(1)));
    points[i] = rays.at(middles[i]);
  }
  field.sample(points, batch, samples);
  Floats best = wave.load(Wave::best, first);
  Floats time = wave.load(Wave::best_time, first);
  for (int i = 0; i < batch; ++i) {
    const Floats value = clamp(samples[i], all(window.low), all(window.high));
    const Mask wins = AndNot(IsNaN(samples[i]), And(k<rays.end, value> best));
    best = IfThenElse(wins, value, best);
    time = IfThenElse(wins, middles[i], time);
  }
  wave.store(Wave::best, first, best);
  wave.store(Wave::best_time, first, time);
  wave.store(Wave::next, first, IfThenElse(best < all(window.high), k + all(batch), all(Wave::ended)));
}

void maximum(const ray::Cast& cast, const Field& field, std::span<const ray::Ray> rays, ray::Shot* shots) {
  const ray::BrickMap& bricks = cast.volumes[ray::main_role].bricks;
  Wave wave(rays, -ray::infinity);
  const auto finish = [&](int i) {
    const float value = wave.at(Wave::best, i);
    shots[static_cast<int>(wave.at(Wave::owner, i))] =
        value > -ray::infinity ? ray::windowed(cast.palette, {value, wave.at(Wave::best_time, i)}) : ray::Shot{};
  };
  for (;;) {
    if (bricks.distances != nullptr) skip_darker_space(bricks, wave);
    if (!wave.drop_ended(finish)) return;
    for (int first = 0; first < wave.count(); first += lanes) take_largest(cast.palette.window, field, wave, first);
  }
}

void shoot(const ray::Cast& cast, const PacketVoxels& voxels, std::span<const ray::Ray> rays, ray::Shot* shots) {
  const Field field(voxels, cast.volumes[ray::main_role].layout);
  (cast.method == ray::Method::composite ? composite : maximum)(cast, field, rays, shots);
}

}  // namespace

PacketKernel packet_kernel() { return shoot; }

#endif

}  // namespace lamina::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::detail {

HWY_EXPORT(packet_kernel);

PacketKernel best_packet_kernel() { return HWY_DYNAMIC_DISPATCH(packet_kernel)(); }

}  // namespace lamina::detail
#endif
