#pragma once

#include "lamina/surfaces.hpp"

namespace lamina::detail {

[[nodiscard]] inline Vec3 to_vec3(const std::array<float, 3>& point) { return {point[0], point[1], point[2]}; }

[[nodiscard]] inline std::array<float, 3> to_floats(const Vec3& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

/// A triangle's normal, with twice its area as length.
[[nodiscard]] Vec3 area_vector(const Mesh& mesh, const std::array<std::uint32_t, 3>& triangle);

/// For each point, the sum of `area_vector` over its triangles.
[[nodiscard]] std::vector<Vec3> point_area_vectors(const Mesh& mesh);

/// `v` with length 1, or some unit vector if it has no length.
[[nodiscard]] inline Vec3 unit_normal(const Vec3& v) { return length(v) > 0 ? normalized(v) : Vec3{0, 0, 1}; }

/// Reverses the triangles if they face inwards, as they do on a mirrored grid.
void face_outwards(Mesh& mesh);

/// Moves all points equally far along their normals, by `limit_mm` at most, until the mesh has this volume.
void restore_volume(Mesh& mesh, double wanted_mm3, double limit_mm);

}  // namespace lamina::detail
