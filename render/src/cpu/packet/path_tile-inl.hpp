// Traces the paths of one tile: the counterpart of `trace_pixel` for vectors of rays. A part of kernels.cpp.
//
// The tile takes one path of each pixel at a time, and marches the same leg of all of them as one wave. A wave then
// has the same rays however the samples are divided among calls, and so rounds alike.

class PathTile {
 public:
  PathTile(const Cast& cast, const Rect& tile, const PathBatch& batch)
      : cast_(cast),
        tile_(tile),
        batch_(batch),
        memory_((2 * table_floats + TileTable::floats_for(rows_of<Slot>)) / lanes + 1),
        rays_(floats_in(memory_)),
        slots_(floats_in(memory_) + 2 * table_floats) {
    cast_.record = Record::collision;
    cast_.shading.enabled = false;
  }

  void trace() {
    for (int sample = batch_.first; sample < batch_.end; ++sample) {
      while (start(sample + 1)) {
        for (int leg = 0; march(leg); ++leg) continue;
        finish();
      }
    }
  }

 private:
  struct Slot {
    /// 0 for a pixel that has no path now, 1 for a path that has ended, and 2 for one that goes on.
    Float state;
    /// Among its pixel's paths.
    Float number;
    Path path;
  };

  static constexpr int rows = Wave::state_row + rows_of<Compositor>;
  static constexpr std::size_t table_floats = TileTable::floats_for(rows);

  [[nodiscard]] HWY_INLINE PathRandom random_of(int first, Float number) const {
    const TilePixels pixels(cast_, tile_, first);
    return {to_int(pixels.x()), to_int(pixels.y(cast_.top + tile_.y)),
            to_int(number) + splat(cast_.illumination->first_path)};
  }

  HWY_INLINE void store(int first, const Slot& slot) const {
    slots_.store(0, first, slot);
    const Ray& ray = slot.path.ray;
    rays_.store(Wave::ray_row, first, ray);
    rays_.store(Wave::state_row, first, make_compositor(slot.path.cutoff));
    queue_rays<CompositeWave>(cast_, rays_, first, ray, slot.state == 2.0F && ray.hits());
  }

  // Starts a path for each pixel that has fewer than it should after so many samples. False if there is none.
  HWY_NOINLINE bool start(int samples) const {
    bool has_path = false;
    for (int first = 0; first < tile_rays; first += lanes) {
      const TilePixels pixels(cast_, tile_, first);
      PerLane<float> states{};
      PerLane<float> numbers{};
      for (std::uint32_t left = bits_of(pixels.are_inside()); left != 0; left &= left - 1) {
        const int lane = std::countr_zero(left);
        const PathCounts& counts = batch_.counts[pixels.index(lane)];
        numbers.of[lane] = counts.paths;
        states.of[lane] = counts.paths < counts.paths_after(samples) ? 2 : 0;
      }
      const Float state = load_lanes(states.of);
      const Float number = load_lanes(numbers.of);
      has_path = has_path || any(state > 0.0F);
      store(first, {state, number, start_path(cast_, random_of(first, number))});
    }
    return has_path;
  }

  // False if no path has another leg.
  HWY_NOINLINE bool march(int leg) {
    cast_.step_scale = leg == 0 ? 1 : cast_.illumination->secondary_step;
    Wave wave(floats_in(memory_) + table_floats, rays_, rows);
    CompositeWave::march(cast_, wave);
    bool goes_on = false;
    for (int first = 0; first < tile_rays; first += lanes) {
      const Bool active = slots_.load(0, first) == 2.0F;
      if (!any(active)) continue;
      auto slot = slots_.load<Slot>(0, first);
      const Bool stays = advance_path<PacketReader<Generality::any>>(
          cast_, slot.path, random_of(first, slot.number), leg, rays_.load<Compositor>(Wave::state_row, first), active);
      slot.state = select(active && !stays, 1.0F, slot.state);
      goes_on = goes_on || any(stays);
      store(first, slot);
    }
    return goes_on;
  }

  HWY_NOINLINE void finish() const {
    constexpr int light_row = (offsetof(Slot, path) + offsetof(Path, light)) / sizeof(Float);
    for (int first = 0; first < tile_rays; first += lanes) {
      const TilePixels pixels(cast_, tile_, first);
      for (std::uint32_t left = bits_of(slots_.load(0, first) > 0.0F); left != 0; left &= left - 1) {
        const int lane = std::countr_zero(left);
        const float* red = &slots_.at(light_row, first + lane);
        const std::size_t row = TileTable::floats_for(1);
        add_path({red[0], red[row], red[2 * row], red[3 * row]}, batch_.light[pixels.index(lane)],
                 batch_.counts[pixels.index(lane)]);
      }
    }
  }

  Cast cast_;
  Rect tile_;
  PathBatch batch_;
  std::vector<PerLane<float>> memory_;
  TileTable rays_;
  TileTable slots_;
};
