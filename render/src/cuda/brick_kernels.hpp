#pragma once

#include <algorithm>

#include "cuda/textures.hpp"
#include "ray/bricks.hpp"

// The bodies of the kernels that map empty space. See lamina/detail/kernel.hpp.
namespace lamina::detail {

/// One thread a brick: `blocks_x` covers a plane, and `blocks_y` counts planes from `first_plane`.
struct BrickKernel {
  static constexpr unsigned threads = 128;

  ray::BrickGrid grid;
  int first_plane = 0;

  /// False for the threads past a plane's end.
  [[nodiscard]] LAMINA_HD bool find_brick(const ThreadIndex& place, ray::Int3& brick) const {
    const auto in_plane = static_cast<int>(place.block_x * threads + place.thread);
    brick = {in_plane % grid.count.x, in_plane / grid.count.x, first_plane + static_cast<int>(place.block_y)};
    return brick.y < grid.count.y;
  }
};

/// For a `BrickKernel`, and a `WorkQueue`.
template <class Queue, class Kernel>
void launch_on_planes(const Queue& queue, Kernel kernel, int planes) {
  const auto blocks = divide_up<unsigned>(kernel.grid.count.x * kernel.grid.count.y, Kernel::threads);
  for (; planes > 0; planes -= max_grid_rows, kernel.first_plane += max_grid_rows)
    launch(*queue.gpu, kernel, blocks, std::min(planes, max_grid_rows), queue.stream.get());
}

/// Finds the ranges of `field.bricks`, whose grid is the kernel's.
struct RangeKernel : BrickKernel {
  static constexpr const char* name = "the brick range kernel";

  ray::Field field;
  ray::IndexSpan held;
  ray::Range* ranges = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    ray::Int3 brick;
    if (find_brick(place, brick))
      ranges[grid.index(brick)] = ray::brick_range<TextureReader<Access, Generality::any>>(field, held, brick);
  }
};

/// Classifies the cells of `cast.map`, whose grid is the kernel's.
struct ClassifyKernel : BrickKernel {
  static constexpr const char* name = "the cell classification kernel";

  ray::Cast cast;
  std::uint8_t* cells = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    ray::Int3 cell;
    if (find_brick(place, cell)) cells[grid.index(cell)] = ray::classify_cell(cast, cell);
  }
};

/// Seeds the distances from the cells before a distance transform, or stores them in the cells after it.
struct DistancePassKernel : BrickKernel {
  static constexpr const char* name = "the distance pass kernel";

  ray::DistancePass pass;
  bool seeds = false;
  std::uint8_t* cells = nullptr;
  std::uint8_t* distances = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    ray::Int3 cell;
    if (!find_brick(place, cell)) return;
    const std::size_t i = grid.index(cell);
    if (seeds) {
      distances[i] = pass.seed(cells[i]);
    } else {
      cells[i] = pass.with_distance(cells[i], distances[i]);
    }
  }
};

/// The Chebyshev distance separates: one pass along each axis turns marks into distances.
struct DistanceKernel : BrickKernel {
  static constexpr const char* name = "the brick distance kernel";

  ray::Int3 axis;
  const std::uint8_t* from = nullptr;
  std::uint8_t* to = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    ray::Int3 brick;
    if (!find_brick(place, brick)) return;
    const auto along = [&](ray::Int3 v) { return v.x * axis.x + v.y * axis.y + v.z * axis.z; };
    const int behind = along(brick);
    const int ahead = along(grid.count) - 1 - behind;
    const std::size_t stride = grid.index(axis);
    const std::size_t i = grid.index(brick);
    int nearest = from[i];
    for (int r = 1; r < nearest; ++r) {
      if (r <= behind) nearest = ray::lesser(nearest, ray::greater(r, int{from[i - r * stride]}));
      if (r <= ahead) nearest = ray::lesser(nearest, ray::greater(r, int{from[i + r * stride]}));
    }
    to[i] = static_cast<std::uint8_t>(nearest);
  }
};

}  // namespace lamina::detail
