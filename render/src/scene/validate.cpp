// Checks each field of a scene against its limits.
#include <cmath>
#include <numbers>
#include <set>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/scene.hpp"
#include "scene/validate.hpp"

namespace lamina {
namespace {

using detail::text;

// Keeps every value, and the difference of any two, well inside a float.
constexpr double largest = 1e30;

void require(bool holds, std::string_view key, double value, std::string_view rule) {
  if (!holds) throw InvalidArgument(text(key, " is ", value, "; it must be ", rule));
}

void check_finite(std::string_view key, double value) {
  require(std::abs(value) <= largest, key, value, "a number between -1e30 and 1e30");
}

void check_positive(std::string_view key, double value) {
  require(value >= 1 / largest && value <= largest, key, value, "above 0 (from 1e-30 to 1e30)");
}

void check_between(std::string_view key, double value, double low, double high) {
  if (!(value >= low && value <= high)) require(false, key, value, text("from ", low, " to ", high));
}

void check_color(std::string_view key, const Color& color) {
  for (const double channel : {color.r, color.g, color.b}) check_between(key, channel, 0, 1);
}

void check_point(std::string_view key, const Vec3& point) {
  for (const double coordinate : {point.x, point.y, point.z}) check_finite(key, coordinate);
}

void check_direction(std::string_view key, const Vec3& direction) {
  check_point(key, direction);
  if (length(direction) < 1 / largest) throw InvalidArgument(text(key, " has no length; it must be a direction"));
}

void check_camera(const Camera& camera) {
  static_cast<void>(parse_projection(to_string(camera.projection)));
  check_direction("camera.direction", camera.direction);
  check_direction("camera.up", camera.up);
  if (camera.target_mm) check_point("camera.target_mm", *camera.target_mm);
  if (camera.distance_mm) check_between("camera.distance_mm", *camera.distance_mm, 0, largest);
  check_between("camera.field_of_view_deg", camera.field_of_view_deg, 0.001, 179);
  if (camera.height_mm) check_positive("camera.height_mm", *camera.height_mm);
  check_between("camera.zoom", camera.zoom, 1e-6, 1e6);
  check_between("camera.shift_right", camera.shift_right, -100, 100);
  check_between("camera.shift_up", camera.shift_up, -100, 100);
}

template <class Point>
void check_values(std::string_view key, const std::vector<Point>& points) {
  if (points.size() > max_transfer_points) {
    throw Unsupported(text(key, " has ", points.size(), " points; the limit is ", max_transfer_points));
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    check_finite(key, points[i].value);
    if (i > 0 && points[i].value < points[i - 1].value) {
      throw InvalidArgument(text(key, " has the value ", points[i].value, " after ", points[i - 1].value,
                                 "; put the points in ascending order"));
    }
  }
}

// `prefix` is the path of the object that has the key: empty, or such as "volumes[2].".
void check_transfer_function(const std::string& prefix, const TransferFunction& function) {
  const std::string key = prefix + "transfer_function.";
  for (const auto& [name, points] :
       {std::pair("opacity", &function.opacity), {"gradient_opacity", &function.gradient_opacity}}) {
    check_values(key + name, *points);
    const std::string item = "an opacity in " + key + name;
    for (const OpacityPoint& point : *points) check_between(item, point.opacity, 0, 1);
  }
  check_values(key + "color", function.color);
  const std::string item = "a channel in " + key + "color";
  for (const ColorPoint& point : function.color) check_color(item, point.color);
  check_positive(key + "opacity_distance_mm", function.opacity_distance_mm);
  static_cast<void>(parse_subject(to_string(function.subject)));
}

void check_window(std::string_view key, const std::optional<Window>& window) {
  if (!window) return;
  check_positive(text(key, ".width"), window->width);
  check_finite(text(key, ".level"), window->level);
}

void check_modes(const Scene& scene) {
  check_between("slab.thickness_mm", scene.slab.thickness_mm, 0, largest);
  if (scene.slab.mode != Mode::mip && scene.slab.mode != Mode::minip && scene.slab.mode != Mode::mean) {
    throw InvalidArgument(text("slab.mode is ", to_string(scene.slab.mode), "; it must be mip, minip or mean"));
  }
  if (scene.xray_pose) detail::check_pose("xray_pose", *scene.xray_pose);
  check_between("cinematic.samples", scene.cinematic.samples, 1, max_cinematic_samples);
  check_between("cinematic.seed", scene.cinematic.seed, 0, 1e9);
  check_between("cinematic.bounces", scene.cinematic.bounces, 1, 16);
  check_between("cinematic.exposure", scene.cinematic.exposure, 0.001, 1000);
  check_between("cinematic.gloss", scene.cinematic.gloss, 0, 1);
  if (scene.cinematic.dome) check_color("a channel in cinematic.dome", *scene.cinematic.dome);
}

void check_lights(const std::vector<Light>& lights) {
  if (lights.size() > max_lights)
    throw Unsupported(text("there are ", lights.size(), " lights; the limit is ", max_lights));
  for (std::size_t i = 0; i < lights.size(); ++i) {
    const Light& light = lights[i];
    const std::string key = text("lights[", i, "].");
    check_between(key + "azimuth_deg", light.azimuth_deg, -360, 360);
    check_between(key + "elevation_deg", light.elevation_deg, -90, 90);
    static_cast<void>(parse_light_anchor(to_string(light.fixed_to)));
    check_color(text("a channel in ", key, "color"), light.color);
    check_between(key + "intensity", light.intensity, 0, 100);
    check_between(key + "radius_deg", light.radius_deg, 0, 60);
  }
}

void check_cuts(const Scene& scene) {
  if (scene.crop) {
    check_point("crop.low_mm", scene.crop->low_mm);
    check_point("crop.high_mm", scene.crop->high_mm);
    const Vec3 sides = scene.crop->high_mm - scene.crop->low_mm;
    if (sides.x <= 0 || sides.y <= 0 || sides.z <= 0) {
      throw InvalidArgument("crop.high_mm must be above crop.low_mm along every axis");
    }
  }
  if (scene.clip_planes.size() > max_clip_planes) {
    throw Unsupported(text("clip_planes has ", scene.clip_planes.size(), " planes; the limit is ", max_clip_planes));
  }
  for (const ClipPlane& plane : scene.clip_planes) {
    check_point("a point_mm in clip_planes", plane.point_mm);
    check_direction("a normal in clip_planes", plane.normal);
  }
}

void check_labels(const std::string& prefix, const Labels& labels) {
  check_between(prefix + "labels.opacity", labels.opacity, 0, 1);
  const std::string key = prefix + "labels.styles";
  std::set<int> seen;
  for (const LabelStyle& style : labels.styles) {
    check_between("a label in " + key, style.label, 1, max_label);
    if (!seen.insert(style.label).second) throw InvalidArgument(text(key, " has the label ", style.label, " twice"));
    if (style.color) check_color("a channel in " + key, *style.color);
    check_between("an opacity in " + key, style.opacity, 0, 1);
  }
}

void check_fusion(const std::string& prefix, const Fusion& fusion) {
  check_window(prefix + "fusion.window", fusion.window);
  static_cast<void>(parse_color_map(to_string(fusion.color_map)));
  check_between(prefix + "fusion.opacity", fusion.opacity, 0, 1);
}

void check_transform(const std::string& key, const RigidTransform& transform) {
  check_point(key + ".translation_mm", transform.translation_mm);
  const auto& [x, y, z] = transform.rotation;
  const double error =
      std::abs(length(x) - 1) + std::abs(length(y) - 1) + std::abs(dot(x, y)) + length(cross(x, y) - z);
  if (!(error <= 4e-3)) {
    throw InvalidArgument(text(key, ".rotation is no rotation; its rows must be perpendicular unit vectors, and it ",
                               "must neither scale nor mirror"));
  }
}

// The keys that a scene has for its main stack, and a style for its volume.
template <class Style>
void check_appearance(const std::string& prefix, const Style& style) {
  check_transfer_function(prefix, style.transfer_function);
  check_window(prefix + "window", style.window);
  static_cast<void>(parse_color_map(to_string(style.color_map)));
  if (style.isosurface.value) check_finite(prefix + "isosurface.value", *style.isosurface.value);
  check_color("a channel in " + prefix + "isosurface.color", style.isosurface.color);
  if (style.transform) check_transform(prefix + "transform", *style.transform);
  if (!style.channel) return;
  check_color("a channel in " + prefix + "channel.color", style.channel->color);
  check_between(prefix + "channel.opacity", style.channel->opacity, 0, 1);
  check_between(prefix + "channel.gamma", style.channel->gamma, 0.1, 10);
  check_between(prefix + "channel.index", style.channel->index.value_or(0), 0, 1e9);
}

void check_volumes(const std::vector<VolumeStyle>& styles) {
  if (styles.size() > max_volumes)
    throw Unsupported(text("volumes has ", styles.size(), " entries; the limit is ", max_volumes));
  for (std::size_t i = 0; i < styles.size(); ++i) {
    const VolumeStyle& style = styles[i];
    const std::string key = text("volumes[", i, "]");
    if ((style.channel && style.labels) || (style.fusion && (style.channel || style.labels)))
      throw InvalidArgument(text(key, " has more than one of channel, labels and fusion; keep one"));
    check_appearance(key + ".", style);
    if (style.labels) check_labels(key + ".", *style.labels);
    if (style.fusion) check_fusion(key + ".", *style.fusion);
  }
}

}  // namespace

void detail::check_pose(const std::string& key, const XrayPose& pose) {
  check_point(key + ".source_mm", pose.source_mm);
  check_point(key + ".detector_center_mm", pose.detector_center_mm);
  check_direction(key + ".column_step_mm", pose.column_step_mm);
  check_direction(key + ".row_step_mm", pose.row_step_mm);
  const Vec3 right = normalized(pose.column_step_mm);
  const Vec3 down = normalized(pose.row_step_mm);
  if (std::abs(dot(right, down)) > 1e-4)
    throw InvalidArgument(text(key, " has a column step and a row step that are not perpendicular"));
  const Vec3 axis = pose.detector_center_mm - pose.source_mm;
  if (!(std::abs(dot(axis, cross(right, down))) > 1e-6 * length(axis)))
    throw InvalidArgument(text(key, " has its source in the plane of its detector"));
}

XrayPose pose_of(const CArm& arm) {
  check_point("isocenter_mm", arm.isocenter_mm);
  check_finite("primary_angle_deg", arm.primary_angle_deg);
  check_finite("secondary_angle_deg", arm.secondary_angle_deg);
  check_positive("source_to_isocenter_mm", arm.source_to_isocenter_mm);
  check_positive("source_to_detector_mm", arm.source_to_detector_mm);
  check_positive("pixel_mm", arm.pixel_mm);
  const double primary = arm.primary_angle_deg * std::numbers::pi / 180;
  const double secondary = arm.secondary_angle_deg * std::numbers::pi / 180;
  const Vec3 right{std::cos(primary), std::sin(primary), 0};
  const Vec3 beam{right.y * std::cos(secondary), -right.x * std::cos(secondary), std::sin(secondary)};
  const Vec3 source = arm.isocenter_mm - beam * arm.source_to_isocenter_mm;
  return {source, source + beam * arm.source_to_detector_mm, right * arm.pixel_mm, cross(right, beam) * arm.pixel_mm};
}

void validate(const Scene& scene) {
  static_cast<void>(parse_mode(to_string(scene.mode)));
  const auto [width, height] = scene.size;
  if (width < 1 || height < 1)
    throw InvalidArgument(text("size is ", width, " x ", height, "; both must be 1 or more"));
  if (width > max_picture_side || height > max_picture_side) {
    throw Unsupported(text("size is ", width, " x ", height, "; the limit is ", max_picture_side, " pixels a side"));
  }
  check_camera(scene.camera);
  check_appearance("", scene);
  check_modes(scene);
  check_cuts(scene);
  check_labels("", scene.labels);
  if (scene.outline_width_px) check_between("outline_width_px", *scene.outline_width_px, 0.5, 100);
  check_fusion("", scene.fusion);
  check_volumes(scene.volumes);
  check_lights(scene.lights);
  check_between("supersampling", scene.supersampling, 1, max_supersampling);
  check_between("lighting.ambient", scene.lighting.ambient, 0, 10);
  check_between("lighting.diffuse", scene.lighting.diffuse, 0, 10);
  check_between("lighting.specular", scene.lighting.specular, 0, 10);
  check_between("lighting.specular_power", scene.lighting.specular_power, 1, 1000);
  if (scene.step_mm) check_positive("step_mm", *scene.step_mm);
  if (scene.background) check_color("a channel in background", *scene.background);
}

}  // namespace lamina
