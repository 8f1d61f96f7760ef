// The counterpart of ray::composite. A part of kernels.cpp.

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
