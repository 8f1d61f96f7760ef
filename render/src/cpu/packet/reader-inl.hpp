// The `Reader` of ray/stages/sample-inl.hpp for a vector of rays. A part of kernels.cpp.
//
// A gather instruction has one base and reads four bytes at least, so it suits neither scattered slices nor their last
// voxels. Plain loads into single lanes are as fast.

/// `mix` for voxels of type `T`. Only floats can be NaN.
template <class T>
HWY_INLINE Float mix_voxels(Float a, Float b, Float share) {
  return std::is_same_v<T, float> ? interpolate(a, b, share) : mix(a, b, share);
}

/// Two voxels side by side in a row, for each lane.
template <class T>
class VoxelPairs {
 public:
  HWY_INLINE void read(int lane, const std::byte* first) {
    read_into<std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>>(both_, lane, first);
  }

  template <int Index>
  [[nodiscard]] HWY_INLINE Float voxel() const {
    constexpr int bits = 8 * sizeof(T);
    if constexpr (std::is_signed_v<T>)
      return to_float({hn::ShiftRight<32 - bits>(hn::ShiftLeft<32 - bits*(Index + 1)>(both_.raw))});
    return to_float(Index == 0 ? both_ & splat((1U << bits) - 1) : both_ >> bits);
  }

 private:
  Int both_;
};

template <>
class VoxelPairs<float> {
 public:
  HWY_INLINE void read(int lane, const std::byte* first) {
    read_into<std::int32_t>(voxels_[0], lane, first);
    read_into<std::int32_t>(voxels_[1], lane, first + sizeof(float));
  }

  template <int Index>
  [[nodiscard]] HWY_INLINE Float voxel() const {
    return hn::BitCast(floats, voxels_[Index].raw);
  }

 private:
  Int voxels_[2];
};

/// For each lane, where one voxel is: its slice, and its offset within that.
class VoxelAddresses {
 public:
  /// Lanes that are not active get a slice that may be read, so that no load needs a branch.
  HWY_INLINE void set(const Voxels& voxels, std::uint32_t voxel_size, const Float3& voxel, Bool active) {
    const Int offset =
        to_int(voxel.y) * static_cast<std::uint32_t>(voxels.row_stride_bytes) + (to_int(voxel.x) << voxel_size / 2);
    store_lanes(offset, offsets_.of);
    store_lanes(to_int(select(active, voxel.z, voxels.first_z)), slices_.of);
  }

  /// Sets the first of the eight voxels around a point, and returns the shares of the second voxels.
  HWY_INLINE Float3 set_around(const Field& field, std::uint32_t voxel_size, const Float3& p, Bool active) {
    const Float3 last{static_cast<float>(field.layout.size.x - 1), static_cast<float>(field.layout.size.y - 1),
                      last_slice(field.layout)};
    const Float3 inside{clamp(p.x, 0.0F, last.x), clamp(p.y, 0.0F, last.y), clamp(p.z, 0.0F, last.z)};
    const Float3 first{floor_positive(lesser(inside.x, last.x - 1.0F)), floor_positive(lesser(inside.y, last.y - 1.0F)),
                       floor_positive(inside.z)};
    set(field.voxels, voxel_size, first, active);
    return inside - first;
  }

  /// The trilinear values of some cubes of eight voxels, which begin at `Corners` from that voxel.
  template <class T, Int3... Corners>
  HWY_INLINE void trilinear(const Voxels& voxels, const Float3& shares, Float* values) const {
    constexpr Int3 corners[] = {Corners...};
    constexpr int count = sizeof...(Corners);
    const std::ptrdiff_t stride = voxels.row_stride_bytes;
    VoxelPairs<T> rows[count][4];
    HWY_UNROLL(16)
    for (int lane = 0; lane < lanes; ++lane) {
      const std::byte* const* starts = voxels.slice_starts + slices_.of[lane];
      const std::ptrdiff_t offset = offsets_.of[lane];
      HWY_UNROLL(8)
      for (int i = 0; i < 4 * count; ++i) {
        const auto [x, y, z] = corners[i / 4];
        rows[i / 4][i % 4].read(lane, starts[z + i / 2 % 2] + (offset + (y + i % 2) * stride) + x * sizeof(T));
      }
    }
    HWY_UNROLL(2)
    for (int i = 0; i < count; ++i) {
      Float in_rows[4];
      HWY_UNROLL(4)
      for (int row = 0; row < 4; ++row)
        in_rows[row] = mix_voxels<T>(rows[i][row].template voxel<0>(), rows[i][row].template voxel<1>(), shares.x);
      values[i] = mix_voxels<T>(mix_voxels<T>(in_rows[0], in_rows[1], shares.y),
                                mix_voxels<T>(in_rows[2], in_rows[3], shares.y), shares.z);
    }
  }

 private:
  PerLane<std::int32_t> offsets_;
  PerLane<std::int32_t> slices_;
};

