// Marches the rays of a composite: the counterpart of `composite_ray` for a wave. A part of kernels.cpp.

/// One ray's group of steps that the map has not skipped.
struct GroupJob {
  Ray ray;
  Float k;
  Float cell;
  /// The ray's column in the wave.
  Float column;
};

constexpr int transmittance_row = Wave::state_row + offsetof(Compositor, transmittance) / sizeof(Float);
constexpr int heaviest_row = Wave::state_row + offsetof(Compositor, heaviest) / sizeof(Float);

/// Lights samples of the main stack and adds them to their rays. Light does not change a sample's opacity, so that can
/// wait until a vector is full.
class ShadingQueue {
 public:
  struct Job {
    Float3 origin;
    Float3 step;
    Float begin;
    Float t;
    /// Times the transmittance in front of it.
    Rgba color;
    Float cell;
    Float column;
  };

  ShadingQueue(const Cast& cast, const Wave& wave) : cast_(cast), wave_(wave) {}

  template <class Reader>
  HWY_INLINE void push(const Job& job) {
    jobs_.push(job, job.color.a > 0.0F);
    if (jobs_.is_full()) flush<Reader>(false);
  }

  template <class Reader>
  HWY_NOINLINE void flush(bool ends_pass) {
    while (jobs_.has_vector(ends_pass)) {
      Bool active;
      const Job job = jobs_.pop(active);
      Rgba color = job.color;
      if (cast_.shading.enabled) {
        const Ray ray{job.origin, job.step, job.begin};
        const Float3 gradient = material_gradient<Reader>(cast_.main, ray.at(job.t), active);
        const Bool at_edge = active && has_any_bit(to_int(job.cell), OccupancyMap::edge);
        color = shaded<Reader>(
            cast_, color, with_cut_surfaces<Reader>(cast_.main, ray, ray.begin, job.t, gradient, at_edge), ray, job.t);
      }
      wave_.add(Wave::state_row, job.column, rgb_of(color), count_of(active));
    }
  }

 private:
  const Cast& cast_;
  TileTable wave_;
  JobQueue<Job> jobs_;
};

/// A `Sink` that leaves the light to a `ShadingQueue`.
template <class Reader>
struct DeferredCompositor : Recorder {
  static constexpr bool shades = false;

  ShadingQueue& queue;
  const GroupJob& job;

  HWY_INLINE void add(const Sample& sample) {
    if (record != Record::collision)
      queue.push<Reader>(
          {job.ray.origin, job.ray.step, job.ray.begin, sample.t, sample.color * visibility(), job.cell, job.column});
    Recorder::add(sample);
  }
};

/// Draws the groups that have only the main stack's material. Most that are sampled turn out to be empty or faint, so
/// each kind that shows waits in a queue of its own.
class MaterialQueue {
 public:
  MaterialQueue(const Cast& cast, const Wave& wave)
      : cast_(cast), wave_(wave), is_plain_(is_plain(cast, cast.main)), shading_(cast, wave) {}

  HWY_INLINE void push(const GroupJob& job, Bool chosen) {
    unsampled_.push(job, chosen);
    if (unsampled_.is_full()) flush(false);
  }

  HWY_INLINE void flush(bool ends_pass) {
    is_plain_ ? sample<PacketReader<Generality::plain>>(ends_pass)
              : sample<PacketReader<Generality::one_volume>>(ends_pass);
  }

 private:
  struct SampledJob {
    GroupJob group;
    Float hidden;
    Float highest;
    Float values[group_steps + 1];
  };

  template <class Reader>
  HWY_NOINLINE void sample(bool ends_pass) {
    while (unsampled_.has_vector(ends_pass)) {
      Bool active;
      const GroupJob job = unsampled_.pop(active);
      Ray own;
      const Bool at_edge = active && has_any_bit(to_int(job.cell), OccupancyMap::edge);
      const Group group = group_in_volume<Reader>(cast_.main, job.ray, job.k, at_edge, own);
      Float values[group_steps + 1];
      Float highest;
      const Bool shows = sample_step_ends<Reader>(cast_.main, group, values, highest, active);
      const SampledJob sampled{job,      to_float(group.hidden), highest, values[0], values[1], values[2], values[3],
                               values[4]};
      const Bool is_faint = is_faint_group(cast_.main, values, highest);
      if (any(shows && is_faint)) faint_.push(sampled, shows && is_faint);
      dense_.push(sampled, shows && !is_faint);
      if (faint_.is_full()) integrate<Reader>(faint_, false);
      if (dense_.is_full()) integrate<Reader>(dense_, false);
    }
    if (!ends_pass) return;
    integrate<Reader>(faint_, true);
    integrate<Reader>(dense_, true);
    shading_.flush<Reader>(true);
  }

