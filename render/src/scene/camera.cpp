#include "lamina/camera.hpp"

#include <algorithm>
#include <numbers>

#include "lamina/detail/directions.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/scene.hpp"
#include "scene/camera_axes.hpp"

namespace lamina {
namespace {

constexpr Vec3 to_left{1, 0, 0};
constexpr Vec3 to_back{0, 1, 0};
constexpr Vec3 to_head{0, 0, 1};
constexpr double margin = 1.04;

}  // namespace

namespace detail {

double half_view_tangent(const Camera& camera) { return std::tan(camera.field_of_view_deg * std::numbers::pi / 360); }

double diagonal_mm(const Placement& placement) {
  const Vec3 center = placement.center_mm();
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
  const auto rotated = [](const Vec3& v, const Vec3& axis, double degrees) {
    return detail::rotated(v, axis, degrees * std::numbers::pi / 180);
  };
  if (length(cross(normalized(direction), normalized(up))) < 1e-6) up = axes_of(*this).up;
  direction = rotated(direction, normalized(up), azimuth_deg);
  if (elevation_deg == 0 && roll_deg == 0) return;
  const CameraAxes axes = axes_of(*this);
  direction = rotated(axes.forward, axes.right, -elevation_deg);
  up = rotated(rotated(axes.up, axes.right, -elevation_deg), direction, -roll_deg);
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

void Camera::look_at_plane(std::string_view name) {
  const bool is_axial = name == "axial" || name == "xy";
  const bool is_coronal = name == "coronal" || name == "xz";
  if (!is_axial && !is_coronal && name != "sagittal" && name != "yz") {
    throw InvalidArgument(detail::text("there is no plane ", detail::quoted_text(name),
                                       "; use axial, coronal, sagittal, xy, xz, yz or a normal as X,Y,Z"));
  }
  look_from(is_axial ? View::inferior : is_coronal ? View::anterior : View::left);
  projection = Projection::orthographic;
}

void Camera::look_at_plane(const Vec3& normal) {
  projection = Projection::orthographic;
  direction = normal;
  up = std::abs(normalized(normal).z) > std::sqrt(0.5) ? -to_back : to_head;
}

void Camera::move_to(const Placement& placement, double position_mm) {
  const Vec3 target = fitted(*this, placement, {1, 1}).target_mm.value();
  const Vec3 normal = detail::ascending(direction);
  const auto [low, high] = detail::range_along(placement, normal);
  if (!(position_mm >= low && position_mm <= high)) {
    throw InvalidArgument(
        detail::text(position_mm, " mm is outside the scan, which reaches from ", low, " to ", high, " mm"));
  }
  target_mm = target + normal * (position_mm - dot(target, normal));
}

void Camera::look_at_slice(const Placement& placement, int z) {
  const Extent extent = placement.extent();
  if (z < 0 || z >= extent.depth) {
    throw InvalidArgument(detail::text("there is no slice ", z, "; the scan has ", extent.depth, ", counted from 0"));
  }
  const Geometry& geometry = placement.geometry();
  const Vec3 normal = detail::ascending(cross(geometry.x_axis, geometry.y_axis));
  const bool sagittal = normal.x > std::max(normal.y, normal.z);
  const bool axial = !sagittal && normal.z > normal.y;
  const Vec3 top = axial ? Vec3{0, -1, 0} : Vec3{0, 0, 1};
  const Vec3 level =
      std::abs(dot(geometry.x_axis, top)) > std::abs(dot(geometry.y_axis, top)) ? geometry.x_axis : geometry.y_axis;
  direction = sagittal ? -normal : normal;
  up = dot(level, top) < 0 ? -level : level;
  target_mm =
      (placement.voxel_center_mm({0, 0, z}) + placement.voxel_center_mm({extent.width - 1, extent.height - 1, z})) / 2;
}

void Camera::follow(const RigidTransform& transform) {
  direction = transform.rotate(direction);
  up = transform.rotate(up);
  target_mm = transform.apply(target_mm.value());
}

Camera fitted(const Camera& camera, const Placement& placement, Size size) {
  validate({.size = size, .camera = camera});
  const CameraAxes axes = axes_of(camera);
  const Vec3 target = camera.target_mm.value_or(placement.center_mm());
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
