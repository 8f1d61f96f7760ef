#pragma once

#include "lamina/detail/kernel.hpp"
#include "ray/cast.hpp"

// Follows one ray from group to group: the loop of a GPU's thread, and of the scalar code on the host.
namespace lamina::ray {

#include "ray/stages/stages-inl.hpp"

template <class Reader, class Sink>
LAMINA_HD void add_glow(const Cast& cast, const Ray& ray, float k, float end, Sink& sink) {
  if constexpr (Reader::has_inline_volumes) {
    LAMINA_UNROLL
    for (int i = 1; i < max_inline_volumes; ++i) {
      if (i == cast.map.glowing_volume) sink.add(glow_sample<Reader>(cast, i, ray, k, end, true));
    }
  } else {
    sink.add(glow_sample<Reader>(cast, cast.map.glowing_volume, ray, k, end, true));
  }
}

/// Passes a ray's steps to a sink. `step_scale` is their length in the frame's steps.
///
/// With `keeps_step`, the rays of a warp wait for each other. Neighbours then meet a surface in the same group, and so
/// share its cost and its texels. A ray that is ahead goes on skipping meanwhile.
///
/// Returns false if the ray meets a volume that the reader cannot draw; see `Cast::redraws_marked_pixels`.
template <class Reader, class Sink>  // NOLINTNEXTLINE(*-cognitive-complexity): a warp must stay in this one loop
LAMINA_HD bool composite_ray(const Cast& cast, const Ray& ray, Sink& sink, float step_scale, bool keeps_step) {
  constexpr bool may_glow = Reader::has_other_volumes && Sink::shades;
  constexpr Int only_main = OccupancyMap::occupied | OccupancyMap::edge | 1U;
  const Float3 per_cell = steps_per_cell(cast.map.grid, ray);
  // It is 0 until the map has said that the group at `k` needs all stages.
  Int cell = 0;
  for (float k = group_of(ray.first);;) {
    if (cell == 0) {
      if (k >= round_up(ray.last)) return true;
      cell = Reader::has_other_volumes ? OccupancyMap::everything : only_main;
      if (cast.map.cells != nullptr) {
        const Skip here = skip_for_composite<may_glow>(cast.map, ray, per_cell, k);
        cell = here.cell;
        if (Reader::has_other_volumes ? !has_any_bit(cell, OccupancyMap::occupied) : !here.stops) {
          if (may_glow && here.stops) add_glow<Reader>(cast, ray, group_of(k), here.next, sink);
          if (may_glow && sink.transmittance <= sink.cutoff) return true;
          cell = 0;
          k = here.next;
        }
      }
    }
    if (keeps_step ? !leads_warp(k * (1.0F / group_steps), cell != 0) : cell == 0) continue;
    if (!Reader::has_other_volumes && (cell | OccupancyMap::edge) != only_main) return false;
    const float group = group_of(k);
    composite_group<Reader>(cast, ray, group, cell, step_scale, true, sink);
    if (!(sink.transmittance > sink.cutoff)) return true;
    k = group + group_steps;
    cell = 0;
  }
}

/// Marches `Count` volumes of a projection, from the one at `first` on, as far as the frame has them. They share the
/// looks at the map. Their number is fixed, so that a GPU keeps their state in registers.
template <class Reader, int Count>
LAMINA_HD void project_ray(const Cast& cast, int first, const Ray& ray, Projection (&projections)[Count]) {
  for (Projection& projection : projections) projection = no_projection();
  if (cast.is_plane || !ray.hits()) return;
  const int count = Count == 1 ? 1 : cast.volume_count - first;
  const Float3 per_cell = steps_per_cell(cast.map.grid, ray);
  float unsampled[Count];
  for (float& step : unsampled) step = -infinity;
  for (float k = round_down(ray.first); k < ray.last;) {
    const CellSpan span = span_at<Reader::takes_only_maxima>(cast.map, ray, per_cell, k);
    k = infinity;
    // All bricks are read before any voxel, so that the waits overlap.
    Visit visits[Count] = {};
    LAMINA_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (i > 0 && i >= count) continue;  // NOLINT(misc-redundant-expression): the first needs no check
      visits[i] = visit_volume<Reader>(cast, first + i, ray, span, projections[i].best, unsampled[i]);
      k = lesser(k, visits[i].next);
      unsampled[i] = visits[i].unsampled;
    }
    LAMINA_UNROLL
    for (int i = 0; i < Count; ++i) {
      project_volume<Reader>(volume_of<Reader>(cast, first + i), ray, visits[i].k, visits[i].at_edge,
                             visits[i].is_needed, projections[i]);
    }
  }
}

/// For one volume. Volumes do not hide each other in a projection, so a ray may take them one after another.
template <class Reader>
LAMINA_HD Projection project_ray(const Cast& cast, int index, const Ray& ray) {
  Projection projections[1];
  project_ray<Reader>(cast, index, ray, projections);
  return projections[0];
}

}  // namespace lamina::ray