  template <class Reader>
  HWY_NOINLINE void integrate(JobQueue<SampledJob>& jobs, bool ends_pass) {
    while (jobs.has_vector(ends_pass)) {
      Bool active;
      SampledJob sampled = jobs.pop(active);
      const GroupJob& job = sampled.group;
      DeferredCompositor<Reader> sink{
          {make_compositor(Float(cast_.min_transmittance), cast_.record), cast_.record}, shading_, job};
      const Int columns = to_int(select(active, job.column, 0.0F));
      sink.transmittance = gather(&wave_.at(transmittance_row, 0), columns);
      if (cast_.record == Record::collision) sink.cutoff = gather(&wave_.at(transmittance_row + 1, 0), columns);
      GroupBlender<DeferredCompositor<Reader>> blender{sink, false, nullptr, 0, 0.0F};
      const GroupContext context{cast_, job.ray, job.k, has_any_bit(to_int(job.cell), OccupancyMap::edge),
                                 cast_.step_scale};
      integrate_material<Reader>(context, cast_.main, 0,
                                 {job.ray, job.k, Reader::is_plain ? splat(0U) : to_int(sampled.hidden)},
                                 sampled.values, sampled.highest, active, blender);
      wave_.scatter(transmittance_row, job.column, sink.transmittance, active);
      if (cast_.record == Record::collision) {
        wave_.scatter<Compositor>(Wave::state_row, job.column, sink, active && sink.transmittance <= sink.cutoff);
      } else if (cast_.record == Record::mean_depth) {
        wave_.add(heaviest_row + 1, job.column, sink.heaviest_t, count_of(active));
      } else if (cast_.needs_depth) {
        keep_heaviest(sink, job.column, active);
      }
    }
  }

  HWY_INLINE void keep_heaviest(const Compositor& sink, Float columns, Bool active) const {
    const Bool is_heavier =
        active && sink.heaviest > gather(&wave_.at(heaviest_row, 0), to_int(select(active, columns, 0.0F)));
    wave_.scatter(heaviest_row, columns, sink.heaviest, is_heavier);
    wave_.scatter(heaviest_row + 1, columns, sink.heaviest_t, is_heavier);
  }

  const Cast& cast_;
  TileTable wave_;
  bool is_plain_;
  JobQueue<GroupJob> unsampled_;
  JobQueue<SampledJob> faint_;
  JobQueue<SampledJob> dense_;
  ShadingQueue shading_;
};

/// Draws groups that have any volumes.
class MixedQueue {
 public:
  MixedQueue(const Cast& cast, const Wave& wave) : cast_(cast), wave_(wave) {}

  /// The job is that of the wave's vector at `first`.
  HWY_INLINE void push(const GroupJob& group, int first, Bool chosen) {
    const int count = count_of(chosen);
    if (count == 0) return;
    Job job{group, wave_.load<Compositor>(Wave::state_row, first)};
    if (count >= nearly_full_vector) {
      draw(job, chosen);
      return wave_.store(Wave::state_row, first, job.sink);
    }
    jobs_.push(job, chosen);
    if (jobs_.is_full()) flush(false);
  }

  HWY_NOINLINE void flush(bool ends_pass) {
    while (jobs_.has_vector(ends_pass)) {
      Bool active;
      Job job = jobs_.pop(active);
      draw(job, active);
      wave_.scatter(Wave::state_row, job.group.column, job.sink, active);
    }
  }

 private:
  struct Job {
    GroupJob group;
    Compositor sink;
  };

  HWY_NOINLINE void draw(Job& job, Bool active) const {
    Recorder sink{job.sink, cast_.record};
    composite_group<PacketReader<Generality::any>>(cast_, job.group.ray, job.group.k, to_int(job.group.cell),
                                                   cast_.step_scale, active, sink);
    job.sink = static_cast<const Compositor&>(sink);
  }

  const Cast& cast_;
  TileTable wave_;
  JobQueue<Job> jobs_;
};

/// Draws the dark cells.
class GlowQueue {
 public:
  struct Job {
    Ray ray;
    Float k;
    Float end;
    Float transmittance;
    Float column;
  };

  GlowQueue(const Cast& cast, const Wave& wave) : cast_(cast), wave_(wave) {}

