// The counterpart of ray::UniformField. A part of kernels.cpp.

/// The most vectors of points that are sampled in one go.
constexpr int most_samples = 5;

/// The first of the two voxels around a coordinate, and the share of the second.
struct Straddle {
  HWY_INLINE Straddle(Floats coordinate, int size, int last_first) {
    const Floats inside = clamp(coordinate, Zero(floats), all(size - 1));
    const Floats whole = Floor(Min(inside, all(last_first)));
    first = to_ints(whole);
    share = inside - whole;
  }

  Ints first;
  Floats share;
};

/// Two voxels side by side in a row, for each lane.
template <class T>
class Pairs {
 public:
  HWY_INLINE void read(int lane, const std::byte* first) {
    std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t> both;
    std::memcpy(&both, first, sizeof both);
    words_.of[lane] = both;
  }

  [[nodiscard]] HWY_INLINE Floats blend(Floats share) const { return mix(voxel<0>(), voxel<1>(), share); }

 private:
  template <int Index>
  [[nodiscard]] HWY_INLINE Floats voxel() const {
    constexpr int bits = 8 * sizeof(T);
    const Ints at_top = hn::ShiftLeft<32 - bits*(Index + 1)>(words_.load());
    const hn::ScalableTag<std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>> widened;
    return ConvertTo(floats, BitCast(ints, hn::ShiftRight<32 - bits>(BitCast(widened, at_top))));
  }

  PerLane<std::int32_t> words_;
};

/// As `ray::blend`.
HWY_INLINE Floats mix_floats(Floats a, Floats b, Floats share) {
  const Floats mixed = mix(a, b, share);
  const Floats own =
      IfThenElse(share < all(ray::centre_reach), a, IfThenElse(share > all(1 - ray::centre_reach), b, mixed));
  return IfThenElse(IsFinite(mixed), mixed, own);
}

template <>
class Pairs<float> {
 public:
  HWY_INLINE void read(int lane, const std::byte* first) {
    std::memcpy(&left_.of[lane], first, sizeof(float));
    std::memcpy(&right_.of[lane], first + sizeof(float), sizeof(float));
  }

  [[nodiscard]] HWY_INLINE Floats blend(Floats share) const { return mix_floats(left_.load(), right_.load(), share); }

 private:
  PerLane<float> left_;
  PerLane<float> right_;
};

/// For each lane, the first of the eight voxels around a point.
class Cells {
 public:
  HWY_INLINE void place(const PacketVoxels& voxels, int voxel_size, Ints x, Ints y, Ints z) {
    Store(y * Set(ints, voxels.row_stride_bytes) + ShiftLeftSame(x, voxel_size / 2), ints, offsets_.of);
    Store(z, ints, depths_.of);
  }

  /// Returns the shares of the second voxels.
  HWY_INLINE Points place_around(const PacketVoxels& voxels, int voxel_size, ray::Int3 size, const Points& p) {
    const Straddle x(p.x, size.x, size.x - 2);
    const Straddle y(p.y, size.y, size.y - 2);
    const Straddle z(p.z, size.z, size.z - 1);
    place(voxels, voxel_size, x.first, y.first, z.first);
    return {x.share, y.share, z.share};
  }

  /// That voxel, or the one as many `slices` on.
  [[nodiscard]] HWY_INLINE const std::byte* address(const PacketVoxels& voxels, int lane, int slices) const {
    return (voxels.slices.data() + depths_.of[lane])[slices] + offsets_.of[lane];
  }

 private:
  PerLane<std::int32_t> offsets_;
  PerLane<std::int32_t> depths_;
};

/// Of two rows in each of two slices.
template <class T>
HWY_INLINE Floats trilinear(const Pairs<T> (&rows)[4], const Points& shares) {
  constexpr auto mix_rows = std::is_same_v<T, float> ? mix_floats : mix;
  return mix_rows(mix_rows(rows[0].blend(shares.x), rows[1].blend(shares.x), shares.y),
                  mix_rows(rows[2].blend(shares.x), rows[3].blend(shares.x), shares.y), shares.z);
}

