#pragma once

#include "lamina/detail/kernel.hpp"
#include "lamina/volume_texture.hpp"
#include "ray/cast.hpp"

// The bodies of the renderer's kernels. See lamina/detail/kernel.hpp.
namespace lamina::detail {

/// Exact texels.
template <class Access>
struct TextureVoxels {
  unsigned long long nearest = 0;
  VoxelType type = VoxelType::uint8;

  [[nodiscard]] LAMINA_HD float at(int x, int y, int z) const {
    // The texture unit widens integers to 32 bits.
    if (type == VoxelType::float32) return Access::template fetch<float>(nearest, x, y, z);
    return static_cast<float>(Access::template fetch<int>(nearest, x, y, z));
  }
};

/// A uniform stack, interpolated by the texture unit.
template <class Access>
struct FilteredField {
  static constexpr int batch = 4;

  unsigned long long linear = 0;
  float slope = 1;
  float intercept = 0;
  float last_z = 0;  // the array may have more slices than the stack

  [[nodiscard]] LAMINA_HD float at(ray::Float3 p) const {
    return Access::sample(linear, p.x + 0.5F, p.y + 0.5F, ray::lesser(last_z, p.z) + 0.5F) * slope + intercept;
  }

  [[nodiscard]] static LAMINA_HD bool contains(ray::Float3 /*p*/) { return true; }
};

/// Casts one ray a thread. A block is a square of pixels, so that its rays share texels and end together.
template <bool Mip, bool Filtered>
struct CastKernel {
  static constexpr const char* name = Mip ? (Filtered ? "the MIP kernel" : "the exact MIP kernel")
                                          : (Filtered ? "the composite kernel" : "the exact composite kernel");
  static constexpr unsigned side = 8;
  static constexpr unsigned threads = side * side;

  ray::Cast cast;
  VolumeTexture texture;
  std::uint32_t* pixels = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadPlace& place) const {
    const auto x = static_cast<int>(place.block_x * side + place.thread % side);
    const auto y = static_cast<int>(place.block_y * side + place.thread / side);
    if (x >= cast.width || y >= cast.height) return;
    pixels[static_cast<std::size_t>(y) * cast.width + x] = ray::cast_pixel<Mip>(cast, field<Access>(), x, y);
  }

 private:
  template <class Access>
  [[nodiscard]] LAMINA_HD auto field() const {
    const ray::VolumeLayout& layout = cast.layout;
    if constexpr (Filtered) {
      return FilteredField<Access>{texture.linear, texture.linear_scale * layout.slope, layout.intercept,
                                   static_cast<float>(layout.size.z - 1)};
    } else {
      return ray::SlicedField<TextureVoxels<Access>>{{texture.nearest, texture.voxel_type}, layout};
    }
  }
};

/// One thread a brick: `blocks_x` covers a layer, and `blocks_y` counts layers from `first_layer`.
struct BrickKernel {
  static constexpr unsigned threads = 128;

  ray::BrickGrid grid;
  int first_layer = 0;

  /// False for the threads past a layer's end.
  [[nodiscard]] LAMINA_HD bool find_brick(const ThreadPlace& place, ray::Int3& brick) const {
    const auto in_layer = static_cast<int>(place.block_x * threads + place.thread);
    brick = {in_layer % grid.count.x, in_layer / grid.count.x, first_layer + static_cast<int>(place.block_y)};
    return brick.y < grid.count.y;
  }
};

struct RangeKernel : BrickKernel {
  static constexpr const char* name = "the brick range kernel";

  ray::VolumeLayout layout;
  VolumeTexture texture;
  ray::Range* ranges = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadPlace& place) const {
    ray::Int3 brick;
    if (!find_brick(place, brick)) return;
    const TextureVoxels<Access> voxels{texture.nearest, texture.voxel_type};
    ranges[grid.index(brick)] = ray::brick_range(voxels, layout, grid, brick);
  }
};

struct MarkKernel : BrickKernel {
  static constexpr const char* name = "the brick marking kernel";

  const ray::Range* ranges = nullptr;
  const ray::Range* shown = nullptr;
  int shown_count = 0;
  std::uint8_t* marks = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadPlace& place) const {
    ray::Int3 brick;
    if (!find_brick(place, brick)) return;
    const std::size_t i = grid.index(brick);
    marks[i] = ray::meets_any(ranges[i], shown, shown_count) ? 0 : ray::farthest_distance;
  }
};

/// The Chebyshev distance separates: one pass along each axis turns marks into distances.
struct SpreadKernel : BrickKernel {
  static constexpr const char* name = "the brick distance kernel";

  ray::Int3 axis;
  const std::uint8_t* from = nullptr;
  std::uint8_t* to = nullptr;

  template <class Access>
  LAMINA_HD void run(const ThreadPlace& place) const {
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
