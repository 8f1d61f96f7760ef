// The counterpart of ray::extreme, for MIP. A part of kernels.cpp.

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

/// Keeps the largest of the rays' samples at these times.
template <int Count>
HWY_INLINE void consider(const ray::Range& window, const Field& field, const Floats (&times)[Count], Mask wanted,
                         Wave& wave, int first) {
  const Rays rays = wave.rays(first);
  Points points[Count];
  Floats samples[Count];
  for (int i = 0; i < Count; ++i) points[i] = rays.at(times[i]);
  field.sample(points, Count, samples);
  Floats best = wave.load(Wave::best, first);
  Floats time = wave.load(Wave::best_time, first);
  for (int i = 0; i < Count; ++i) {
    const Floats value = clamp(samples[i], all(window.low), all(window.high));
    const Mask wins = AndNot(IsNaN(samples[i]), And(wanted, value > best));
    best = IfThenElse(wins, value, best);
    time = IfThenElse(wins, times[i], time);
  }
  wave.store(Wave::best, first, best);
  wave.store(Wave::best_time, first, time);
}

HWY_INLINE void take_largest(const ray::Range& window, const Field& field, Wave& wave, int first) {
  const Rays rays = wave.rays(first);
  const Floats k = wave.load(Wave::next, first);
  prefetch_beyond(field, wave, first);
  Floats middles[batch];
  for (int i = 0; i < batch; ++i) middles[i] = rays.middle_of(Min(k + all(i), Ceil(rays.end) - all(1)));
  consider(window, field, middles, k < rays.end, wave, first);
  const Mask may_rise = wave.load(Wave::best, first) < all(window.high);
  wave.store(Wave::next, first, IfThenElse(may_rise, k + all(batch), all(Wave::ended)));
}

/// As the end of `ray::extreme`.
HWY_INLINE void refine_largest(const ray::Range& window, const Field& field, Wave& wave, int first) {
  const Rays rays = wave.rays(first);
  const Mask wanted =
      And(wave.load(Wave::best, first) > all(-ray::infinity), rays.end - rays.begin > all(ray::thinnest_refined));
  if (!any(wanted)) return;
  const Floats middle = IfThenElse(wanted, wave.load(Wave::best_time, first), rays.begin);
  const Points point = rays.at(middle);
  const auto time_of_plane = [&](Floats coordinate, Floats rate) HWY_ATTR {
    const Floats away = Floor(coordinate + all(0.5F)) - coordinate;
    return IfThenElse(Abs(away) < Abs(rate), rays.node(middle + away / rate), middle);
  };
  const Floats times[] = {time_of_plane(point.x, rays.step.x), time_of_plane(point.y, rays.step.y),
                          time_of_plane(point.z, rays.step.z)};
  consider(window, field, times, wanted, wave, first);
}

void maximum(const ray::Cast& cast, const Field& field, std::span<const ray::Ray> rays, ray::Shot* shots) {
  const ray::BrickMap& bricks = cast.volumes[ray::main_role].bricks;
  const ray::Range& window = cast.palette.window;
  Wave wave(rays, -ray::infinity);
  Wave ended = wave;
  const auto finish = [&](int i) {
    for (const int row : {Wave::best, Wave::best_time})
      ended.at(row, static_cast<int>(wave.at(Wave::owner, i))) = wave.at(row, i);
  };
  for (;;) {
    if (bricks.distances != nullptr) skip_darker_space(bricks, wave);
    if (!wave.drop_ended(finish)) break;
    for (int first = 0; first < wave.count(); first += lanes) take_largest(window, field, wave, first);
  }
  for (int first = 0; first < ended.count(); first += lanes) refine_largest(window, field, ended, first);
  for (int i = 0; i < ended.count(); ++i) {
    const float value = ended.at(Wave::best, i);
    shots[i] =
        value > -ray::infinity ? ray::windowed(cast.palette, {value, ended.at(Wave::best_time, i)}) : ray::Shot{};
  }
}