// A gather has one base and reads four bytes at least, so it suits neither scattered slices nor their last voxels.
// Plain loads are as fast, if all are stored before the first is read back as a vector: hence the three loops.
template <class T>
void sample_as(const PacketVoxels& voxels, const ray::VolumeLayout& layout, const Points* HWY_RESTRICT points,
               int count, Floats* HWY_RESTRICT values) {
  const std::ptrdiff_t stride = voxels.row_stride_bytes;
  Points shares[most_samples];
  Cells cells[most_samples];
  for (int i = 0; i < count; ++i) shares[i] = cells[i].place_around(voxels, sizeof(T), layout.size, points[i]);

  Pairs<T> rows[most_samples][4];
  for (int i = 0; i < count; ++i) {
    HWY_UNROLL(1)
    for (int lane = 0; lane < lanes; ++lane) {
      const std::byte* near = cells[i].address(voxels, lane, 0);
      const std::byte* far = cells[i].address(voxels, lane, 1);
      rows[i][0].read(lane, near);
      rows[i][1].read(lane, near + stride);
      rows[i][2].read(lane, far);
      rows[i][3].read(lane, far + stride);
    }
  }

  for (int i = 0; i < count; ++i)
    values[i] = MulAdd(trilinear(rows[i], shares[i]), all(layout.slope), all(layout.intercept));
}

/// The corners of `ray::tetrahedron`, for a `low` corner at least two voxels short of the far faces. They lie whole
/// voxels apart, so they share their weights and their addresses.
template <class T>
void sample_corners_as(const PacketVoxels& voxels, const Points& low, Floats* HWY_RESTRICT stored) {
  static_assert(ray::gradient_reach == 0.5F);
  constexpr ray::Int3 corners[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}};
  const std::ptrdiff_t stride = voxels.row_stride_bytes;
  const Points whole{Floor(low.x), Floor(low.y), Floor(low.z)};
  Cells cells;
  cells.place(voxels, sizeof(T), to_ints(whole.x), to_ints(whole.y), to_ints(whole.z));

  Pairs<T> rows[4][4];
  HWY_UNROLL(1)
  for (int lane = 0; lane < lanes; ++lane) {
    const std::byte* const firsts[] = {cells.address(voxels, lane, 0), cells.address(voxels, lane, 1),
                                       cells.address(voxels, lane, 2)};
    HWY_UNROLL(16)
    for (int i = 0; i < 16; ++i) {
      const auto [x, y, z] = corners[i / 4];
      rows[i / 4][i % 4].read(lane, firsts[z + i / 2 % 2] + (y + i % 2) * stride + x * sizeof(T));
    }
  }
  const Points shares{low.x - whole.x, low.y - whole.y, low.z - whole.z};
  for (int i = 0; i < 4; ++i) stored[i] = trilinear(rows[i], shares);
}

/// Its sampler is chosen at run time, so that the rest is compiled only once for each instruction set.
class Field {
 public:
  Field(const PacketVoxels& voxels, const ray::VolumeLayout& layout) : voxels_(voxels), layout_(layout) {
    visit_voxel_type(voxels.type, [&]<class T>(T /*zero*/) {
      if constexpr (std::is_arithmetic_v<T>) {
        sample_ = sample_as<T>;
        sample_corners_ = sample_corners_as<T>;
      }
    });
  }

  HWY_INLINE void sample(const Points* points, int count, Floats* values) const {
    sample_(voxels_, layout_, points, count, values);
  }

  HWY_INLINE void prefetch(const Points& p) const {
    Cells cells;
    cells.place_around(voxels_, static_cast<int>(voxel_bytes(voxels_.type)), layout_.size, p);
    for (int lane = 0; lane < lanes; ++lane) {
      for (const int slices : {0, 1}) {
        const std::byte* first = cells.address(voxels_, lane, slices);
        // Not into the first cache, where these rows would displace each other.
        __builtin_prefetch(first, 0, 2);
        __builtin_prefetch(first + voxels_.row_stride_bytes, 0, 2);
      }
    }
  }

  /// As `ray::gradient`.
  [[nodiscard]] HWY_INLINE Points gradient(const Points& p) const {
    constexpr float h = ray::gradient_reach;
    const Points low = plus(p, all({-h, -h, -h}));
    const auto is_inside = [](Floats x, int size) HWY_ATTR { return And(x >= Zero(floats), x < all(size - 2)); };
    const ray::Int3 size = layout_.size;
    Floats values[4];
    float scale = 0.5F / h;
    if (AllTrue(floats, And(is_inside(low.x, size.x), And(is_inside(low.y, size.y), is_inside(low.z, size.z))))) {
      sample_corners_(voxels_, low, values);
      scale *= layout_.slope;
    } else {
      const Points corners[] = {plus(p, all({h, -h, -h})), plus(p, all({-h, h, -h})), plus(p, all({-h, -h, h})),
                                plus(p, all({h, h, h}))};
      sample(corners, 4, values);
    }
    const auto& [a, b, c, d] = values;
    return times({(a - b) + (d - c), (b - a) + (d - c), (c - a) + (d - b)}, all(scale));
  }

 private:
  const PacketVoxels& voxels_;
  const ray::VolumeLayout& layout_;
  decltype(&sample_as<float>) sample_ = nullptr;
  decltype(&sample_corners_as<float>) sample_corners_ = nullptr;
};
