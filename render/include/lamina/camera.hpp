#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lamina/placement.hpp"
#include "lamina/rigid_transform.hpp"

namespace lamina {

enum class Projection : std::uint8_t { perspective, orthographic };

/// The side of the patient that faces the camera. The head is at the top of the picture. In the superior and inferior
/// views, the patient's front is.
enum class View : std::uint8_t { anterior, posterior, left, right, superior, inferior };

/// A point of view in patient space. What is left unset is fitted, so that the whole volume fills the picture.
struct Camera {
  Projection projection = Projection::perspective;
  /// The direction in which the camera looks. The default faces the patient, whose left is then on the picture's right.
  Vec3 direction{0, 1, 0};
  /// What is up in the picture. It need not be perpendicular to `direction`. If the two are parallel, the patient's
  /// front or head is up.
  Vec3 up{0, 0, 1};
  /// The point in the middle of the picture. Unset, the volume's centre.
  std::optional<Vec3> target_mm;
  /// From the eye to the target; 0 or more. The eye may be inside the volume, and sees nothing behind it.
  std::optional<double> distance_mm;
  /// Perspective only: from the picture's top to its bottom, between 0 and 180.
  double field_of_view_deg = 30;
  /// Orthographic only: from the picture's top to its bottom.
  std::optional<double> height_mm;
  /// Magnifies the picture about its middle.
  double zoom = 1;
  /// Move the target off the picture's middle, by shares of its width and height, without turning the camera: for one
  /// tile of a larger picture, or one eye of a stereo pair.
  double shift_right = 0;
  double shift_up = 0;

  /// Turns the camera to one of the six standard views.
  void look_from(View view);

  /// Faces a plane with parallel rays: "axial", "coronal" or "sagittal", which a microscopist calls "xy", "xz" and
  /// "yz". Throws `InvalidArgument` for another name.
  void look_at_plane(std::string_view name);

  /// Faces an oblique plane with parallel rays. The head is up, or the front if the plane is nearly axial.
  void look_at_plane(const Vec3& normal);

  /// Moves the target along the camera's direction to this coordinate: z if axial, y if coronal, x if sagittal. Throws
  /// `InvalidArgument` if that is outside the stack, or if the camera is not valid.
  void move_to(const Placement& placement, double position_mm);

  /// Faces the middle of one of the stack's own slices from the nearest standard side, with its rows level. Throws
  /// `InvalidArgument` if there is no slice `z`.
  void look_at_slice(const Placement& placement, int z);

  /// Moves the camera by a volume's transform, so that the picture of that volume stays the same. The target must be
  /// set.
  void follow(const RigidTransform& transform);

  /// Moves the eye around the target. First `azimuth_deg` moves it about `up`, towards the picture's right. Then
  /// `elevation_deg` moves it towards the picture's top. Last, `roll_deg` turns the picture clockwise. Throws
  /// `InvalidArgument` for a camera that is not valid.
  void orbit(double azimuth_deg, double elevation_deg = 0, double roll_deg = 0);

  bool operator==(const Camera&) const = default;
};

/// Unit vectors at right angles, in patient space.
struct CameraAxes {
  Vec3 forward;
  Vec3 right;
  Vec3 up;
};

/// The camera's forward, right and up directions. The camera must be valid.
[[nodiscard]] CameraAxes axes_of(const Camera& camera);

/// `camera` with its target, distance and height filled in for a picture of `size`. A fit depends on the direction, so
/// fit once before turning a camera from frame to frame. Throws `InvalidArgument` for a camera that is not valid.
[[nodiscard]] Camera fitted(const Camera& camera, const Placement& placement, Size size);

[[nodiscard]] std::string_view to_string(Projection projection);
[[nodiscard]] std::string_view to_string(View view);
/// Parse the names that `to_string` gives. Both throw `InvalidArgument`, listing the names.
[[nodiscard]] Projection parse_projection(std::string_view name);
[[nodiscard]] View parse_view(std::string_view name);

}  // namespace lamina
