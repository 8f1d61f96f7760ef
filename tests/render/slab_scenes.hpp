#pragma once

#include <random>

#include "render/pictures.hpp"

// The stack and the scenes for tests that draw a picture in parts.
namespace lamina::test {

inline constexpr Extent swirl_extent{40, 36, 90};

inline double swirl_at(Vec3 p) {
  return std::max(0.0, 200 * std::cos(p.x / 5) * std::cos(p.y / 4 + p.z / 9) * std::cos(p.z / 6));
}

inline Stack swirl(VoxelType type, bool is_uneven) {
  Geometry geometry = centred(swirl_extent);
  for (int z = 0; is_uneven && z < swirl_extent.depth; ++z)
    geometry.slice_positions_mm.push_back({-19.5, -25 + 0.2 * z, z < 30 ? 0.4 * z - 30 : z - 48.0 + (z > 60 ? 9 : 0)});
  return stack_of(type, swirl_extent, geometry, swirl_at);
}

/// Every mode but `cinematic`, from the six sides, from inside and from anywhere.
inline std::vector<Scene> slab_scenes() {
  const Scene base{.size = {24, 32},
                   .transfer_function = {{{20, 0}, {90, 0.05}, {190, 0.6}}, {{20, {1, 0, 0}}, {190, {0, 1, 1}}}},
                   .window = Window{220, 110},
                   .isosurface = {90},
                   .background = std::nullopt};
  std::vector<Scene> scenes;
  std::mt19937 random(8);
  std::uniform_real_distribution<double> angle(-90, 90);
  // One after the other, since compilers evaluate arguments in different orders.
  const auto turn = [&](Camera& camera) {
    const double elevation = angle(random);
    camera.orbit(angle(random), elevation);
  };
  for (const Mode mode : {Mode::composite, Mode::mip}) {
    for (int i = 0; i < 8; ++i) {
      Scene& scene = scenes.emplace_back(base);
      scene.mode = mode;
      scene.camera.look_from(static_cast<View>(i % 6));
      if (i == 1) scene.camera.projection = Projection::orthographic;
      if (i == 6) scene.camera = {.distance_mm = 2, .field_of_view_deg = 120};
      if (i == 7) turn(scene.camera);
    }
  }
  for (const Mode mode : {Mode::minip, Mode::mean, Mode::iso, Mode::slice, Mode::slice, Mode::composite}) {
    Scene& scene = scenes.emplace_back(base);
    scene.mode = mode;
    turn(scene.camera);
    if (mode == Mode::minip) scene.window = {220, 50};
    if (scenes.size() % 2 == 0) scene.slab = {12, Mode::mean};
  }
  scenes.back().supersampling = 2;
  scenes.back().step_mm = 2.5;
  scenes.back().clip_planes = {{{0, 0, 5}, {0.2, 0, -1}}};
  return scenes;
}

inline void expect_alike(const Frame& parts, const Frame& whole, const Scene& scene) {
  ASSERT_GT(lit_pixels(whole), 20);
  EXPECT_GE(psnr_db(parts, whole), 50) << to_json(scene);
  EXPECT_LE(largest_difference(parts, whole), scene.mode == Mode::mip ? 0 : 3) << to_json(scene);
}

}  // namespace lamina::test