template <class T, int Count>
HWY_NOINLINE void filter_as(const Field& field, const Float3* HWY_RESTRICT points, Float* HWY_RESTRICT values,
                            Bool active) {
  Float3 shares[Count];
  VoxelAddresses firsts[Count];
  for (int i = 0; i < Count; ++i) shares[i] = firsts[i].set_around(field, sizeof(T), points[i], active);
  HWY_UNROLL(1)
  for (int i = 0; i < Count; ++i) firsts[i].template trilinear<T, Int3{}>(field.voxels, shares[i], values + i);
}

/// The corners of a `tetrahedron`, for a `low` corner at least two voxels short of the far faces. They lie whole voxels
/// apart, so they share their weights and their addresses.
template <class T>
HWY_NOINLINE void filter_tetrahedron_as(const Field& field, const Float3& low, Float* HWY_RESTRICT values,
                                        Bool active) {
  const Float3 whole = select(active, Float3{round_down(low.x), round_down(low.y), round_down(low.z)}, Float3{});
  VoxelAddresses first;
  first.set(field.voxels, sizeof(T), whole, active);
  first.trilinear<T, Int3{1, 0, 0}, Int3{0, 1, 0}>(field.voxels, low - whole, values);
  first.trilinear<T, Int3{0, 0, 1}, Int3{1, 1, 1}>(field.voxels, low - whole, values + 2);
}

/// Reads one voxel for each active lane, and writes `Channels` numbers for it. Slices may have any strides.
template <class T, int Channels>
HWY_NOINLINE void read_voxels(const Voxels& voxels, const Float3& voxel, std::uint32_t active,
                              PerLane<float>* numbers) {
  PerLane<std::int32_t> x;
  PerLane<std::int32_t> y;
  PerLane<std::int32_t> z;
  store_lanes(to_int(voxel.x), x.of);
  store_lanes(to_int(voxel.y), y.of);
  store_lanes(to_int(voxel.z), z.of);
  for (int i = 0; i < Channels; ++i) store_lanes(0.0F, numbers[i].of);
  const detail::HostVoxels<T> host{voxels.slices};
  for (; active != 0; active &= active - 1) {
    const int lane = std::countr_zero(active);
    if constexpr (Channels == 1) {
      numbers[0].of[lane] = host.at(x.of[lane], y.of[lane], z.of[lane]);
    } else {
      const ray::Float3 rgb = host.color(x.of[lane], y.of[lane], z.of[lane]);
      numbers[0].of[lane] = rgb.x;
      numbers[1].of[lane] = rgb.y;
      numbers[2].of[lane] = rgb.z;
    }
  }
}

template <Generality Kind>
struct PacketReader : ray::ReaderTraits<Kind> {
  static constexpr bool has_lamps = true;

  static HWY_INLINE Float texel(const Voxels& voxels, const Float3& voxel, Bool active) {
    // In the order of `VoxelType`, as are the other tables.
    static constexpr decltype(&read_voxels<std::uint8_t, 1>) by_type[] = {
        read_voxels<std::uint8_t, 1>, read_voxels<std::int8_t, 1>, read_voxels<std::uint16_t, 1>,
        read_voxels<std::int16_t, 1>, read_voxels<float, 1>,       read_voxels<Rgb8, 1>};
    PerLane<float> numbers;
    by_type[static_cast<int>(voxels.type)](voxels, voxel, bits_of(active), &numbers);
    return load_lanes(numbers.of);
  }

  static HWY_INLINE Float3 color(const Voxels& voxels, const Float3& voxel, Bool active) {
    PerLane<float> rgb[3];
    read_voxels<Rgb8, 3>(voxels, voxel, bits_of(active), rgb);
    return {load_lanes(rgb[0].of), load_lanes(rgb[1].of), load_lanes(rgb[2].of)};
  }

  template <int Count>
  static HWY_INLINE void filter(const Field& field, const Float3 (&points)[Count], Float (&values)[Count],
                                Bool active) {
    static constexpr decltype(&filter_as<std::uint8_t, Count>) by_type[] = {
        filter_as<std::uint8_t, Count>, filter_as<std::int8_t, Count>, filter_as<std::uint16_t, Count>,
        filter_as<std::int16_t, Count>, filter_as<float, Count>};
    by_type[static_cast<int>(field.voxels.type)](field, points, values, active);
  }

  static HWY_INLINE void filter_tetrahedron(const Field& field, const Float3& p, Float (&values)[4], Bool active) {
    static constexpr decltype(&filter_tetrahedron_as<std::uint8_t>) by_type[] = {
        filter_tetrahedron_as<std::uint8_t>, filter_tetrahedron_as<std::int8_t>, filter_tetrahedron_as<std::uint16_t>,
        filter_tetrahedron_as<std::int16_t>, filter_tetrahedron_as<float>};
    const Float3 low{p.x - 0.5F, p.y - 0.5F, p.z - 0.5F};
    const Int3 size = field.layout.size;
    const Bool is_inside = low.x >= 0.0F && low.y >= 0.0F && low.z >= 0.0F && low.x < static_cast<float>(size.x - 2) &&
                           low.y < static_cast<float>(size.y - 2) && low.z < static_cast<float>(size.z - 2);
    if (!any(active && !is_inside)) return by_type[static_cast<int>(field.voxels.type)](field, low, values, active);
    Float3 corners[4];
    tetrahedron(p, corners);
    filter(field, corners, values, active);
  }
};
