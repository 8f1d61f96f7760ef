#include "cast_plan.hpp"

#include <algorithm>

#include "camera_axes.hpp"

namespace lamina::detail {
namespace {

// A change of less than this share of the transfer function's span, across two voxels, is shaded as no surface.
constexpr double faintest_surface = 0.01;

float narrow(double x) { return static_cast<float>(std::clamp(x, -1e38, 1e38)); }

ray::Float3 narrow(const Vec3& v) { return {narrow(v.x), narrow(v.y), narrow(v.z)}; }

ray::Lens make_lens(const Scene& scene, const Placement& placement) {
  const Camera& camera = scene.camera;
  const double step_mm = scene.step_mm.value();
  const CameraAxes axes = axes_of(camera);
  const Vec3 target = camera.target_mm.value();
  const double target_to_plane = dot(center_mm(placement) - target, axes.forward);
  const double eye_distance = (camera.distance_mm.value() + target_to_plane) / step_mm;
  const double pixels = scene.size.height * camera.zoom;
  const bool perspective = camera.projection == Projection::perspective;
  const double lean = perspective ? 2 * half_view_tangent(camera) / pixels : 0;
  const auto step_along = [&](const Vec3& axis) { return narrow(placement.to_grid_direction(axis * step_mm)); };
  return {.axis_x = narrow(scene.size.width / 2.0),
          .axis_y = narrow(scene.size.height / 2.0),
          .anchor = narrow(placement.to_grid(target + axes.forward * target_to_plane)),
          .forward = step_along(axes.forward),
          .right = step_along(axes.right),
          .down = step_along(-axes.up),
          .lean = narrow(lean),
          .shift = narrow(perspective ? lean * eye_distance : camera.height_mm.value() / pixels / step_mm),
          .eye_distance = narrow(eye_distance)};
}

// How wide a range of values the picture is about: the opacity's, but no more than a few of its ramps, as points far
// out that only close the function off say nothing of the data.
double value_span(const Scene& scene, const TransferTable& table) {
  const std::vector<OpacityPoint>& points = scene.transfer_function.opacity;
  double span = points.back().value - points.front().value;
  if (table.steepest_ramp > 0) span = std::min(span, 4 * table.steepest_ramp);
  if (table.steepest_ramp == 0) span /= 16;
  if (span == 0) span = std::abs(points.front().value) / 16;
  return span > 1e-30 ? span : 1e-3;
}

ray::Shading make_shading(const Scene& scene, const Placement& placement, const TransferTable& table) {
  const Lighting& light = scene.lighting;
  const Vec3 spacing = placement.spacing_mm();
  const double scale = std::min({spacing.x, spacing.y, spacing.z}) / (faintest_surface * value_span(scene, table));
  // A gradient goes to patient space by the transpose of the matrix that takes directions to the grid.
  const Vec3 a = placement.to_grid_direction({scale, 0, 0});
  const Vec3 b = placement.to_grid_direction({0, scale, 0});
  const Vec3 c = placement.to_grid_direction({0, 0, scale});
  return {.enabled = light.enabled,
          .ambient = narrow(light.ambient),
          .diffuse = narrow(light.diffuse),
          .specular = narrow(light.specular),
          .specular_power = narrow(light.specular_power),
          .to_patient = {narrow({a.x, b.x, c.x}), narrow({a.y, b.y, c.y}), narrow({a.z, b.z, c.z})},
          .along_scale = narrow(scale / scene.step_mm.value())};
}

void add_layout(CastPlan& plan, const Snapshot& snapshot) {
  const Placement& placement = snapshot.placement();
  const Extent extent = snapshot.extent();
  const std::span<const Slice> slices = snapshot.slices();
  const Rescale first = slices.empty() ? Rescale{} : slices.front().rescale;
  bool uniform = placement.is_regular();
  plan.slices.reserve(slices.size());
  for (int z = 0; z < extent.depth; ++z) {
    const Placement::SlicePlace& place = placement.slice(z);
    const Rescale& rescale = slices[z].rescale;
    uniform = uniform && rescale == first;
    plan.slices.push_back({narrow(place.origin), narrow(place.z_begin), narrow(place.z_end), narrow(rescale.slope),
                           narrow(rescale.intercept), place.gap_after});
  }
  plan.cast.layout = {.size = {extent.width, extent.height, extent.depth},
                      .low = narrow(placement.grid_bounds().low),
                      .high = narrow(placement.grid_bounds().high),
                      .regular = placement.is_regular(),
                      .uniform = uniform,
                      .slope = narrow(first.slope),
                      .intercept = narrow(first.intercept)};
}

}  // namespace

CastPlan make_cast_plan(const Scene& scene, const Snapshot& snapshot) {
  CastPlan plan{.mode = scene.mode, .transfer = make_transfer_table(scene)};
  ray::Cast& cast = plan.cast;
  cast.width = scene.size.width;
  cast.height = scene.size.height;
  cast.lens = make_lens(scene, snapshot.placement());
  add_layout(plan, snapshot);
  if (const auto& color = scene.background)
    cast.finish.background = {narrow(color->r), narrow(color->g), narrow(color->b), 1};
  if (scene.mode == Mode::mip) {
    const auto [width, level] = scene.window.value();
    cast.finish.window = {narrow(level - width / 2), narrow(level + width / 2)};
    cast.finish.inverted = snapshot.metadata().inverted;
    return plan;
  }
  const std::vector<ray::Range>& shown = plan.transfer.shown;
  cast.transfer = {.count = static_cast<int>(plan.transfer.segments.size()),
                   .shown = shown.empty() ? ray::Range{} : ray::Range{shown.front().low, shown.back().high},
                   .step_length = narrow(scene.step_mm.value() / scene.transfer_function.opacity_distance_mm)};
  cast.shading = make_shading(scene, snapshot.placement(), plan.transfer);
  return plan;
}

ray::BrickGrid make_brick_grid(const ray::VolumeLayout& layout, int side) {
  // Bricks that begin at a voxel's centre read one voxel less along each axis.
  const ray::Float3 origin = layout.low + ray::Float3{0.5F, 0.5F, 0.5F};
  const ray::Float3 span = layout.high - origin;
  // Slices strewn far to the sides of each other span a grid much larger than their voxels.
  const double most_bricks = 4096 + static_cast<double>(layout.size.x) * layout.size.y * layout.size.z / 2;
  const auto along = [&](float length) { return std::floor(std::max(0.0, static_cast<double>(length)) / side) + 1; };
  while (along(span.x) * along(span.y) * along(span.z) > most_bricks && side < 1 << 28) side *= 2;
  return {origin,
          {static_cast<int>(along(span.x)), static_cast<int>(along(span.y)), static_cast<int>(along(span.z))},
          side};
}

std::vector<int> stale_layers(const CastPlan& plan, const ray::BrickGrid& grid, const Snapshot& snapshot,
                              Version seen) {
  const bool all = snapshot.layout_version() > seen;
  std::vector<bool> changed(plan.slices.size(), all);
  if (!all) {
    for (const Region& region : snapshot.changes_since(seen)) changed[region.z] = true;
  }
  ray::VolumeLayout layout = plan.cast.layout;
  layout.slices = plan.slices.data();
  std::vector<int> layers;
  for (int layer = 0; layer < grid.count.z; ++layer) {
    const auto [first, last] = ray::slices_under(layer, grid, layout);
    const auto end = changed.begin() + last + 1;
    if (std::find(changed.begin() + first, end, true) != end) layers.push_back(layer);
  }
  return layers;
}

}  // namespace lamina::detail
