// Marches the rays of a projection: the counterpart of `project_ray` for a wave. A part of kernels.cpp.

/// A wave has a `Projection` for each volume.
constexpr int projection_row(int volume) { return Wave::state_row + volume * rows_of<Projection>; }

/// Samples one volume for the rays that need it.
class ProjectionQueue {
 public:
  ProjectionQueue(const Cast& cast, int volume, const Wave& wave)
      : volume_(cast.volume(volume)), row_(projection_row(volume)), wave_(wave), is_plain_(is_plain(cast, volume_)) {}

  /// For the wave's vector at `first`.
  HWY_INLINE void push(const Ray& ray, Float k, Bool at_edge, int first, Bool chosen) {
    if (count_of(chosen) >= nearly_full_vector) return draw_in_wave(k, at_edge, first, chosen);
    if (!any(chosen)) return;
    jobs_.push({ray, k, select(at_edge, 1.0F, 0.0F), lane_numbers(first)}, chosen);
    if (jobs_.is_full()) flush(false);
  }

  HWY_NOINLINE void flush(bool ends_pass) {
    while (jobs_.has_vector(ends_pass)) {
      Bool active;
      const Job job = jobs_.pop(active);
      Projection group = no_projection();
      draw(volume_, is_plain_, job.ray, job.k, job.at_edge > 0.0F, active, group);
      if (is_sum(volume_.reduction)) {
        wave_.add(row_ + sum_row, job.column, group.sum, count_of(active));
        wave_.add(row_ + sum_row + 1, job.column, group.length, count_of(active));
      } else {
        const Bool wins = active && group.best > gather(&wave_.at(row_, 0), to_int(select(active, job.column, 0.0F)));
        wave_.scatter(row_, job.column, group, wins);
      }
    }
  }

  static HWY_INLINE void draw(const Volume& volume, bool is_plain, const Ray& ray, Float k, Bool at_edge, Bool active,
                              Projection& projection) {
    (is_plain ? draw_with<PacketReader<Generality::plain>>
              : draw_with<PacketReader<Generality::any>>)(volume, ray, k, at_edge, active, projection);
  }

 private:
  struct Job {
    Ray ray;
    Float k;
    Float at_edge;
    Float column;
  };

  static constexpr int sum_row = offsetof(Projection, sum) / sizeof(Float);

  HWY_NOINLINE void draw_in_wave(Float k, Bool at_edge, int first, Bool active) const {
    auto projection = wave_.load<Projection>(row_, first);
    Projection group = no_projection();
    draw(volume_, is_plain_, wave_.load<Ray>(Wave::ray_row, first), k, at_edge, active, group);
    const Bool wins = group.best > projection.best;
    wave_.store(row_, first,
                Projection{greater(projection.best, group.best), select(wins, group.best_t, projection.best_t),
                           projection.sum + group.sum, projection.length + group.length});
  }

  template <class Reader>
  static HWY_NOINLINE void draw_with(const Volume& volume, const Ray& ray, Float k, Bool at_edge, Bool active,
                                     Projection& projection) {
    project_volume<Reader>(volume, ray, k, at_edge, active, projection);
  }

  const Volume& volume_;
  int row_;
  TileTable wave_;
  bool is_plain_;
  JobQueue<Job> jobs_;
};

struct ProjectionWave {
  /// After the projections comes each volume's first step that it has not sampled.
  static int state_rows(const Cast& cast) { return cast.volume_count * (rows_of<Projection> + 1); }
  static HWY_INLINE Float first_step(const Ray& ray) { return round_down(ray.first); }

  static HWY_INLINE void begin(const Cast& cast, const TileTable& table, int first) {
    for (int i = 0; i < cast.volume_count; ++i) {
      table.store(projection_row(i), first, no_projection());
      table.store(unsampled_row(cast, i), first, Float(-infinity));
    }
  }

  static HWY_NOINLINE void march(const Cast& cast, Wave& wave) {
    // No store can change a copy, so its numbers are converted and spread over the lanes only once.
    const OccupancyMap map = cast.map;
    const TileTable rays = wave;
    const int volume_count = cast.volume_count;
    std::vector<ProjectionQueue> queues;
    queues.reserve(cast.volume_count);
    for (int i = 0; i < cast.volume_count; ++i) queues.emplace_back(cast, i, wave);
    for (int left = wave.count(); wave.drop_ended(left);) {
      left = 0;
      for (int first = 0, count = wave.count(); first < count; first += lanes) {
        const auto ray = rays.load<Ray>(Wave::ray_row, first);
        const Float k = rays.load(Wave::next_row, first);
        const Bool goes_on = k < ray.last;
        const CellSpan span = span_at(map, ray, rays.load<Float3>(Wave::per_cell_row, first), k);
        // No branch stands between the volumes' reads of their bricks, so that the waits overlap.
        Float next = Wave::ended;
        Visit visits[max_frame_volumes];
        for (int i = 0; i < volume_count; ++i) {
          visits[i] = visit_volume<PacketReader<Generality::any>>(
              cast, i, ray, span, rays.load(projection_row(i), first), rays.load(unsampled_row(cast, i), first));
          rays.store(unsampled_row(cast, i), first, visits[i].unsampled);
          next = lesser(next, visits[i].next);
        }
        for (int i = 0; i < volume_count; ++i)
          queues[i].push(ray, visits[i].k, visits[i].at_edge, first, goes_on && visits[i].is_needed);
        const Float after = select(goes_on, next, Wave::ended);
        rays.store(Wave::next_row, first, after);
        left += count_of(after < ray.last);
      }
      for (ProjectionQueue& queue : queues) queue.flush(true);
    }
  }

 private:
  static int unsampled_row(const Cast& cast, int volume) { return projection_row(cast.volume_count) + volume; }
};
