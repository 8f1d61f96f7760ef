#include "plan/cast_plan.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/detail/text.hpp"
#include "lamina/renderer.hpp"
#include "plan/brick_grid.hpp"
#include "plan/cast_geometry.hpp"
#include "plan/light_plan.hpp"
#include "plan/path_plan.hpp"
#include "plan/to_float.hpp"
#include "scene/validate.hpp"

namespace lamina::detail {
namespace {

// Rays end at this transmittance, which is less than the last bit of a pixel.
constexpr float early_termination = 1.0F / 256;
// Skipping assumes that the two ends of a step lie in cells that touch. In voxels.
constexpr float max_skipping_step = smallest_brick_side - 0.1F;
// If a group of steps reaches further than this many voxels, telling what is near a cell costs more than it saves.
constexpr float max_skipping_reach = 10;
// A thick slice with fewer steps than this to either side takes less time to draw than a map takes to build.
constexpr float thin_slab_steps = 16;
constexpr float halo_tolerance = 1e-3F;

float largest_of(ray::Float3 v) { return std::max({v.x, v.y, v.z}); }

void check_options(const Scene& scene, const PlanOptions& options) {
  if (options.values && !uses_window(scene.mode)) {
    throw InvalidArgument(
        text(to_string(scene.mode), " has colours and no values; use slice, mip, minip, mean or xray"));
  }
  if (!options.poses.empty() && scene.mode != Mode::xray)
    throw InvalidArgument(text("poses are for the mode xray, and the scene's mode is ", to_string(scene.mode)));
  if (options.poses.size() > max_poses)
    throw Unsupported(text("there are ", options.poses.size(), " poses; the limit is ", max_poses, " in one call"));
  for (std::size_t i = 0; i < options.poses.size(); ++i) check_pose(text("poses[", i, "]"), options.poses[i]);
  if (options.far_depths_mm.empty()) return;
  if (!options.poses.empty()) throw Unsupported("a batch of poses takes no far depths; draw one pose at a time");
  if (std::ssize(options.far_depths_mm) != std::int64_t{scene.size.width} * scene.size.height) {
    throw InvalidArgument(text("a picture of ", scene.size.width, " x ", scene.size.height, " cannot take ",
                               options.far_depths_mm.size(), " far depths; give one for each pixel"));
  }
  if (scene.mode == Mode::cinematic)
    throw Unsupported("cinematic takes no far depths, as its light would pass through your geometry; use composite");
}

ray::Shading make_shading(const Scene& scene, const Placement& placement) {
  const Lighting& light = scene.lighting;
  const double scale = finest_spacing_mm(placement);
  // A gradient goes to patient space by the transpose of the matrix that takes directions to the grid.
  const Vec3 a = placement.to_grid_direction({scale, 0, 0});
  const Vec3 b = placement.to_grid_direction({0, scale, 0});
  const Vec3 c = placement.to_grid_direction({0, 0, scale});
  return {.enabled = light.enabled,
          .ambient = to_float(light.ambient),
          .diffuse = to_float(light.diffuse),
          .specular = to_float(light.specular),
          .specular_power = to_float(light.specular_power),
          .to_patient = {to_float(Vec3{a.x, b.x, c.x}), to_float(Vec3{a.y, b.y, c.y}), to_float(Vec3{a.z, b.z, c.z})},
          .step_scale = to_float(scale / scene.step_mm.value())};
}

void plan_rays(CastPlan& plan, const Scene& scene, const InputVolumes& inputs, const PlanOptions& options) {
  const Placement& main = inputs.front().image.placement();
  const Placement::Bounds bounds = bounds_of(inputs);
  Vec3 center = (bounds.low + bounds.high) / 2;
  // Samples lie half a step from the centre, which must then be between two slices.
  if (scene.step_mm == slice_step_mm(scene, inputs)) center.z = std::floor(center.z) + 0.5;
  const Vec3 center_mm = main.to_patient(center);
  const Cinematic& cinematic = scene.cinematic;
  for (const XrayPose& pose : options.poses) plan.view_sources.push_back(xray_source(scene, pose, main, center_mm));
  plan.far_depths_mm = options.far_depths_mm;
  plan.size = {scene.size.width, scene.size.height * std::max(1, static_cast<int>(options.poses.size()))};
  plan.samples = scene.mode == Mode::cinematic ? cinematic.samples : 0;
  plan.exposure = to_float(cinematic.exposure);
  plan.cast = {.method = uses_window(scene.mode) ? ray::Method::projection
                         : plan.samples > 0      ? ray::Method::path_tracing
                                                 : ray::Method::composite,
               .width = plan.size.width,
               .height = plan.size.height,
               .supersampling = scene.supersampling,
               .step_mm = to_float(scene.step_mm.value()),
               .source = scene.mode == Mode::xray && scene.xray_pose
                             ? xray_source(scene, *scene.xray_pose, main, center_mm)
                             : camera_source(scene, main, center_mm),
               .view_sources = options.poses.empty() ? nullptr : plan.view_sources.data(),
               .view_height = scene.size.height,
               .is_plane = scene.mode == Mode::slice && scene.slab.thickness_mm == 0,
               .cuts = make_cuts(scene, main),
               .far_mm = options.far_depths_mm.empty() ? nullptr : options.far_depths_mm.data(),
               .low = to_float(bounds.low),
               .high = to_float(bounds.high),
               .background = scene.background ? to_float(*scene.background, 1) : ray::Rgba{},
               .shading = make_shading(scene, main),
               .min_transmittance = options.is_reference ? 0 : early_termination,
               .outline_pixels = to_float(outline_width_px(scene)),
               .needs_exact_values = options.values,
               .needs_depth = options.depth};
  if (plan.samples > 0 && cinematic.denoise)
    plan.guide_rays =
        guide_rays_for(plan.samples, plan.cast.source.shift_x * plan.cast.step_mm / finest_spacing_mm(main));
  plan.illumination = plan_illumination(scene, main, plan.cast);
  if (!plan.illumination || !scene.shadows || plan.samples > 0) return;
  Scene& casters = plan.shadow_casters.emplace(scene, inputs).scene;
  casters.lights.clear();
  casters.lighting = {};
  casters.background.reset();
  casters.step_mm.reset();
  casters.supersampling = 1;
}

// `reach_steps` is how far a ray samples the field from the point at which it reads the map.
FieldPlan plan_field(ray::Field& field, const InputStack& input, const CastPlan& plan, const Placement& main,
                     double reach_steps, const PlanOptions& options) {
  const auto tables =
      options.tables_of ? options.tables_of(input) : std::make_shared<const SliceTables>(input.snapshot);
  const std::optional<ray::Affine> from_main = map_between(main, input.placement());
  field.layout = tables->layout;
  field.voxels.type = input.snapshot.voxel_type();
  field.from_main = from_main.value_or(ray::Affine{});
  field.is_on_main_grid = !from_main;
  field.reach = to_float(units_per_mm(input.placement()) * (reach_steps * plan.cast.step_mm));
  // A plane through uneven slices has few samples, and the z table could miss a slice's centre. The map can find
  // padding only if all slices have one rescale.
  const bool is_exact = options.is_reference || field.voxels.type == VoxelType::rgb8 ||
                        (plan.cast.is_plane && !field.layout.is_regular) ||
                        (!std::isnan(field.padding) && !field.layout.has_one_rescale);
  field.sampling = is_exact ? ray::Sampling::exact : tables->sampling;
  return {&input, tables};
}

bool encloses_frame(const ray::Field& field, const ray::Cast& cast) {
  const ray::Float3 margin{halo_tolerance, halo_tolerance, halo_tolerance};
  for (const Vec3& on_main_grid : box_corners(to_double(cast.low), to_double(cast.high))) {
    ray::Float3 corner = to_float(on_main_grid);
    if (!field.is_on_main_grid) corner = field.from_main.origin + multiply(field.from_main.columns, corner);
    if (!is_within(corner, field.layout.low - margin, field.layout.high + margin)) return false;
  }
  return true;
}

VolumePlan plan_volume(const CastPlan& plan, const Scene& scene, const InputVolumes& inputs, const InputVolume& input,
                       const PlanOptions& options) {
  const ray::Cast& cast = plan.cast;
  const Placement& main = inputs.front().image.placement();
  VolumePlan result;
  result.input = &input;
  ray::Volume& volume = result.volume;
  const bool has_plane = options.values && (input.role == Role::main || input.role == Role::listed);
  if (has_plane) volume.value_plane = input.role == Role::main ? 0 : static_cast<int>(input.index) + 1;
  plan_appearance(result, scene, main, {!options.is_reference && !options.depth && plan.samples == 0, options.values});
  if (input.role == Role::listed && input.index < scene.volumes.size() && !scene.volumes[input.index].visible)
    return result;

  const double reach_steps = ray::group_steps * (plan.illumination ? plan.illumination->secondary_step : 1);
  result.image = plan_field(volume.field, input.image, plan, main, reach_steps, options);
  if (volume.appearance == ray::Appearance::labels && !uses_window(scene.mode))
    result.image.filter_slices = static_cast<int>(volume.labels.filter.reach.z);
  // Shading looks two steps back for the surface of a mask.
  if (input.mask)
    result.mask =
        plan_field(volume.mask, *input.mask, plan, main, reach_steps + (uses_window(scene.mode) ? 0 : 2), options);
  volume.needs_clipping = !encloses_frame(volume.field, cast);
  // Bricks with no halo skip the most, but are safe only if the volume fills the frame and is sampled exactly where
  // rays read the map. That holds for every volume of a projection, and in 3D for the main stack's material.
  const ray::StackLayout& layout = volume.field.layout;
  const bool fills_frame = volume.field.is_on_main_grid && layout.low == cast.low && layout.high == cast.high;
  const bool is_main_material = input.role == Role::main && volume.appearance == ray::Appearance::material;
  if (fills_frame && (uses_window(scene.mode) || is_main_material)) volume.field.bricks.halo = 0;
  volume.bricks_cover_cell =
      volume.field.bricks.halo == 0 || largest_of(volume.field.reach) <= ray::wide_halo + halo_tolerance;
  return result;
}

// In a MIP, a volume below its window is black and not transparent, so rays must notice it even where they skip. The
// map's dark cells record that only for the main stack. Other volumes of material are therefore never skipped, nor are
// channels if the main stack may be absent where they are.
void plan_dark_cells(CastPlan& plan) {
  const ray::Volume& main = plan.volumes.front().volume;
  const bool is_extreme = ray::is_extreme(main.reduction);
  plan.cast.map.has_dark_cells = is_extreme && main.value_limits != all_values;
  for (VolumePlan& other : std::span(plan.volumes).subspan(1)) {
    const ray::Volume& volume = other.volume;
    if (volume.appearance > ray::Appearance::channel || !ray::is_extreme(volume.reduction)) continue;
    const bool is_covered =
        !is_extreme || (!main.needs_clipping && !main.mask.has_voxels() && main.field.layout.is_regular);
    if (!is_covered || volume.appearance != ray::Appearance::channel || volume.reduction != ray::Reduction::maximum)
      other.visible = {all_values};
  }
}

// A PET glows faintly throughout the body. Where nothing else is, one sample serves for several groups of steps.
void plan_glow(CastPlan& plan) {
  // With these, no pixel of a real PET is more than one level from what it is without skipping.
  constexpr double glow_voxels = 1.5;
  constexpr double max_glow_alpha = 0.05;
  constexpr double max_groups = 6;
  ray::OccupancyMap& map = plan.cast.map;
  for (int i = 1; i < plan.cast.volume_count && plan.cast.volume_count <= ray::OccupancyMap::volume_bits; ++i) {
    const ray::Volume& volume = plan.volumes[i].volume;
    const ray::StackLayout& layout = volume.field.layout;
    if (!volume.is_coarse || !ray::emits(volume.appearance) || !volume.field.has_voxels() || volume.mask.has_voxels() ||
        layout.has_gaps || !layout.is_aligned)
      continue;
    const double voxel_steps = finest_spacing_mm(plan.volumes[i].input->image.placement()) / plan.cast.step_mm;
    map.has_dark_cells = true;
    map.glowing_volume = i;
    map.glow_steps =
        to_float(std::min(max_groups, std::round(glow_voxels * voxel_steps / ray::group_steps)) * ray::group_steps);
    map.glow_limit = value_with_alpha(volume, max_glow_alpha, map.glow_steps * volume.step_length);
    return;
  }
}

bool is_worth_skipping(const CastPlan& plan) {
  const ray::Cast& cast = plan.cast;
  const ray::Volume& main = plan.volumes.front().volume;
  if (cast.source.is_slice() && cast.source.slab.high < thin_slab_steps) return false;
  const bool needs_neighbours = plan.volumes.size() > 1 || main.field.bricks.halo > 0 ||
                                !std::isnan(main.field.padding) || !main.field.layout.is_regular;
  const float main_reach = needs_neighbours ? max_skipping_reach : ray::group_steps * max_skipping_step;
  const auto reaches_far = [&](const VolumePlan& each) {
    return largest_of(each.volume.field.reach) > main_reach ||
           largest_of(each.volume.mask.reach) > 1.5F * max_skipping_reach;
  };
  if (std::ranges::any_of(plan.volumes, reaches_far) ||
      std::ranges::none_of(plan.volumes, [](const VolumePlan& each) { return each.image.has_voxels(); }))
    return false;
  // A mean reads every voxel, so a map could only tell it where the edges are.
  return cast.method != ray::Method::projection || main.reduction != ray::Reduction::mean || plan.volumes.size() > 1 ||
         main.mask.has_voxels() || !std::isnan(main.field.padding) || main.field.layout.has_gaps;
}

int drawing_order(const VolumePlan& plan) {
  if (plan.input->role == Role::main) return 0;
  return plan.volume.appearance == ray::Appearance::channel    ? 1
         : plan.volume.appearance == ray::Appearance::material ? 2
                                                               : 3;
}

}  // namespace

OccupancyKey CastPlan::occupancy_key(const ray::BrickGrid& grid) const {
  const auto key_of = [](const FieldPlan& plan, const ray::Field& field) {
    if (plan.input == nullptr) return OccupancyKey::Field{};
    return OccupancyKey::Field{plan.input->snapshot.id(), plan.input->snapshot.version(), field.from_main, field.reach};
  };
  OccupancyKey key{{}, grid, cast.map.has_dark_cells, cast.map.glowing_volume, cast.map.glow_limit};
  for (const VolumePlan& each : volumes) {
    key.volumes.push_back({key_of(each.image, each.volume.field), key_of(each.mask, each.volume.mask), each.visible,
                           !std::isnan(each.volume.field.padding), each.volume.needs_clipping,
                           each.volume.field.bricks.halo});
  }
  return key;
}

std::optional<double> slice_step_mm(const Scene& scene, const InputVolumes& inputs) {
  const Placement& main = inputs.front().image.placement();
  if (!scene.channel || scene.mode != Mode::mip || scene.camera.projection != Projection::orthographic || scene.crop ||
      !scene.clip_planes.empty())
    return std::nullopt;
  const auto is_on_grid = [&](const InputStack& input) {
    return input.placement().is_regular() && input.placement().extent() == main.extent() &&
           !map_between(main, input.placement());
  };
  for (const InputVolume& input : inputs) {
    if (!is_on_grid(input.image) || (input.mask && !is_on_grid(*input.mask))) return std::nullopt;
  }
  constexpr double tolerance_voxels = 0.01;
  const auto [width, height, depth] = main.extent();
  const Vec3 forward = normalized(scene.camera.direction);
  const Vec3 along = main.to_grid_direction(forward);
  // A ray must stay in one column of voxels.
  if (std::hypot(along.x, along.y) * depth >= tolerance_voxels * std::abs(along.z)) return std::nullopt;
  // Samples lie on planes that face the camera, so the slices must face it too.
  const double step_mm = 1 / std::abs(along.z);
  const auto depth_mm = [&](const Vec3& side) {
    return std::abs(dot(main.to_patient(side) - main.to_patient({}), forward));
  };
  if (depth_mm({0.5 * width, 0, 0}) + depth_mm({0, 0.5 * height, 0}) >= tolerance_voxels * step_mm) return std::nullopt;
  return step_mm;
}

CastPlan make_cast_plan(const Scene& scene, const InputVolumes& inputs, const PlanOptions& options) {
  check_options(scene, options);
  CastPlan plan;
  plan_rays(plan, scene, inputs, options);
  for (const InputVolume& input : inputs) {
    VolumePlan volume = plan_volume(plan, scene, inputs, input, options);
    plan.value_planes = std::max(plan.value_planes, volume.volume.value_plane + 1);
    // A volume that shows nothing stays only to fill its plane of values.
    if (input.role == Role::main || volume.image.has_voxels() || volume.volume.value_plane >= 0)
      plan.volumes.push_back(std::move(volume));
  }
  std::ranges::stable_sort(plan.volumes, {}, drawing_order);
  plan.cast.volume_count = static_cast<int>(plan.volumes.size());
  if (plan.cast.method == ray::Method::projection) {
    plan_dark_cells(plan);
  } else {
    plan_glow(plan);
  }
  for (VolumePlan& each : plan.volumes) {
    each.volume.visible = each.visible.data();
    each.volume.visible_count = static_cast<int>(each.visible.size());
  }
  plan.skips = !options.is_reference && is_worth_skipping(plan);
  return plan;
}

std::vector<ray::Volume> copy_volumes(const CastPlan& plan) {
  std::vector<ray::Volume> volumes;
  volumes.reserve(plan.volumes.size());
  for (const VolumePlan& each : plan.volumes) volumes.push_back(each.volume);
  return volumes;
}

}  // namespace lamina::detail
