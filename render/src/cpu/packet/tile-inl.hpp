// Draws one tile: the counterpart of ray/pixel.hpp for vectors of rays. A part of kernels.cpp.

/// The pixels of one vector of a tile. They lie along a Z curve, so they are close together and read the same voxels.
class TilePixels {
 public:
  HWY_INLINE TilePixels(const Cast& cast, const Rect& tile, int first)
      : width_(cast.width), tile_(tile), first_(first) {}

  [[nodiscard]] HWY_INLINE Float x() const { return load_lanes(&curve[0][first_]) + static_cast<float>(tile_.x); }
  [[nodiscard]] HWY_INLINE Float y(int tile_top) const {
    return load_lanes(&curve[1][first_]) + static_cast<float>(tile_top);
  }
  [[nodiscard]] HWY_INLINE Bool are_inside() const {
    return x() < static_cast<float>(tile_.x + tile_.width) && y(0) < static_cast<float>(tile_.height);
  }

  /// A lane's pixel among those of the rows that are drawn.
  [[nodiscard]] HWY_INLINE std::size_t index(int lane) const {
    return static_cast<std::size_t>(tile_.y + along_curve((first_ + lane) >> 1)) * width_ + tile_.x +
           along_curve(first_ + lane);
  }

  template <class T, class Numbers, class Out>
  HWY_INLINE void scatter(Numbers numbers, Out* out) const {
    PerLane<T> each;
    store_lanes(numbers, each.of);
    for (std::uint32_t left = bits_of(are_inside()); left != 0; left &= left - 1)
      out[index(std::countr_zero(left))] = each.of[std::countr_zero(left)];
  }

 private:
  static constexpr int along_curve(int place) {
    return (place & 1) | (place >> 1 & 2) | (place >> 2 & 4) | (place >> 3 & 8) | (place >> 4 & 16);
  }
  static constexpr auto curve = [] {
    std::array<std::array<float, tile_rays>, 2> xy{};
    for (int place = 0; place < tile_rays; ++place) {
      for (int axis = 0; axis < 2; ++axis) {
        const int bits = place >> axis;
        xy[axis][place] =
            static_cast<float>((bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8) | (bits >> 4 & 16));
      }
    }
    return xy;
  }();

  int width_;
  Rect tile_;
  int first_;
};

/// Gives `display_projection` each volume's result, and takes its values. In a slab's pass it stores the results.
struct RayResults {
  const Cast& cast;
  const TileTable& table;
  const TilePixels& pixels;
  const Output& out;
  int first;
  int subsample;

  HWY_INLINE Partial operator()(int volume) const {
    const auto ray = table.load<Ray>(Wave::ray_row, first);
    if (cast.method != Method::projection) return partial_of(table.load<Compositor>(Wave::state_row, first), ray);
    return finish_projection<PacketReader<Generality::any>>(cast, cast.volume(volume), ray,
                                                            table.load<Projection>(projection_row(volume), first));
  }

  HWY_INLINE void operator()(const Volume& volume, Float values) const {
    if (out.values == nullptr) return;
    PerLane<float> each;
    store_lanes(values, each.of);
    for (std::uint32_t left = bits_of(pixels.are_inside()); left != 0; left &= left - 1)
      store_value(cast, out, volume, pixels.index(std::countr_zero(left)), subsample, each.of[std::countr_zero(left)]);
  }

  HWY_NOINLINE void store_guide_rays(const RayColor& shown) const {
    const auto [r, g, b, a, t] = __builtin_bit_cast(std::array<PerLane<float>, rows_of<RayColor>>, shown);
    for (std::uint32_t left = bits_of(pixels.are_inside()); left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      store_guide_ray(out, pixels.index(lane), subsample, {r.of[lane], g.of[lane], b.of[lane], a.of[lane]}, t.of[lane]);
    }
  }

  HWY_NOINLINE void store_partials(const SlabPass& pass) const {
    const std::size_t subsamples = static_cast<std::size_t>(cast.supersampling) * cast.supersampling;
    for (int volume = 0; volume < partials_per_ray(cast); ++volume) {
      const auto members = __builtin_bit_cast(std::array<PerLane<float>, rows_of<Partial>>, (*this)(volume));
      for (std::uint32_t left = bits_of(pixels.are_inside()); left != 0; left &= left - 1) {
        const int lane = std::countr_zero(left);
        std::array<float, rows_of<Partial>> partial{};
        for (std::size_t i = 0; i < partial.size(); ++i) partial[i] = members[i].of[lane];
        pass.partials[volume * ray_count(cast) + pixels.index(lane) * subsamples + subsample] =
            std::bit_cast<ray::Partial>(partial);
      }
    }
  }
};

