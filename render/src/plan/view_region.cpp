#include "plan/view_region.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "scene/camera_axes.hpp"

namespace lamina::detail {
namespace {

constexpr std::array<Vec3, 3> unit_axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
// A plane this near to the centres of voxels needs no others.
constexpr double on_voxel_tolerance = 1e-4;

bool is_perspective(const Scene& scene) {
  return scene.camera.projection == Projection::perspective && scene.mode != Mode::slice;
}

bool outlines_any_labels(const Scene& scene) {
  const auto is_outlined = [](const VolumeStyle& style) { return style.labels && style.labels->outline; };
  return scene.labels.outline || std::ranges::any_of(scene.volumes, is_outlined);
}

// A pixel's side, at this distance from the eye.
double pixel_mm_at(const Scene& scene, double distance_mm) {
  const Camera& camera = scene.camera;
  const double height_mm =
      is_perspective(scene) ? 2 * distance_mm * half_view_tangent(camera) : camera.height_mm.value();
  return height_mm / camera.zoom / scene.size.height;
}

Vec3 eye_of(const Camera& camera) {
  return camera.target_mm.value() - axes_of(camera).forward * camera.distance_mm.value();
}

}  // namespace

ViewRegion::ViewRegion(const Scene& scene, const Placement& volume)
    : origin_(volume.center_mm()), tolerance_mm_(1e-9 * diagonal_mm(volume)) {
  const auto [low, high] = volume.grid_bounds();
  const auto step = [&](int axis) { return volume.to_patient(unit_axes.at(axis % 3)) - volume.to_patient({}); };
  for (int axis = 0; axis < 3; ++axis) {
    Vec3 inwards = cross(step(axis + 1), step(axis + 2));
    if (dot(inwards, step(axis)) < 0) inwards = -inwards;
    add(volume.to_patient(low), inwards);
    add(volume.to_patient(high), -inwards);
    if (!scene.crop) continue;
    add(scene.crop->low_mm, unit_axes.at(axis));
    add(scene.crop->high_mm, -unit_axes.at(axis));
  }
  for (const ClipPlane& plane : scene.clip_planes) add(plane.point_mm, plane.normal);
  // Shadows fall from outside the view, and a radiograph may have poses in place of the camera.
  const bool has_shadows = scene.mode == Mode::cinematic || (scene.shadows && !uses_window(scene.mode));
  if (!has_shadows && scene.mode != Mode::xray) add_frustum(scene);
  find_corners();

  double nearest_mm = scene.camera.distance_mm.value();
  for (const Vec3& corner : corners_)
    nearest_mm = std::min(nearest_mm, dot(corner - eye_of(scene.camera), axes_of(scene.camera).forward));
  pixel_mm_ = pixel_mm_at(scene, std::max(0.0, nearest_mm));
}

void ViewRegion::add(const Vec3& point, const Vec3& normal) {
  sides_.push_back({normalized(normal), dot(normalized(normal), point - origin_)});
}

void ViewRegion::add_frustum(const Scene& scene) {
  const Camera& camera = scene.camera;
  const CameraAxes axes = axes_of(camera);
  const Vec3 target = camera.target_mm.value();
  const double pixel = pixel_mm_at(scene, 1);
  // Rays pass through the pixels' centres. Supersampled ones, and those that find an outline, pass further out.
  const double border = scene.supersampling > 1 || outlines_any_labels(scene) ? outline_width_px(scene) : -0.5;
  const auto add_side = [&](const Vec3& outwards, double pixels) {
    const double reach = (pixels + border) * pixel;
    if (is_perspective(scene)) return add(eye_of(camera), axes.forward * reach - outwards);
    add(target + outwards * reach, -outwards);
  };
  add_side(axes.right, scene.size.width * (0.5 - camera.shift_right));
  add_side(-axes.right, scene.size.width * (0.5 + camera.shift_right));
  add_side(axes.up, scene.size.height * (0.5 - camera.shift_up));
  add_side(-axes.up, scene.size.height * (0.5 + camera.shift_up));
  if (scene.mode != Mode::slice) return add(eye_of(camera), axes.forward);
  const Vec3 half_slab = axes.forward * (scene.slab.thickness_mm / 2);
  add(target - half_slab, axes.forward);
  add(target + half_slab, -axes.forward);
}

// A corner is where three sides meet, and no other side cuts it off.
void ViewRegion::find_corners() {
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      for (std::size_t k = 0; k < j; ++k) {
        const auto [a, b, c] = std::tie(sides_[i], sides_[j], sides_[k]);
        const double determinant = dot(a.normal, cross(b.normal, c.normal));
        if (std::abs(determinant) < 1e-12) continue;
        const Vec3 point = (cross(b.normal, c.normal) * a.offset + cross(c.normal, a.normal) * b.offset +
                            cross(a.normal, b.normal) * c.offset) /
                           determinant;
        const auto keeps = [&](const HalfSpace& side) {
          return dot(side.normal, point) >= side.offset - tolerance_mm_;
        };
        if (std::ranges::all_of(sides_, keeps)) corners_.push_back(origin_ + point);
      }
    }
  }
}

std::optional<Box> ViewRegion::box_in(const Placement& level, const Vec3& margin) const {
  if (corners_.empty()) return std::nullopt;
  const auto range_along = [&](double Vec3::*axis, int size) {
    double low = INFINITY;
    double high = -low;
    for (const Vec3& corner : corners_) {
      low = std::min(low, level.to_grid(corner).*axis);
      high = std::max(high, level.to_grid(corner).*axis);
    }
    const auto first =
        static_cast<int>(std::clamp(std::floor(low + on_voxel_tolerance) - margin.*axis, 0.0, size - 1.0));
    const auto last =
        static_cast<int>(std::clamp(std::ceil(high - on_voxel_tolerance) + margin.*axis, 0.0, size - 1.0));
    return SliceRange{first, last - first + 1};
  };
  const SliceRange x = range_along(&Vec3::x, level.extent().width);
  const SliceRange y = range_along(&Vec3::y, level.extent().height);
  const SliceRange z = range_along(&Vec3::z, level.extent().depth);
  return Box{{x.first, y.first, z.first}, {x.count, y.count, z.count}};
}

bool ViewRegion::may_touch(const Placement& level, const Box& box, const Vec3& margin) const {
  const Vec3 half = Vec3{box.extent.width - 1.0, box.extent.height - 1.0, box.extent.depth - 1.0} / 2;
  const Vec3 middle = Vec3{1.0 * box.first.x, 1.0 * box.first.y, 1.0 * box.first.z} + half;
  const Vec3 center = level.to_patient(middle);
  // A voxel counts in the interpolation up to its neighbours' centres.
  const Vec3 reach = half + margin + Vec3{1, 1, 1};
  const std::array arms{level.to_patient(middle + Vec3{reach.x, 0, 0}) - center,
                        level.to_patient(middle + Vec3{0, reach.y, 0}) - center,
                        level.to_patient(middle + Vec3{0, 0, reach.z}) - center};
  return std::ranges::all_of(sides_, [&](const HalfSpace& side) {
    double furthest = dot(side.normal, center - origin_);
    for (const Vec3& arm : arms) furthest += std::abs(dot(side.normal, arm));
    return furthest >= side.offset;
  });
}

}  // namespace lamina::detail
