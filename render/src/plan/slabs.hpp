#pragma once

#include <vector>

#include "lamina/team.hpp"
#include "plan/cast_plan.hpp"
#include "ray/pixel.hpp"

// How a stack is cut into slabs of slices, and which of them a frame can leave out.
namespace lamina::detail {

/// Keeps a band within the 65,535 rows of blocks that a CUDA launch can have.
inline constexpr int max_band_rows = 1 << 18;

[[nodiscard]] inline std::int64_t partials_per_pixel(const CastPlan& plan) {
  return std::int64_t{plan.cast.supersampling} * plan.cast.supersampling * ray::partials_per_ray(plan.cast);
}

/// The share of one of the `size` members of a team.
[[nodiscard]] SliceRange slices_of_member(int rank, int size, int depth);
/// The slices that this process draws: its share in a team, or else all of them.
[[nodiscard]] SliceRange owned_slices(const Team* team, int depth);

/// The range of the grid's z whose ray steps belong to the slices `own`, which must not be empty.
[[nodiscard]] ray::Range z_range_of(const Placement& placement, SliceRange own);

/// The slices that the steps of `own` read: `own` and a halo to either side.
[[nodiscard]] SliceRange slices_read(const Placement& placement, SliceRange own, double step_mm);
/// The slices of any field of a plan that the steps of the main stack's slices `own` read.
[[nodiscard]] SliceRange slices_read(const CastPlan& plan, const FieldPlan& field, SliceRange own);

/// The bytes that the largest slab of each of the fields `streamed` take together, if each slab has one of the main
/// stack's slices `all`.
[[nodiscard]] std::uint64_t least_slab_bytes(const CastPlan& plan, std::span<const FieldPlan* const> streamed,
                                             SliceRange all);

/// Splits the main stack's slices `all` into as few slabs as it can. One slab of each of the fields `streamed` must
/// together take at most `bytes`, and none may have more than `max_depth` slices. Empty if no slab is small enough.
[[nodiscard]] std::vector<SliceRange> cut_into_slabs(const CastPlan& plan, std::span<const FieldPlan* const> streamed,
                                                     SliceRange all, std::uint64_t bytes, int max_depth);

/// The bytes of GPU memory that one slice takes.
[[nodiscard]] std::uint64_t slice_bytes(const Snapshot& snapshot);

/// False if the camera, the cuts or a slice's thickness keep every ray of the drawn rows out of these slices.
[[nodiscard]] bool may_be_in_view(const ray::Cast& cast, const ray::Range& z);

}  // namespace lamina::detail