/// A tile's tables lie in vectors' worth of floats, which are aligned for them.
HWY_INLINE float* floats_in(std::vector<PerLane<float>>& memory) { return reinterpret_cast<float*>(memory.data()); }

/// The sum of a pixel's rays so far, and their least depth.
struct PixelSum {
  Rgba color;
  Float nearest;
  Float eye_t;
};

/// Has the next wave march the chosen rays of a vector.
template <class Rays>
HWY_INLINE void queue_rays(const Cast& cast, const TileTable& table, int first, const Ray& ray, Bool chosen) {
  table.store(Wave::per_cell_row, first, steps_per_cell(cast.map.grid, ray));
  table.store(Wave::next_row, first, select(chosen, Rays::first_step(ray), Wave::ended));
  table.store(Wave::owner_row, first, lane_numbers(first));
}

template <class Rays>
HWY_NOINLINE void start_rays(const Cast& cast, const Rect& tile, const SlabPass& pass, int subsample,
                             const TileTable& results, const TileTable& sums) {
  const ViewRow view = view_row(cast, cast.top + tile.y);
  for (int first = 0; first < tile_rays; first += lanes) {
    const TilePixels pixels(cast, tile, first);
    // Lanes beyond the tile's edge take a pixel that exists, and march nothing.
    const Float x = lesser(pixels.x(), static_cast<float>(tile.x + tile.width - 1));
    const Float y = lesser(pixels.y(view.y), static_cast<float>(view.y + tile.height - 1));
    const PrimaryRay primary = cast.record == Record::mean_depth
                                   ? guide_ray(cast, x, y, subsample)
                                   : ray_through_pixel(cast, view.source, x, y, subsample);
    Ray ray = pass.partials != nullptr ? within_slab(primary.ray, pass.z) : primary.ray;
    ray.last = select(pixels.are_inside(), ray.last, ray.first);
    results.store(Wave::ray_row, first, ray);
    sums.store(rows_of<PixelSum> - 1, first, primary.eye_t);
    Rays::begin(cast, results, first);
    if (!cast.is_plane) queue_rays<Rays>(cast, results, first, ray, ray.hits());
  }
}

HWY_NOINLINE void finish_rays(const Cast& cast, const Rect& tile, const Output& out, const SlabPass& pass,
                              int subsample, const TileTable& results, const TileTable& sums) {
  const int subsamples = cast.supersampling * cast.supersampling;
  for (int first = 0; first < tile_rays; first += lanes) {
    const TilePixels pixels(cast, tile, first);
    if (!any(pixels.are_inside())) continue;
    const RayResults each{cast, results, pixels, out, first, subsample};
    if (pass.partials != nullptr) {
      each.store_partials(pass);
      continue;
    }
    RayColor shown;
    if (cast.method == Method::projection) {
      shown =
          display_projection<PacketReader<Generality::any>>(cast, results.load<Ray>(Wave::ray_row, first), each, each);
    } else {
      const Partial partial =
          partial_of(results.load<Compositor>(Wave::state_row, first), results.load<Ray>(Wave::ray_row, first));
      shown = {partial.color, partial.t};
    }
    auto sum = sums.load<PixelSum>(0, first);
    if (cast.record == Record::mean_depth) {
      each.store_guide_rays({shown.color, shown.t - sum.eye_t * shown.color.a});
      continue;
    }
    sum.color = subsample == 0 ? shown.color : sum.color + shown.color;
    sum.nearest = lesser(subsample == 0 ? Float(infinity) : sum.nearest, shown.t - sum.eye_t);
    sums.store(0, first, sum);
    if (subsample + 1 < subsamples) continue;
    if (out.pixels != nullptr)
      pixels.scatter<std::int32_t>(pack_pixel(cast.background, sum.color * (1 / static_cast<float>(subsamples))),
                                   out.pixels);
    if (out.depths_mm != nullptr) pixels.scatter<float>(sum.nearest * cast.step_mm, out.depths_mm);
  }
}

