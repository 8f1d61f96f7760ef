#pragma once

#include <vector>

#include "lamina/scene.hpp"
#include "lamina/snapshot.hpp"
#include "ray/cast.hpp"

namespace lamina::detail {

/// A transfer function in the form that rays read.
struct TransferTable {
  std::vector<ray::Segment> segments;
  /// The values that can change the picture, ascending and disjoint.
  std::vector<ray::Range> shown;
  /// The least change of value that takes the opacity or a colour through its whole range; 0 for a step.
  double steepest_ramp = INFINITY;
};

/// For a resolved scene.
[[nodiscard]] TransferTable make_transfer_table(const Scene& scene);

/// A frame worked out for any back end, which points `cast` at its own copies of the tables and adds its bricks.
struct CastPlan {
  Mode mode = Mode::composite;
  ray::Cast cast;
  TransferTable transfer;
  std::vector<ray::SliceLayout> slices;
};

/// For a resolved scene.
[[nodiscard]] CastPlan make_cast_plan(const Scene& scene, const Snapshot& snapshot);

[[nodiscard]] ray::BrickGrid make_brick_grid(const ray::VolumeLayout& layout, int side);

/// The layers of bricks that read a slice which changed after version `seen`, in ascending order.
[[nodiscard]] std::vector<int> stale_layers(const CastPlan& plan, const ray::BrickGrid& grid, const Snapshot& snapshot,
                                            Version seen);

/// What is left of the light is then under half of the last bit of a pixel.
inline constexpr float early_termination = 1.0F / 512;

}  // namespace lamina::detail
