// The counterpart of ray::cast_pixel for a plane, whose rays are single points. A part of kernels.cpp.

/// As `Ray::keep_between`, which keeps the face that a ray enters by.
HWY_INLINE Mask is_between(Floats x, float rate, float low, float high) {
  return rate <= -1e-30F ? And(x > all(low), x <= all(high)) : And(x >= all(low), x < all(high));
}

/// As `ray::windowed` and then `ray::pack_pixel`, for values that are not NaN.
HWY_INLINE Ints opaque_pixels(const ray::Palette& palette, Floats values) {
  const Floats rising =
      clamp((values - all(palette.window.low)) / all(palette.window.high - palette.window.low), all(0), all(1));
  const Floats place = (palette.inverted ? all(1) - rising : rising) * all(palette.count - 1);
  Points color = all(palette.stops[0]);
  for (int stop = 1; stop < palette.count; ++stop)
    color = times_plus(all(palette.stops[stop] - palette.stops[stop - 1]), clamp(place - all(stop - 1), all(0), all(1)),
                       color);
  const auto byte = [](Floats share)
                        HWY_ATTR { return to_ints(Floor(MulAdd(clamp(share, all(0), all(1)), all(255), all(0.5F)))); };
  return Or(Or(byte(color.x), hn::ShiftLeft<8>(byte(color.y))),
            Or(hn::ShiftLeft<16>(byte(color.z)), Set(ints, ~0xFFFFFF)));
}

void draw_plane(const ray::Cast& cast, const PacketVoxels& voxels, const Rect& tile, std::uint32_t* pixels) {
  constexpr int vectors = PacketCaster::tile_side / lanes;
  static_assert(vectors >= 1 && vectors <= most_samples);
  const ray::Lens& lens = cast.lens;
  const ray::VolumeLayout& layout = cast.volumes[ray::main_role].layout;
  const Field field(voxels, layout);
  const Ints background = Set(ints, static_cast<std::int32_t>(ray::pack_pixel(cast.background)));
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    const Points down = all(lens.down * (static_cast<float>(cast.top + y) + 0.5F - lens.axis_y));
    Points points[vectors];
    Mask inside[vectors];
    for (int i = 0; i < vectors; ++i) {
      const Floats across = Iota(floats, static_cast<float>(tile.x + i * lanes) + 0.5F) - all(lens.axis_x);
      const Points p = plus(all(lens.anchor), times(plus(times(all(lens.right), across), down), all(lens.shift)));
      inside[i] = And(And(is_between(p.x, lens.forward.x, layout.low.x, layout.high.x),
                          is_between(p.y, lens.forward.y, layout.low.y, layout.high.y)),
                      is_between(p.z, lens.forward.z, layout.low.z, layout.high.z));
      points[i] = {IfThenElseZero(inside[i], p.x), IfThenElseZero(inside[i], p.y), IfThenElseZero(inside[i], p.z)};
    }
    Floats values[vectors];
    field.sample(points, vectors, values);
    std::int32_t row[PacketCaster::tile_side];
    for (int i = 0; i < vectors; ++i) {
      const auto shows = RebindMask(ints, AndNot(IsNaN(values[i]), inside[i]));
      StoreU(IfThenElse(shows, opaque_pixels(cast.palette, values[i]), background), ints, row + i * lanes);
    }
    std::memcpy(pixels + static_cast<std::size_t>(y) * cast.width + tile.x, row, sizeof(std::int32_t) * tile.width);
  }
}