/// One ray in each square of 4 x 4 pixels is a pilot.
constexpr int rays_per_pilot = 16;
constexpr int pilot_in_square = 12;

HWY_INLINE Bool are_pilots(int first) {
  return to_float(to_int(lane_numbers(first)) & splat(rays_per_pilot - 1U)) == static_cast<float>(pilot_in_square);
}

/// Gives each ray of a vector the group of samples at which its pilot found a volume's extreme.
HWY_NOINLINE void follow_pilot(const Cast& cast, int index, const TileTable& results, int first, Bool active) {
  const Volume& volume = cast.volume(index);
  const int row = projection_row(index);
  const int pilot = first / rays_per_pilot * rays_per_pilot + pilot_in_square;
  // A ray that is black all along finds its first sample from the map.
  const float black = volume.reduction == Reduction::minimum ? -volume.value_limits.high : volume.value_limits.low;
  if (!(results.at(row, pilot) > black)) return;
  const auto ray = results.load<Ray>(Wave::ray_row, first);
  const Float k = greater(round_down(ray.first), round_down(Float(results.at(row + 1, pilot))) - 1.0F);
  Projection found = no_projection();
  ProjectionQueue::draw(volume, is_plain(cast, volume), ray, k, active, active, found);
  // It is a little less than the sample, so that the march still finds the first of equal samples.
  const Float bound = found.best - greater(magnitude(found.best) * 0x1p-22F, 1e-37F);
  const Bool keeps = active && bound > black && is_finite(bound);
  results.store(row, first, select(keeps, bound, results.load(row, first)));
  results.store(row + 1, first, select(keeps, found.best_t, results.load(row + 1, first)));
}

/// Neighbours find their extremes at much the same depth. A ray that knows such a sample from the start skips most of
/// the bricks that it would otherwise read on its way there.
HWY_NOINLINE void march_pilots(const Cast& cast, float* wave_memory, const TileTable& results, int rows) {
  const auto gains = [&](int i) { return is_extreme(cast.volume(i).reduction) && cast.volume(i).bricks_cover_cell; };
  bool any_gains = false;
  for (int i = 0; i < cast.volume_count; ++i) any_gains = any_gains || gains(i);
  if (cast.map.cells == nullptr || !any_gains) return;

  for (int first = 0; first < tile_rays; first += lanes) {
    const auto ray = results.load<Ray>(Wave::ray_row, first);
    queue_rays<ProjectionWave>(cast, results, first, ray, ray.hits() && are_pilots(first));
  }
  Wave wave(wave_memory, results, rows);
  ProjectionWave::march(cast, wave);
  for (int first = 0; first < tile_rays; first += lanes) {
    const auto ray = results.load<Ray>(Wave::ray_row, first);
    const Bool follows = ray.hits() && !are_pilots(first);
    queue_rays<ProjectionWave>(cast, results, first, ray, follows);
    for (int i = 0; i < cast.volume_count; ++i) {
      if (gains(i) && any(follows)) follow_pilot(cast, i, results, first, follows);
    }
  }
}

template <class Rays>
void draw_tile(const Cast& cast, const Rect& tile, const Output& out, const SlabPass& pass) {
  const int rows = Wave::state_row + Rays::state_rows(cast);
  const std::size_t table_floats = TileTable::floats_for(rows);
  // Zeros, so that the lanes past the last ray hold numbers too.
  std::vector<PerLane<float>> memory((2 * table_floats + TileTable::floats_for(rows_of<PixelSum>)) / lanes + 1);
  float* const cells = floats_in(memory);
  const TileTable results(cells);
  const TileTable sums(cells + 2 * table_floats);
  const int end = cast.record == Record::mean_depth ? cast.guide_rays : cast.supersampling * cast.supersampling;
  for (int subsample = 0; subsample < end; ++subsample) {
    start_rays<Rays>(cast, tile, pass, subsample, results, sums);
    if (!cast.is_plane) {
      if (cast.method == Method::projection) march_pilots(cast, cells + table_floats, results, rows);
      Wave wave(cells + table_floats, results, rows);
      Rays::march(cast, wave);
    }
    finish_rays(cast, tile, out, pass, subsample, results, sums);
  }
}
