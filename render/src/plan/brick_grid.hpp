#pragma once

#include <vector>

#include "lamina/snapshot.hpp"
#include "ray/bricks.hpp"

// Lays out the bricks of a stack and the cells of an occupancy map. Layouts here point into host memory.
namespace lamina::detail {

inline constexpr int smallest_brick_side = 4;

[[nodiscard]] inline ray::IndexSpan span_of(SliceRange slices) { return {slices.first, slices.end() - 1}; }

/// The bricks of a stack, limited to the planes of bricks that contain the slices `held`.
[[nodiscard]] ray::BrickGrid make_brick_grid(const ray::StackLayout& layout, int side, SliceRange held);

/// The cells of a frame's map: the main stack's bricks, and more where other volumes reach beyond that stack.
[[nodiscard]] ray::BrickGrid make_cell_grid(const ray::Cast& cast, const ray::StackLayout& main, int side,
                                            SliceRange held);

/// Notes in each volume whether its bricks are the map's cells.
void match_bricks_to_cells(std::vector<ray::Volume>& volumes, const ray::BrickGrid& cells);

/// The distance transforms that turn the classified cells of a cast into its map.
[[nodiscard]] std::vector<ray::DistancePass> distance_passes(const ray::Cast& cast);

/// The planes of bricks that read a slice which changed after version `seen`, in ascending order.
[[nodiscard]] std::vector<int> stale_planes(const ray::StackLayout& layout, const ray::Bricks& bricks, SliceRange held,
                                            const Snapshot& snapshot, Version seen);

}  // namespace lamina::detail
