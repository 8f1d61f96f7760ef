#pragma once

#include "cuda/segment_walk.hpp"
#include "lamina/detail/kernel.hpp"
#include "ray/march.hpp"

namespace lamina::detail {

using ray::Generality;

/// The `Reader` of ray/stages/sample-inl.hpp for a GPU's textures.
template <class Access, Generality Kind>
struct TextureReader : ray::ReaderTraits<Kind> {
  using Traits = ray::ReaderTraits<Kind>;
  template <class>
  using Integrator = ray::SegmentWalk;

  [[nodiscard]] static LAMINA_HD ray::Float3 color(const ray::Voxels& voxels, ray::Float3 voxel, bool /*active*/) {
    const Vector16 texel = Access::fetch_color(voxels.nearest, voxel.x, voxel.y, voxel.z - voxels.first_z);
    return {static_cast<float>(texel.words[0]), static_cast<float>(texel.words[1]), static_cast<float>(texel.words[2])};
  }

  [[nodiscard]] static LAMINA_HD float texel(const ray::Voxels& voxels, ray::Float3 voxel, bool active) {
    if (Traits::reads_any_stack && voxels.type == VoxelType::rgb8) return ray::brightness(color(voxels, voxel, active));
    // The texture unit widens integers to 32 bits.
    if (voxels.type == VoxelType::float32)
      return Access::template fetch<float>(voxels.nearest, voxel.x, voxel.y, voxel.z - voxels.first_z);
    return static_cast<float>(Access::template fetch<int>(voxels.nearest, voxel.x, voxel.y, voxel.z - voxels.first_z));
  }

  template <int Count>
  static LAMINA_HD void filter(const ray::Field& field, const ray::Float3 (&points)[Count], float (&values)[Count],
                               bool /*active*/) {
    LAMINA_UNROLL
    for (int i = 0; i < Count; ++i)
      values[i] =
          Access::sample(field.voxels.linear, points[i].x + 0.5F, points[i].y + 0.5F, texture_z(field, points[i].z));
  }

  static LAMINA_HD void filter_tetrahedron(const ray::Field& field, ray::Float3 p, float (&values)[4],
                                           bool /*active*/) {
    const float low_z = texture_z(field, p.z - 0.5F);
    const float high_z = texture_z(field, p.z + 0.5F);
    const unsigned long long texture = field.voxels.linear;
    values[0] = Access::sample(texture, p.x + 1, p.y, low_z);
    values[1] = Access::sample(texture, p.x, p.y + 1, low_z);
    values[2] = Access::sample(texture, p.x, p.y, high_z);
    values[3] = Access::sample(texture, p.x + 1, p.y + 1, high_z);
  }

 private:
  // The array may have more slices than the stack. Taking off a slab's first slice is exact, so the texture unit finds
  // the same weights in a slab as in the whole stack.
  [[nodiscard]] static LAMINA_HD float texture_z(const ray::Field& field, float z) {
    const float in_stack = ray::lesser(field.voxels.last_z, z) + 0.5F;
    return Traits::is_plain ? in_stack : in_stack - field.voxels.first_z;
  }
};

}  // namespace lamina::detail
