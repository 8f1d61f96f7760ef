#include "plan/slabs.hpp"

#include <algorithm>
#include <array>

#include "lamina/detail/gpu.hpp"
#include "plan/cast_geometry.hpp"
#include "plan/to_float.hpp"
#include "ray/bricks.hpp"
#include "scene/resolve.hpp"

namespace lamina {
namespace detail {
namespace {

std::vector<SliceRange> slabs_of(SliceRange all, int count) {
  std::vector<SliceRange> slabs;
  for (int first = all.first; first < all.end(); first += count)
    slabs.push_back({first, std::min(count, all.end() - first)});
  return slabs;
}

// Of the part of the frame's box within a range of z, with a margin to each side.
std::array<Vec3, 8> slab_corners(const ray::Cast& cast, const ray::Range& z, const Vec3& margin) {
  return box_corners(Vec3{cast.low.x, cast.low.y, std::max(z.low, cast.low.z)} - margin,
                     Vec3{cast.high.x, cast.high.y, std::min(z.high, cast.high.z)} + margin);
}

// Of the largest slab of each field; unset if one has more than `max_depth` slices.
std::optional<std::uint64_t> bytes_of_slabs(const CastPlan& plan, std::span<const FieldPlan* const> streamed,
                                            const std::vector<SliceRange>& slabs, int max_depth) {
  std::uint64_t total = 0;
  for (const FieldPlan* field : streamed) {
    int depth = 0;
    for (const SliceRange own : slabs) depth = std::max(depth, slices_read(plan, *field, own).count);
    if (depth > max_depth) return std::nullopt;
    total += depth * slice_bytes(field->input->snapshot);
  }
  return total;
}

}  // namespace

SliceRange slices_of_member(int rank, int size, int depth) {
  const auto start_of = [&](int member) { return static_cast<int>(std::int64_t{depth} * member / size); };
  return {start_of(rank), start_of(rank + 1) - start_of(rank)};
}

SliceRange owned_slices(const Team* team, int depth) {
  return team == nullptr ? SliceRange{0, depth} : slices_of_member(team->rank(), team->size(), depth);
}

ray::Range z_range_of(const Placement& placement, SliceRange own) {
  const auto floor_of = [&](int z) { return static_cast<float>(placement.slice(z).z_begin); };
  return {own.first == 0 ? -ray::infinity : floor_of(own.first),
          own.end() == placement.extent().depth ? ray::infinity : floor_of(own.end())};
}

SliceRange slices_read(const Placement& placement, SliceRange own, double step_mm) {
  if (own.count == 0) return own;
  // A step looks up to two steps back for a mask's surface, and a gradient half a voxel further.
  const double reach = 2.5 * step_mm * units_per_mm(placement).z + 1;
  const ray::Range z = z_range_of(placement, own);
  int first = own.first;
  int last = own.end() - 1;
  while (first > 0 && placement.slice(first).origin.z > z.low - reach) --first;
  while (last + 1 < placement.extent().depth && placement.slice(last).origin.z < z.high + reach) ++last;
  return {first, last - first + 1};
}

SliceRange slices_read(const CastPlan& plan, const FieldPlan& field, SliceRange own) {
  const Placement& main = plan.main().placement();
  const ray::Cast& cast = plan.cast;
  if (field.input == &plan.main()) return slices_read(main, own, cast.step_mm);
  const Placement& placement = field.input->placement();
  double low = INFINITY;
  double high = -low;
  for (const Vec3& corner : slab_corners(cast, z_range_of(main, own), {})) {
    low = std::min(low, placement.to_grid(main.to_patient(corner)).z);
    high = std::max(high, placement.to_grid(main.to_patient(corner)).z);
  }
  // Samples lie up to three steps from a step's start, a label's outline looks aside, and gradients read further.
  const double steps = 3 + (cast.source.is_slice() ? std::abs(cast.source.shift_x) * cast.outline_pixels : 0);
  const double reach = steps * cast.step_mm * units_per_mm(placement).z + std::max(1.5, field.filter_slices + 0.5);
  const ray::IndexSpan near =
      ray::slices_between(field.tables->layout, static_cast<float>(low - reach), static_cast<float>(high + reach));
  // The filter counts slices, which on an uneven grid may be more than a unit apart.
  const int margin = placement.is_regular() ? 0 : field.filter_slices;
  const int first = std::max(0, near.first - margin);
  const int last = std::min(placement.extent().depth - 1, near.last + margin);
  return {first, last - first + 1};
}

std::uint64_t slice_bytes(const Snapshot& snapshot) {
  return texel_bytes(snapshot.voxel_type()) * snapshot.extent().width * snapshot.extent().height;
}

std::vector<SliceRange> cut_into_slabs(const CastPlan& plan, std::span<const FieldPlan* const> streamed, SliceRange all,
                                       std::uint64_t bytes, int max_depth) {
  const auto fits = [&](int i) {
    return bytes_of_slabs(plan, streamed, slabs_of(all, i + 1), max_depth).value_or(UINT64_MAX) <= bytes;
  };
  // The search ends on a size that was found to fit, although a larger slab need not always take more.
  const int count = ray::count_leading(all.count, fits);
  return count == 0 ? std::vector<SliceRange>() : slabs_of(all, count);
}

std::uint64_t least_slab_bytes(const CastPlan& plan, std::span<const FieldPlan* const> streamed, SliceRange all) {
  return bytes_of_slabs(plan, streamed, slabs_of(all, 1), max_slice_count).value_or(0);
}

bool may_be_in_view(const ray::Cast& cast, const ray::Range& z) {
  // A radiograph's batch of views sees every slab.
  if (cast.view_sources != nullptr) return true;
  const ray::RaySource& source = cast.source;
  const Vec3 right = to_double(source.right);
  const Vec3 down = to_double(source.down);
  const Vec3 forward = to_double(source.forward);
  // A step that begins in the slab may end beyond it.
  const double reach = length({right.z, down.z, forward.z}) + 0.01;
  std::array<Vec3, 8> corners = slab_corners(cast, z, {0.01, 0.01, reach});
  for (const ray::Cuts::Plane& plane : std::span(cast.cuts.planes, cast.cuts.count)) {
    if (std::ranges::all_of(corners, [&](const Vec3& p) { return dot(p, to_double(plane.normal)) < plane.offset; }))
      return false;
  }

  // Convert the corners to the camera's axes: steps to the right, down and forward.
  for (Vec3& p : corners) {
    const Vec3 offset = p - to_double(source.anchor);
    p = Vec3{dot(offset, cross(down, forward)), dot(offset, cross(forward, right)), dot(offset, cross(right, down))} /
        dot(forward, cross(right, down));
  }
  const auto all_are = [&](const auto& is_outside) { return std::ranges::all_of(corners, is_outside); };
  const auto lies_beside = [&](double Vec3::*axis, double shift, double tangent, double first_pixel, double end_pixel) {
    return all_are([&](const Vec3& p) { return p.*axis < (first_pixel - 1) * (shift + tangent * p.z); }) ||
           all_are([&](const Vec3& p) { return p.*axis > (end_pixel + 1) * (shift + tangent * p.z); });
  };
  const ray::Range depths = source.is_slice() ? source.slab : ray::Range{-source.eye_distance, ray::infinity};
  return !all_are([&](const Vec3& p) { return p.z < depths.low; }) &&
         !all_are([&](const Vec3& p) { return p.z > depths.high; }) &&
         !lies_beside(&Vec3::x, source.shift_x, source.tangent_x, -source.axis_x,
                      static_cast<double>(cast.width) - source.axis_x) &&
         !lies_beside(&Vec3::y, source.shift_y, source.tangent_y, static_cast<double>(cast.top) - source.axis_y,
                      static_cast<double>(cast.top + cast.height) - source.axis_y);
}

}  // namespace detail

SliceRange slices_to_hold(const Team& team, const Placement& placement, std::optional<double> step_mm) {
  return detail::slices_read(placement, detail::owned_slices(&team, placement.extent().depth),
                             step_mm.value_or(detail::default_step_mm(placement)));
}

}  // namespace lamina
