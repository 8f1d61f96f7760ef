#pragma once

#include "ray/maths.hpp"

// A field gives the rescaled value at any point of the stack's grid (see Placement):
//
//   float at(Float3) const;         // clamped to the nearest voxels, wherever the point is
//   bool contains(Float3) const;    // for a point within the grid's bounds
//   static constexpr int batch;     // how many samples are worth reading before the first is used
//
// It reads `Voxels`, whose `float at(int x, int y, int z)` is a stored number.
namespace lamina::ray {

/// Where one slice lies on the grid, and its rescale.
struct SliceLayout {
  Float3 origin;
  float z_begin = 0;
  float z_end = 0;
  float slope = 1;
  float intercept = 0;
  bool gap_after = false;

  bool operator==(const SliceLayout&) const = default;
};

struct VolumeLayout {
  Int3 size;
  Float3 low;
  Float3 high;
  /// Slice z lies at (0, 0, z).
  bool regular = true;
  /// Regular, with one rescale for all slices.
  bool uniform = true;
  float slope = 1;
  float intercept = 0;
  const SliceLayout* slices = nullptr;

  /// The last slice at or below `z`, or else the first.
  [[nodiscard]] LAMINA_HD int slice_below(float z) const {
    if (regular) return static_cast<int>(clamp(z, 0.0F, static_cast<float>(size.z - 1)));
    return greater(0, count_leading(size.z, [&](int i) { return slices[i].origin.z <= z; }) - 1);
  }
};

/// The two voxels around a coordinate, and the share of the second.
struct Straddle {
  LAMINA_HD Straddle(float coordinate, int size) {
    const float inside = clamp(coordinate, 0.0F, static_cast<float>(size - 1));
    first = static_cast<int>(inside);
    second = lesser(first + 1, size - 1);
    share = inside - static_cast<float>(first);
  }

  int first;
  int second;
  float share;
};

template <class Voxels>
LAMINA_HD float bilinear(const Voxels& voxels, const Straddle& x, const Straddle& y, int z) {
  return mix(mix(voxels.at(x.first, y.first, z), voxels.at(x.second, y.first, z), x.share),
             mix(voxels.at(x.first, y.second, z), voxels.at(x.second, y.second, z), x.share), y.share);
}

/// Trilinear interpolation of a uniform stack.
template <class Voxels>
struct UniformField {
  static constexpr int batch = 2;

  Voxels voxels;
  VolumeLayout layout;

  [[nodiscard]] LAMINA_HD float at(Float3 p) const {
    const Straddle x(p.x, layout.size.x);
    const Straddle y(p.y, layout.size.y);
    const Straddle z(p.z, layout.size.z);
    return mix(bilinear(voxels, x, y, z.first), bilinear(voxels, x, y, z.second), z.share) * layout.slope +
           layout.intercept;
  }

  [[nodiscard]] static LAMINA_HD bool contains(Float3 /*p*/) { return true; }
};

/// Any stack: each of two neighbouring slices is sampled in its own plane and rescaled, and then they are blended.
template <class Voxels>
struct SlicedField {
  static constexpr int batch = 1;

  Voxels voxels;
  VolumeLayout layout;

  [[nodiscard]] LAMINA_HD float at(Float3 p) const {
    const int z = layout.slice_below(p.z);
    if (z + 1 == layout.size.z) return in_slice(p, z);
    const SliceLayout& below = layout.slices[z];
    const SliceLayout& above = layout.slices[z + 1];
    const float share = clamp((p.z - below.origin.z) / (above.origin.z - below.origin.z), 0.0F, 1.0F);
    if (below.gap_after) return in_slice(p, share < 0.5F ? z : z + 1);
    return mix(in_slice(p, z), in_slice(p, z + 1), share);
  }

  [[nodiscard]] LAMINA_HD bool contains(Float3 p) const {
    if (layout.regular) return true;
    constexpr float reach = 0.501F;
    int z = layout.slice_below(p.z);
    if (z + 1 < layout.size.z && p.z > layout.slices[z].z_end && p.z < layout.slices[++z].z_begin) return false;
    const Float3 in_plane = p - layout.slices[z].origin;
    return in_plane.x >= -reach && in_plane.x <= static_cast<float>(layout.size.x - 1) + reach &&
           in_plane.y >= -reach && in_plane.y <= static_cast<float>(layout.size.y - 1) + reach;
  }

 private:
  [[nodiscard]] LAMINA_HD float in_slice(Float3 p, int z) const {
    const SliceLayout& slice = layout.slices[z];
    const Straddle x(p.x - slice.origin.x, layout.size.x);
    const Straddle y(p.y - slice.origin.y, layout.size.y);
    return bilinear(voxels, x, y, z) * slice.slope + slice.intercept;
  }
};

/// Central differences a voxel to either side, along the grid's axes.
template <class Field>
LAMINA_HD Float3 gradient(const Field& field, Float3 p) {
  return {field.at({p.x + 1, p.y, p.z}) - field.at({p.x - 1, p.y, p.z}),
          field.at({p.x, p.y + 1, p.z}) - field.at({p.x, p.y - 1, p.z}),
          field.at({p.x, p.y, p.z + 1}) - field.at({p.x, p.y, p.z - 1})};
}

}  // namespace lamina::ray
