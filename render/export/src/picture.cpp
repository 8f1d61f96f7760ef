#include "lamina/picture.hpp"

#include <algorithm>

#include "annotating.hpp"
#include "label_interpolation.hpp"
#include "lamina/detail/label_runs.hpp"
#include "lamina/scene_bounds.hpp"
#include "outlines.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

// A scene that draws only label maps, as `Layers::volumes`, through the same pixels as `scene`.
Scene scene_of_labels(const Stack& stack, const Scene& scene, const Layers& layers) {
  Scene own{.mode = scene.mode == Mode::slice || scene.mode == Mode::xray ? scene.mode : Mode::mip,
            .size = scene.size,
            .camera = fitted(scene.camera, enclosing_placement(stack, scene, layers), scene.size),
            .window = Window{},
            .crop = scene.crop,
            .clip_planes = scene.clip_planes,
            .transform = scene.transform,
            .xray_pose = scene.xray_pose};
  VolumeStyle style{.transform = scene.transform, .labels = scene.labels};
  style.labels->outline = false;
  style.labels->opacity = 1;
  own.volumes.assign(layers.label_maps().size(), style);
  return own;
}

// The longest of a voxel's edges as seen along a direction.
double voxel_extent_mm(const Placement& placement, const Vec3& direction) {
  const Geometry& grid = placement.geometry();
  const auto [x_mm, y_mm, z_mm] = placement.spacing_mm();
  return std::max({x_mm * std::abs(dot(grid.x_axis, direction)), y_mm * std::abs(dot(grid.y_axis, direction)),
                   z_mm * std::abs(dot(grid.z_axis.value(), direction))});
}

}  // namespace

Layers with_smooth_labels(const Stack& stack, const Scene& scene, Layers layers) {
  LabelMaps maps = layers.label_maps();
  if (maps.empty() || uses_window(scene.mode)) return layers;
  const Camera camera = fitted(scene.camera, enclosing_placement(stack, scene, layers), scene.size);
  const double pixel_mm = detail::pixel_scale({.size = scene.size, .camera = camera}).first;
  for (Stack& map : maps) map = detail::with_interpolated_slices(map, pixel_mm);
  layers.set_label_maps(maps);
  return layers;
}

void outline_labels_over_uptake(Scene& scene, const Metadata& scan, bool has_fused) {
  if (uses_window(scene.mode) && (has_fused || scan.modality == "PT") && scene.labels.opacity == Labels{}.opacity)
    scene.labels.outline = true;
}

bool has_outlines(const Scene& scene, const Layers& layers) {
  return scene.labels.outline && uses_window(scene.mode) && !layers.label_maps().empty();
}

std::vector<std::string> draw_outlines(Bitmap& picture, const Renderer& renderer, const Stack& stack,
                                       const Scene& scene, const Layers& layers, const std::stop_token& stop) {
  detail::check_picture_of(picture, scene);
  const LabelMaps maps = layers.label_maps();
  if (maps.empty()) return {};
  const Scene own = scene_of_labels(stack, scene, layers);
  FrameOptions options{.stop = stop, .values = true};
  for (const Stack& map : maps) options.layers.volumes.push_back({map});
  // A frame needs a main stack. One voxel costs nothing, and lets the renderer compare the frames of reference.
  Geometry corner = maps.front().placement().geometry();
  corner.slice_positions_mm.clear();
  const Stack voxel =
      Stack::allocate(VoxelType::uint8, {1, 1, 1}, corner, {.frame_of_reference = stack.metadata().frame_of_reference});
  // Each member of a team has the whole of each label map.
  const Frame frame = (renderer.team() ? Renderer({.backend = Backend::cpu}) : renderer).render(voxel, own, options);

  detail::Canvas canvas(picture, detail::default_em(picture.size));
  const detail::LabelLooks looks(scene.labels);
  const CameraAxes axes = detail::picture_axes(own);
  const double pixel_mm = std::max(1e-30, detail::pixel_scale(own).first);
  for (int i = 0; i < std::ssize(maps); ++i) {
    const Placement placement = maps[i].placement();
    const detail::LabelPlane plane{frame.values(1 + i), scene.size, voxel_extent_mm(placement, axes.right) / pixel_mm,
                                   voxel_extent_mm(placement, axes.up) / pixel_mm};
    const detail::LabelInfos infos(maps[i].metadata());
    for (const auto& [label, box] : label_boxes(plane)) {
      if (const auto style = looks.of(infos[label])) draw_outline(canvas, plane, *style, box, outline_width_px(scene));
    }
  }
  return frame.warnings();
}

Drawing draw_picture(const Renderer& renderer, const Stack& stack, const Scene& scene, const Layers& layers,
                     const std::stop_token& stop) {
  FrameOptions options{.layers = layers, .stop = stop};
  if (has_outlines(scene, layers)) options.layers.set_label_maps({});
  const Frame frame = renderer.render(stack, scene, options);
  Drawing drawing{{scene.size, {frame.pixels().begin(), frame.pixels().end()}}, frame.report()};
  if (has_outlines(scene, layers)) {
    for (const std::string& warning : draw_outlines(drawing.picture, renderer, stack, scene, layers, stop))
      drawing.report.warnings.push_back(warning);
  }
  return drawing;
}

}  // namespace lamina