  /// The job is that of the wave's vector at `first`.
  HWY_INLINE void push(const Job& job, int first, Bool chosen) {
    const int count = count_of(chosen);
    if (count == 0) return;
    if (count >= nearly_full_vector)
      return wave_.store(Wave::state_row, first, wave_.load<Rgba>(Wave::state_row, first) + change_by(job, chosen));
    jobs_.push(job, chosen);
    if (jobs_.is_full()) flush(false);
  }

  HWY_NOINLINE void flush(bool ends_pass) {
    while (jobs_.has_vector(ends_pass)) {
      Bool active;
      const Job job = jobs_.pop(active);
      wave_.add(Wave::state_row, job.column, change_by(job, active), count_of(active));
    }
  }

 private:
  // Of the rays' colours, and of their transmittances in the row after.
  [[nodiscard]] HWY_NOINLINE Rgba change_by(const Job& job, Bool active) const {
    static_assert(transmittance_row == Wave::state_row + 3);
    const Rgba color =
        glow_sample<PacketReader<Generality::any>>(cast_, cast_.map.glowing_volume, job.ray, job.k, job.end, active)
            .color *
        job.transmittance;
    return select(active, Rgba{color.r, color.g, color.b, -color.a}, Rgba{});
  }

  const Cast& cast_;
  TileTable wave_;
  JobQueue<Job> jobs_;
};

struct CompositeWave {
  static int state_rows(const Cast& /*cast*/) { return rows_of<Compositor>; }
  static HWY_INLINE Float first_step(const Ray& ray) { return group_of(ray.first); }

  static HWY_INLINE void begin(const Cast& cast, const TileTable& table, int first) {
    table.store(Wave::state_row, first, make_compositor(Float(cast.min_transmittance), cast.record));
  }

  static HWY_NOINLINE void march(const Cast& cast, Wave& wave) {
    // No store can change a copy, so its numbers are converted and spread over the lanes only once.
    const OccupancyMap map = cast.map;
    const TileTable rays = wave;
    const bool has_only_material = generality_of(cast) != Generality::any;
    const std::uint32_t mixed_bits = bits_of_mixed_cells(cast);
    MaterialQueue material(cast, wave);
    // Groups in which the main stack has nothing are much quicker than the others, so the two kinds wait apart.
    MixedQueue mixed(cast, wave);
    MixedQueue without_main(cast, wave);
    GlowQueue glow(cast, wave);
    for (int left = wave.count(); wave.drop_ended(left);) {
      left = 0;
      for (int first = 0, count = wave.count(); first < count; first += lanes) {
        const auto ray = rays.load<Ray>(Wave::ray_row, first);
        const Float k = rays.load(Wave::next_row, first);
        const auto sink = rays.load<Compositor>(Wave::state_row, first);
        const Bool goes_on = round_down(k) < ray.last && sink.transmittance > sink.cutoff;
        const Skip skip = map.cells == nullptr
                              ? Skip{splat(true), splat(OccupancyMap::everything), k + group_steps}
                              : skip_for_composite<true>(map, ray, rays.load<Float3>(Wave::per_cell_row, first), k);
        const GroupJob job{ray, group_of(k), to_float(skip.cell), lane_numbers(first)};
        const Float next = select(goes_on, skip.next, Wave::ended);
        rays.store(Wave::next_row, first, next);
        left += count_of(round_down(next) < ray.last);

        Bool stops = goes_on && skip.stops;
        if (!has_only_material) {
          const Bool glows = stops && !has_any_bit(skip.cell, OccupancyMap::occupied);
          glow.push({ray, job.k, next, sink.transmittance, job.column}, first, glows);
          stops = stops && !glows;
          const Bool is_mixed = stops && has_any_bit(skip.cell, mixed_bits);
          mixed.push(job, first, is_mixed && has_any_bit(skip.cell, 1U));
          without_main.push(job, first, is_mixed && !has_any_bit(skip.cell, 1U));
          stops = stops && !is_mixed;
        }
        material.push(job, stops);
      }
      material.flush(true);
      mixed.flush(true);
      without_main.flush(true);
      glow.flush(true);
    }
  }

 private:
  // A cell that has none of these bits can go to the `MaterialQueue`.
  static std::uint32_t bits_of_mixed_cells(const Cast& cast) {
    const Volume& main = cast.main;
    if (main.appearance != Appearance::material || !main.field.has_voxels() ||
        cast.volume_count > OccupancyMap::volume_bits)
      return OccupancyMap::everything;
    return (OccupancyMap::low_bits & ~1U) | (main.needs_clipping ? OccupancyMap::edge : 0);
  }
};
