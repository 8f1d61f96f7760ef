#include "surfaces/mesh_geometry.hpp"

#include <algorithm>
#include <utility>

namespace lamina {

double volume_mm3(const Mesh& mesh) {
  double volume = 0;
  for (const auto& triangle : mesh.triangles) {
    const Vec3 from_first = detail::to_vec3(mesh.points_mm[triangle[0]]) - detail::to_vec3(mesh.points_mm.front());
    volume += dot(from_first, detail::area_vector(mesh, triangle));
  }
  return volume / 6;
}

namespace detail {

Vec3 area_vector(const Mesh& mesh, const std::array<std::uint32_t, 3>& triangle) {
  const Vec3 first = to_vec3(mesh.points_mm[triangle[0]]);
  return cross(to_vec3(mesh.points_mm[triangle[1]]) - first, to_vec3(mesh.points_mm[triangle[2]]) - first);
}

std::vector<Vec3> point_area_vectors(const Mesh& mesh) {
  std::vector<Vec3> sums(mesh.points_mm.size());
  for (const auto& triangle : mesh.triangles) {
    const Vec3 area = area_vector(mesh, triangle);
    for (const std::uint32_t corner : triangle) sums[corner] = sums[corner] + area;
  }
  return sums;
}

void face_outwards(Mesh& mesh) {
  if (volume_mm3(mesh) >= 0) return;
  for (auto& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
}

void restore_volume(Mesh& mesh, double wanted_mm3, double limit_mm) {
  // Newton's method. A large mesh needs one step, and a mesh of a few voxels several.
  constexpr int max_steps = 8;
  double moved_mm = 0;
  double missing_mm3 = wanted_mm3 - volume_mm3(mesh);
  for (int step = 0; step < max_steps; ++step) {
    if (std::abs(missing_mm3) < 1e-3 * wanted_mm3) return;
    const std::vector<Vec3> areas = point_area_vectors(mesh);
    double area_mm2 = 0;
    for (const Vec3& area : areas) area_mm2 += length(area) / 6;
    if (!(area_mm2 > 0)) return;
    const double offset_mm = std::clamp(missing_mm3 / area_mm2, -limit_mm - moved_mm, limit_mm - moved_mm);
    auto earlier_points = mesh.points_mm;
    for (std::size_t i = 0; i < areas.size(); ++i)
      mesh.points_mm[i] = to_floats(to_vec3(mesh.points_mm[i]) + unit_normal(areas[i]) * offset_mm);
    moved_mm += offset_mm;
    const double missed_before_mm3 = std::exchange(missing_mm3, wanted_mm3 - volume_mm3(mesh));
    if (std::abs(missing_mm3) < std::abs(missed_before_mm3)) continue;
    // A thin part has turned inside out.
    mesh.points_mm = std::move(earlier_points);
    return;
  }
}

}  // namespace detail
}  // namespace lamina
