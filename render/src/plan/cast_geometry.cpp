#include "plan/cast_geometry.hpp"

#include "plan/to_float.hpp"
#include "scene/camera_axes.hpp"

namespace lamina::detail {

ray::RaySource camera_source(const Scene& scene, const Placement& placement, const Vec3& center_mm) {
  const Camera& camera = scene.camera;
  const double step_mm = scene.step_mm.value();
  const CameraAxes axes = axes_of(camera);
  const Vec3 target = camera.target_mm.value();
  const bool is_slice = scene.mode == Mode::slice;
  const double target_to_plane = is_slice ? 0 : dot(center_mm - target, axes.forward);
  const double eye_distance = (camera.distance_mm.value() + target_to_plane) / step_mm;
  const double pixels = scene.size.height * camera.zoom;
  const bool perspective = camera.projection == Projection::perspective && !is_slice;
  const double tangent = perspective ? 2 * half_view_tangent(camera) / pixels : 0;
  const float shift = to_float(perspective ? tangent * eye_distance : camera.height_mm.value() / pixels / step_mm);
  const auto step_along = [&](const Vec3& axis) { return to_float(placement.to_grid_direction(axis * step_mm)); };
  // A plane is a slab so thin that it holds one sample.
  constexpr float thinnest = 1e-12F;
  const float half_slab = to_float(scene.slab.thickness_mm / 2 / step_mm);
  return {.axis_x = to_float(scene.size.width * (0.5 + camera.shift_right)),
          .axis_y = to_float(scene.size.height * (0.5 - camera.shift_up)),
          .anchor = to_float(placement.to_grid(target + axes.forward * target_to_plane)),
          .forward = step_along(axes.forward),
          .right = step_along(axes.right),
          .down = step_along(-axes.up),
          .tangent_x = to_float(tangent),
          .tangent_y = to_float(tangent),
          .shift_x = shift,
          .shift_y = shift,
          .eye_distance = to_float(eye_distance),
          .slab = is_slice ? ray::Range{-half_slab, std::max(half_slab, thinnest)} : ray::Range{}};
}

ray::RaySource xray_source(const Scene& scene, const XrayPose& pose, const Placement& placement,
                           const Vec3& center_mm) {
  const double step_mm = scene.step_mm.value();
  const Vec3 right = normalized(pose.column_step_mm);
  const Vec3 down = normalized(pose.row_step_mm);
  const Vec3 to_detector = pose.detector_center_mm - pose.source_mm;
  // The optical axis is the detector's normal through the source.
  const Vec3 normal = normalized(cross(right, down));
  const Vec3 forward = dot(normal, to_detector) > 0 ? normal : -normal;
  const double focal_mm = dot(to_detector, forward);
  const double to_plane_mm = dot(center_mm - pose.source_mm, forward);
  const double tangent_x = length(pose.column_step_mm) / focal_mm;
  const double tangent_y = length(pose.row_step_mm) / focal_mm;
  const auto step_along = [&](const Vec3& axis) { return to_float(placement.to_grid_direction(axis * step_mm)); };
  return {.axis_x = to_float(scene.size.width / 2.0 - dot(to_detector, right) / length(pose.column_step_mm)),
          .axis_y = to_float(scene.size.height / 2.0 - dot(to_detector, down) / length(pose.row_step_mm)),
          .anchor = to_float(placement.to_grid(pose.source_mm + forward * to_plane_mm)),
          .forward = step_along(forward),
          .right = step_along(right),
          .down = step_along(down),
          .tangent_x = to_float(tangent_x),
          .tangent_y = to_float(tangent_y),
          .shift_x = to_float(tangent_x * to_plane_mm / step_mm),
          .shift_y = to_float(tangent_y * to_plane_mm / step_mm),
          .eye_distance = to_float(to_plane_mm / step_mm),
          .detector_distance = to_float((focal_mm - to_plane_mm) / step_mm)};
}

ray::Cuts make_cuts(const Scene& scene, const Placement& placement) {
  ray::Cuts cuts;
  const Vec3 origin = placement.to_patient({});
  const auto add = [&](const Vec3& point_mm, const Vec3& normal) {
    const auto along = [&](const Vec3& axis) { return dot(placement.to_patient(axis) - origin, normal); };
    const Vec3 on_grid{along({1, 0, 0}), along({0, 1, 0}), along({0, 0, 1})};
    cuts.planes[cuts.count++] = {to_float(normalized(on_grid)),
                                 to_float(dot(point_mm - origin, normal) / length(on_grid))};
  };
  for (const ClipPlane& plane : scene.clip_planes) add(plane.point_mm, normalized(plane.normal));
  if (!scene.crop) return cuts;
  for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
    add(scene.crop->low_mm, axis);
    add(scene.crop->high_mm, -axis);
  }
  return cuts;
}

std::optional<ray::Affine> map_between(const Placement& from, const Placement& to) {
  const Vec3 origin = from.to_patient({});
  const auto column = [&](const Vec3& axis) { return to.to_grid_direction(from.to_patient(axis) - origin); };
  const Vec3 x = column({1, 0, 0});
  const Vec3 y = column({0, 1, 0});
  const Vec3 z = column({0, 0, 1});
  // They are one grid if no voxel moves by more than a thousandth of its size.
  const Extent extent = to.extent();
  if (length(to.to_grid(origin)) + length(x - Vec3{1, 0, 0}) * extent.width +
          length(y - Vec3{0, 1, 0}) * extent.height + length(z - Vec3{0, 0, 1}) * extent.depth <
      1e-3)
    return std::nullopt;
  return ray::Affine{{to_float(x), to_float(y), to_float(z)}, to_float(to.to_grid(origin))};
}

Vec3 units_per_mm(const Placement& placement) {
  const Vec3 a = placement.to_grid_direction({1, 0, 0});
  const Vec3 b = placement.to_grid_direction({0, 1, 0});
  const Vec3 c = placement.to_grid_direction({0, 0, 1});
  return {length({a.x, b.x, c.x}), length({a.y, b.y, c.y}), length({a.z, b.z, c.z})};
}

std::array<Vec3, 8> box_corners(const Vec3& low, const Vec3& high) {
  std::array<Vec3, 8> corners;
  for (int i = 0; i < 8; ++i)
    corners[i] = {(i & 1) != 0 ? high.x : low.x, (i & 2) != 0 ? high.y : low.y, (i & 4) != 0 ? high.z : low.z};
  return corners;
}

}  // namespace lamina::detail
