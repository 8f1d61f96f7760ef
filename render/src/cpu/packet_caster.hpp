#pragma once

#include "lamina/extent.hpp"
#include "ray/path.hpp"
#include "ray/pixel.hpp"

namespace lamina::detail {

/// Neighbouring rays read the same voxels, so a thread takes a square of them.
inline constexpr int tile_side = 32;

/// They do what `ray::cast_pixel` and `ray::trace_pixel` do, for each pixel of a tile. The tile has at most `tile_side`
/// pixels along each side, and lies within one view.
struct TileKernels {
  void (*cast)(const ray::Cast&, const Rect& tile, const ray::Output&, const ray::SlabPass&) = nullptr;
  void (*trace)(const ray::Cast&, const Rect& tile, const ray::PathBatch&) = nullptr;
};

/// With a ray in each lane of this CPU's widest vectors; null if it has none that serve. A slab's pass must be the
/// first, and then only its partials are written.
[[nodiscard]] TileKernels best_packet_kernels();

}  // namespace lamina::detail
