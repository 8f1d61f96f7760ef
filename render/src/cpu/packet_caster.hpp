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

/// The kernels for this CPU's widest vectors, or null ones if it has no SIMD instructions. They cannot merge slabs: a
/// `SlabPass` must have `is_first` set, and they then write only its partials.
[[nodiscard]] TileKernels best_packet_kernels();

}  // namespace lamina::detail
