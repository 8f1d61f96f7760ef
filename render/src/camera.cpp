#include "lamina/camera.hpp"

#include <algorithm>
#include <numbers>

#include "camera_axes.hpp"
#include "lamina/scene.hpp"

namespace lamina {
namespace {

constexpr Vec3 to_left{1, 0, 0};
constexpr Vec3 to_back{0, 1, 0};
constexpr Vec3 to_head{0, 0, 1};
constexpr double margin = 1.04;

}  // namespace

namespace detail {

double half_view_tangent(const Camera& camera) { return std::tan(camera.field_of_view_deg * std::numbers::pi / 360); }

Vec3 center_mm(const Placement& placement) {
  const auto [low, high] = placement.grid_bounds();
  return placement.to_patient((low + high) / 2);
}

double diagonal_mm(const Placement& placement) {
  const Vec3 center = center_mm(placement);
  double radius = 0;
  for (const Vec3& corner : placement.corners_mm()) radius = std::max(radius, length(corner - center));
  return 2 * radius;
}

}  // namespace detail

CameraAxes axes_of(const Camera& camera) {
  const Vec3 forward = normalized(camera.direction);
  Vec3 right = cross(forward, normalized(camera.up));
  if (length(right) < 1e-6) right = cross(forward, std::abs(forward.z) > 0.9 ? -to_back : to_head);
  right = normalized(right);
  return {forward, right, cross(right, forward)};
}

void Camera::orbit(double azimuth_deg, double elevation_deg, double roll_deg) {
  validate({.camera = *this});
  const auto turned = [](const Vec3& v, const Vec3& axis, double degrees) {
    const double angle = degrees * std::numbers::pi / 180;
    return v * std::cos(angle) + cross(axis, v) * std::sin(angle) + axis * (dot(axis, v) * (1 - std::cos(angle)));
  };
  if (length(cross(normalized(direction), normalized(up))) < 1e-6) up = axes_of(*this).up;
  direction = turned(direction, normalized(up), azimuth_deg);
  if (elevation_deg == 0 && roll_deg == 0) return;
  const CameraAxes axes = axes_of(*this);
  direction = turned(axes.forward, axes.right, -elevation_deg);
  up = turned(turned(axes.up, axes.right, -elevation_deg), direction, -roll_deg);
}

void Camera::look_from(View view) {
  up = view == View::superior || view == View::inferior ? -to_back : to_head;
  switch (view) {
    case View::anterior: direction = to_back; break;
    case View::posterior: direction = {0, -1, 0}; break;
    case View::left: direction = {-1, 0, 0}; break;
    case View::right: direction = to_left; break;
    case View::superior: direction = {0, 0, -1}; break;
    case View::inferior: direction = to_head; break;
  }
}

Camera fitted(const Camera& camera, const Placement& placement, Size size) {
  validate({.size = size, .camera = camera});
  const CameraAxes axes = axes_of(camera);
  const Vec3 target = camera.target_mm.value_or(detail::center_mm(placement));
  const double aspect = static_cast<double>(size.width) / size.height;
  double half_height = 0;
  double distance = 0;
  for (const Vec3& corner : placement.corners_mm()) {
    const Vec3 offset = corner - target;
    const double reach = margin * std::max(std::abs(dot(offset, axes.up)), std::abs(dot(offset, axes.right)) / aspect);
    half_height = std::max(half_height, reach);
    distance = std::max(distance, reach / detail::half_view_tangent(camera) - dot(offset, axes.forward));
  }
  Camera result = camera;
  result.target_mm = target;
  result.distance_mm = camera.distance_mm.value_or(distance);
  result.height_mm = camera.height_mm.value_or(2 * half_height);
  return result;
}

}  // namespace lamina
