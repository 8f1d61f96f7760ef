// Stage 1, skip: finds a ray's next group of steps that may show, in the `OccupancyMap`.

/// The nearest point of a grid, in bricks, whose coordinates round down to those of a brick.
LAMINA_LANES Float3 within_grid(const Float3& p, const ray::Float3& last_brick) {
  return {clamp(p.x, 0.0F, last_brick.x), clamp(p.y, 0.0F, last_brick.y), clamp(p.z, 0.0F, last_brick.z)};
}

LAMINA_LANES Int index_of(const BrickGrid& grid, const Float3& p) {
  return (floor_to_int(p.z) * static_cast<std::uint32_t>(grid.count.y) + floor_to_int(p.y)) *
             static_cast<std::uint32_t>(grid.count.x) +
         floor_to_int(p.x);
}

/// The index of the brick that holds a point of the grid.
LAMINA_LANES Int brick_at(const BrickGrid& grid, const Float3& p) {
  const Float3 in_bricks = (p - splat(grid.origin)) * quotient(1.0F, static_cast<float>(grid.side));
  return index_of(grid, within_grid(in_bricks, last_brick_of(grid)));
}

/// How many steps cross one cell along an axis. It has the sign of `step`, and is finite so that no product is NaN.
LAMINA_LANES Float steps_per_cell(Float step, float side) {
  return quotient(side, select(step < 0.0F, lesser(step, -1e-20F), greater(step, 1e-20F)));
}

LAMINA_LANES Float3 steps_per_cell(const BrickGrid& grid, const Ray& ray) {
  const auto side = static_cast<float>(grid.side);
  return {steps_per_cell(ray.step.x, side), steps_per_cell(ray.step.y, side), steps_per_cell(ray.step.z, side)};
}

/// What the map has at one point of a ray.
struct MapLookup {
  Float t;
  /// From that point to the low corner of its cell, in cells.
  Float3 to_corner;
  Int index;
  Int cell;
};

LAMINA_LANES MapLookup look_up(const OccupancyMap& map, const Ray& ray, Float t) {
  const Float3 point = ray.at(t) * map.cells_per_unit + splat(map.cell_offset);
  const Float3 inside = within_grid(point, map.last_cell);
  const Float3 cell{floor_positive(inside.x), floor_positive(inside.y), floor_positive(inside.z)};
  const Int index = index_of(map.grid, inside);
  return {t, cell - point, index, gather(map.cells, index)};
}

LAMINA_LANES Float steps_to_face(Float to_corner, Float per_cell, Float distance) {
  // To the cell's centre, and on from there.
  return (to_corner + 0.5F) * per_cell + (distance - 0.5F) * magnitude(per_cell);
}

/// Just before the first t at which a ray may lie `distance` or more cells from `here`.
LAMINA_LANES Float t_beyond(const MapLookup& here, const Float3& per_cell, Float distance) {
  const Float steps = lesser(lesser(steps_to_face(here.to_corner.x, per_cell.x, distance),
                                    steps_to_face(here.to_corner.y, per_cell.y, distance)),
                             steps_to_face(here.to_corner.z, per_cell.z, distance));
  constexpr float rounding_margin = 0.02F;
  return lesser(here.t - rounding_margin + steps, max_t);
}

LAMINA_LANES Float group_of(Float k) { return round_down(k * (1.0F / group_steps)) * group_steps; }

/// What a ray of a composite does after one look at the map.
struct Skip {
  /// The group that holds its step may show, and `cell` says what is there.
  Bool stops;
  Int cell;
  /// Where it looks next. In a dark cell, all groups before that step have only the glow.
  Float next;
};

/// Looks at the ends of steps. A step between two empty cells is empty: they touch, so their values lie between the
/// same two that show. `k` is a step, and the map is read at its start; or it is a step plus a half, whose start is
/// known to be empty, and the map is read at its end.
template <bool MayGlow>
LAMINA_LANES Skip skip_for_composite(const OccupancyMap& map, const Ray& ray, const Float3& per_cell, Float k) {
  const Float end = round_up(k);
  const MapLookup here = look_up(map, ray, ray.start_of(end));
  const Float beyond = t_beyond(here, per_cell, to_float(here.cell & splat(OccupancyMap::low_bits)));
  const Bool stops = has_any_bit(here.cell, OccupancyMap::occupied | OccupancyMap::dark);
  Float after_stop = group_of(k) + group_steps;
  if (MayGlow && map.has_dark_cells) {
    after_stop = select(has_any_bit(here.cell, OccupancyMap::occupied), after_stop,
                        clamp(group_of(beyond), after_stop, group_of(k) + map.glow_steps));
  }
  return {stops, here.cell, select(stops, after_stop, greater(end + 1.0F, round_up(beyond)) - 0.5F)};
}
