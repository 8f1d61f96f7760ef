#include "plan/light_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plan/cast_geometry.hpp"
#include "plan/to_float.hpp"

namespace lamina {

std::vector<Light> studio_lights() {
  return {
      {.azimuth_deg = -49.6, .elevation_deg = 35.5, .color = {1, 0.96, 0.9}, .radius_deg = 9.2},
      {.azimuth_deg = 51.6, .elevation_deg = -5.7, .color = {0.77, 0.85, 1}, .intensity = 0.135, .radius_deg = 26.7},
      {.azimuth_deg = 131.2, .elevation_deg = 28.7, .color = {0.84, 0.9, 1}, .intensity = 0.875, .radius_deg = 14.5}};
}

namespace detail {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;
// What a light of the intensity 1 gives, before tone mapping.
constexpr double path_light = 2;
// In the denoiser's guide, this ambient light replaces the dome and all bounces.
constexpr float guide_ambient = 0.9F;
constexpr double most_light_cells = 1 << 19;
constexpr double most_light_cells_along = 512;

ray::Float3 linear_light(const Color& color, double scale) {
  return to_float(Vec3{std::pow(color.r, 2.2), std::pow(color.g, 2.2), std::pow(color.b, 2.2)} * scale);
}

ray::Lamp lamp_of(const Light& light, const CameraAxes& camera, double scale) {
  const double azimuth = light.azimuth_deg * radians_per_degree;
  const double elevation = light.elevation_deg * radians_per_degree;
  const CameraAxes anchor = light.fixed_to == LightAnchor::camera ? camera : axes_of(Camera{});
  const Vec3 direction = (anchor.right * std::sin(azimuth) - anchor.forward * std::cos(azimuth)) * std::cos(elevation) +
                         anchor.up * std::sin(elevation);
  return {to_float(Vec3{dot(direction, camera.right), -dot(direction, camera.up), dot(direction, camera.forward)}),
          linear_light(light.color, light.intensity * scale),
          to_float(std::sin(light.radius_deg * radians_per_degree))};
}

ray::LightGrid light_grid(const Placement& main, const ray::Cast& cast) {
  const Vec3 per_mm = units_per_mm(main);
  const ray::Float3 units = cast.high - cast.low;
  const Vec3 box_mm{units.x / per_mm.x, units.y / per_mm.y, units.z / per_mm.z};
  const double side_mm =
      std::max({2 * finest_spacing_mm(main), std::cbrt(box_mm.x * box_mm.y * box_mm.z / most_light_cells),
                std::max({box_mm.x, box_mm.y, box_mm.z}) / most_light_cells_along});
  // Two more cells lie outside each face, as light is looked up a little above a surface.
  const auto count = [&](double mm) { return static_cast<int>(std::ceil(mm / side_mm)) + 4; };
  return {cast.low - to_float(per_mm * (1.5 * side_mm)),
          to_float(Vec3{1 / per_mm.x, 1 / per_mm.y, 1 / per_mm.z} / side_mm),
          {count(box_mm.x), count(box_mm.y), count(box_mm.z)},
          to_float(side_mm / cast.step_mm)};
}

void plan_paths(ray::Illumination& light, const Scene& scene, const Placement& main) {
  const Cinematic& cinematic = scene.cinematic;
  const Vec3 per_mm = units_per_mm(main);
  const double step_voxels = std::max({per_mm.x, per_mm.y, per_mm.z}) * scene.step_mm.value();
  light.sharpness = to_float(std::lerp(8.0, 90.0, cinematic.gloss));
  light.shine = to_float(0.1 * cinematic.gloss * (light.sharpness + 8) / 8);
  light.ambient = guide_ambient;
  light.is_linear = true;
  // A cool ceiling over a dim, warm floor.
  light.floor = cinematic.dome ? linear_light(*cinematic.dome, 1) : ray::Float3{0.055F, 0.045F, 0.04F};
  light.ceiling = cinematic.dome ? light.floor : ray::Float3{0.22F, 0.25F, 0.31F};
  light.first_path = ray::scramble(static_cast<std::uint32_t>(cinematic.seed) + 1);
  light.bounces = cinematic.bounces;
  light.secondary_step = to_float(std::clamp(1.5 / step_voxels, 1.0, 3.0));
  light.surface_offset = to_float(1.2 / step_voxels);
}

}  // namespace

std::optional<ray::Illumination> plan_illumination(const Scene& scene, const Placement& main, const ray::Cast& cast) {
  const bool traces = scene.mode == Mode::cinematic;
  const bool has_lamps = !uses_window(scene.mode) && scene.lighting.enabled && (scene.shadows || !scene.lights.empty());
  if (!traces && !has_lamps) return std::nullopt;

  ray::Illumination light;
  const CameraAxes camera = axes_of(scene.camera);
  const std::vector<Light> lights = scene.lights.empty() ? studio_lights() : scene.lights;
  // With this, a surface that faces the eye is about as bright under `studio_lights` as under the light at the eye.
  const double scale = traces ? path_light : 1.2 * scene.lighting.diffuse;
  std::ranges::transform(lights, light.lamps, [&](const Light& one) { return lamp_of(one, camera, scale); });
  const auto column = [&](const Vec3& axis) {
    const Vec3 steps = (main.to_patient(axis) - main.to_patient({})) / scene.step_mm.value();
    return to_float(Vec3{dot(steps, camera.right), -dot(steps, camera.up), dot(steps, camera.forward)});
  };
  std::ranges::transform(std::array<Vec3, 3>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, light.to_camera, column);
  if (traces) {
    plan_paths(light, scene, main);
  } else {
    light.ambient = to_float(scene.lighting.ambient);
    light.shine = to_float(scene.lighting.specular);
    // The angle to the half vector is half of that to the mirrored light.
    light.sharpness = to_float(2 * scene.lighting.specular_power);
    light.grid = light_grid(main, cast);
  }
  return light;
}

std::vector<ray::LightPass> LightVolumeState::take_passes(const CastPlan& plan) {
  const ray::Illumination& light = plan.illumination.value();
  ray::LightPass pass(light.grid.count);
  pass.to_lamp =
      ray::step_towards(plan.cast.source, light.lamps[0].direction) * light.grid.cells_per_unit * light.grid.side_steps;
  pass.lamp_size = light.lamps[0].size;
  std::vector<ray::LightPass> passes;
  const auto add = [&](ray::LightPass::Step step, int level) {
    pass.step = step;
    pass.level = level;
    passes.push_back(pass);
  };
  if (needs_depths(plan)) {
    for (int level = 1; level < ray::LightPass::levels; ++level) add(ray::LightPass::Step::halve, level);
    add(ray::LightPass::Step::ambient, 0);
    content_ = plan.shadow_casters;
  }
  // A light that is fixed to the patient differs from frame to frame only by rounding.
  const ray::Float3 turn = pass.to_lamp - to_lamp_;
  if (!passes.empty() || dot(turn, turn) > 1e-10F || pass.lamp_size != lamp_size_) {
    add(ray::LightPass::Step::key, 0);
    to_lamp_ = pass.to_lamp;
    lamp_size_ = pass.lamp_size;
  }
  return passes;
}

}  // namespace detail
}  // namespace lamina
