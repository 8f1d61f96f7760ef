// The rays of one tile, which advance together. A part of kernels.cpp.

/// Moves the chosen lanes to the front.
class Choice {
 public:
#if HWY_TARGET <= HWY_AVX3
  HWY_INLINE explicit Choice(Mask mask) : mask_(mask) {}
  [[nodiscard]] HWY_INLINE Floats front(Floats numbers) const { return Compress(numbers, mask_); }

 private:
  Mask mask_;
#else
  // For these targets, GCC has Highway's `Compress` copy its whole table on each call.
  HWY_INLINE explicit Choice(Mask mask) {
    static constexpr auto orders = [] {
      std::array<std::array<std::int32_t, lanes>, 1 << lanes> all_orders{};
      for (int bits = 0; bits < 1 << lanes; ++bits) {
        for (int lane = 0, count = 0; lane < lanes; ++lane) {
          if ((bits >> lane & 1) != 0) all_orders[bits][count++] = lane;
        }
      }
      return all_orders;
    }();
    std::uint8_t bits[8];
    StoreMaskBits(floats, mask, bits);
    order_ = SetTableIndices(floats, orders[bits[0]].data());
  }
  [[nodiscard]] HWY_INLINE Floats front(Floats numbers) const { return TableLookupLanes(numbers, order_); }

 private:
  decltype(IndicesFromVec(floats, Ints())) order_;
#endif
};

/// Rows of numbers with one column for each item, and room for a vector past the last.
template <int Rows, int Columns>
class Table {
 public:
  [[nodiscard]] HWY_INLINE Floats load(int row, int column) const { return LoadU(floats, &cells_[row][column]); }
  [[nodiscard]] HWY_INLINE Points load_points(int row, int column) const {
    return {load(row, column), load(row + 1, column), load(row + 2, column)};
  }
  HWY_INLINE void store(int row, int column, Floats numbers) { StoreU(numbers, floats, &cells_[row][column]); }
  HWY_INLINE void store(int row, int column, const Points& points) {
    store(row, column, points.x);
    store(row + 1, column, points.y);
    store(row + 2, column, points.z);
  }
  /// Stores the chosen lanes side by side, and anything after them.
  HWY_INLINE void pack(int row, int column, Floats numbers, const Choice& chosen) {
    store(row, column, chosen.front(numbers));
  }
  HWY_INLINE void pack(int row, int column, const Points& points, const Choice& chosen) {
    pack(row, column, points.x, chosen);
    pack(row + 1, column, points.y, chosen);
    pack(row + 2, column, points.z, chosen);
  }
  [[nodiscard]] HWY_INLINE float& at(int row, int column) { return cells_[row][column]; }

 private:
  alignas(sizeof(Floats)) float cells_[Rows][Columns + lanes] = {};
};

/// All rays take a few steps before any takes more. So they read a voxel while it is still in the cache, which matters
/// as rows a power of two apart can use only a sixteenth of it; and the processor overlaps the waits of many vectors.
class Wave : public Table<16, most_packet_rays> {
 public:
  enum Row : std::uint8_t {
    origin,
    step = origin + 3,
    begin = step + 3,
    end,
    /// The step that the ray takes next.
    next,
    /// Its place among the caller's rays.
    owner,
    color,
    /// The share of the light that is left.
    clear = color + 3,
    /// The largest weight or value so far, and where it was.
    best,
    best_time,
  };
  static constexpr float ended = 2 * ray::farthest_time;

  Wave(std::span<const ray::Ray> rays, float least_best) : count_(static_cast<int>(rays.size())) {
    for (int i = 0; i < count_; ++i) {
      const auto& [o, s, first, last, eye] = rays[i];
      const float numbers[] = {
          o.x, o.y, o.z, s.x, s.y,        s.z,          first, last, std::floor(first), static_cast<float>(i),
          0,   0,   0,   1,   least_best, ray::infinity};
      for (int row = 0; row <= best_time; ++row) at(row, i) = numbers[row];
    }
    store(next, count_, all(ended));
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] HWY_INLINE Rays rays(int first) const {
    return {load_points(origin, first), load_points(step, first), load(begin, first), load(end, first)};
  }
  [[nodiscard]] HWY_INLINE Mask goes_on(int first) const { return load(next, first) < load(end, first); }

  /// Calls `advance(first)` for each vector, and again for as long as that returns true.
  template <class Advance>
  HWY_INLINE void repeat(const Advance& advance) {
    int firsts[most_packet_rays / lanes];
    int left = 0;
    for (int first = 0; first < count_; first += lanes) firsts[left++] = first;
    while (left > 0) {
      int kept = 0;
      for (int i = 0; i < left; ++i) {
        firsts[kept] = firsts[i];
        kept += advance(firsts[i]) ? 1 : 0;
      }
      left = kept;
    }
  }

  /// If that saves a vector, calls `finish(column)` for each ray that has ended and closes the ranks. False if none is
  /// left.
  template <class Finish>
  HWY_INLINE bool drop_ended(const Finish& finish) {
    int left = 0;
    for (int first = 0; first < count_; first += lanes) left += count_of(goes_on(first));
    if ((left + lanes - 1) / lanes == (count_ + lanes - 1) / lanes) return left > 0;
    for (int first = 0, to = 0; first < count_; first += lanes) {
      const Mask stays = goes_on(first);
      for (int i = first; count_of(stays) < lanes && i < std::min(count_, first + lanes); ++i) {
        if (at(next, i) >= at(end, i)) finish(i);
      }
      const Choice chosen(stays);
      for (int row = 0; row <= best_time; ++row) pack(row, to, load(row, first), chosen);
      to += count_of(stays);
    }
    count_ = left;
    store(next, count_, all(ended));
    return left > 0;
  }

 private:
  int count_;
};

/// The steps between two looks at the map of empty space.
constexpr int batch = most_samples - 1;

/// Asks for the voxels at both ends of the next batch of a later vector of rays.
HWY_INLINE void prefetch_beyond(const Field& field, const Wave& wave, int first) {
  const int later = first + 3 * lanes;
  if (later >= wave.count()) return;
  const Rays rays = wave.rays(later);
  for (const int ahead : {0, batch}) field.prefetch(rays.at(rays.node(wave.load(Wave::next, later) + all(ahead))));
}
