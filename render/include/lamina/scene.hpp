#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/camera.hpp"
#include "lamina/layers.hpp"
#include "lamina/lights.hpp"
#include "lamina/metadata.hpp"
#include "lamina/rigid_transform.hpp"
#include "lamina/transfer_function.hpp"
#include "lamina/xray.hpp"

namespace lamina {

/// What a ray computes from the values along it.
enum class Mode : std::uint8_t {
  /// Coloured, translucent material, by the transfer function.
  composite,
  /// The largest value along each ray, through the window and the colour map.
  mip,
  /// The least value along each ray. It leaves out the stack's padding value.
  minip,
  /// The mean value along each ray, which looks like a radiograph. It leaves out the stack's padding value.
  mean,
  /// The lit surface of all that is at or above one value.
  iso,
  /// The plane through the camera's target that faces the camera, always orthographic; or a slab about it.
  slice,
  /// As `composite`, but path traced, with the soft shadows and scattered light of a studio.
  cinematic,
  /// A radiograph: the integral along each ray, through the window. For CT, and for a stack with no modality, it is the
  /// integral of max(0, 1 + HU / 1000), in millimetres of water. For other scans it is that of max(0, value).
  xray,
};

/// Whether the mode shows values through the window, and not as material.
[[nodiscard]] constexpr bool uses_window(Mode mode) {
  return mode == Mode::mip || mode == Mode::minip || mode == Mode::mean || mode == Mode::slice || mode == Mode::xray;
}

/// The thickness of a `Mode::slice`, and how the values across it are combined.
struct Slab {
  /// 0 for a plane.
  double thickness_mm = 0;
  /// `mip`, `minip` or `mean`.
  Mode mode = Mode::mean;

  bool operator==(const Slab&) const = default;
};

/// The surface that `Mode::iso` draws.
struct Isosurface {
  /// The isovalue. Unset, it is the value at which the transfer function first reaches half of its greatest opacity. If
  /// the transfer function is automatic too, it lies between the subject's values and the background's.
  std::optional<double> value;
  Color color{0.93, 0.87, 0.76};

  bool operator==(const Isosurface&) const = default;
};

/// The path tracer's settings, for `Mode::cinematic`. `Scene::lights` apply, and `Lighting` does not.
struct Cinematic {
  /// The paths for a typical pixel, from 1 to `max_cinematic_samples`. The noise halves with four times as many. A
  /// noisy pixel gets up to twice as many, and a quiet one as few as a quarter.
  int samples = 128;
  /// The same seed gives the same picture on the same back end.
  int seed = 0;
  /// How often light may scatter, from 1 to 16.
  int bounces = 4;
  /// Multiplies the light before tone mapping.
  double exposure = 1;
  /// The gloss of surfaces: from 0, matt, to 1, wet.
  double gloss = 0.5;
  /// Filters the noise out of the light, and keeps the detail of the material. It fades as samples grow.
  bool denoise = true;
  /// The light from all around, the same from every side. Unset, a cool ceiling over a dim, warm floor.
  std::optional<Color> dome;

  bool operator==(const Cinematic&) const = default;
};

/// A box along the patient's axes. What is outside it is cut away.
struct CropBox {
  Vec3 low_mm;
  Vec3 high_mm;

  bool operator==(const CropBox&) const = default;
};

/// A plane that cuts the volume, and keeps the side that its normal points to.
struct ClipPlane {
  Vec3 point_mm;
  Vec3 normal{0, 0, 1};

  bool operator==(const ClipPlane&) const = default;
};

/// How `composite` and `iso` reflect light. Where the data has no gradient there is no surface, and the colour is lit
/// from all sides.
struct Lighting {
  bool enabled = true;
  double ambient = 0.2;
  double diffuse = 0.8;
  double specular = 0.2;
  double specular_power = 10;

  bool operator==(const Lighting&) const = default;
};

/// The look and the place of one entry of `Layers::volumes`. Set at most one of `channel`, `labels` and `fusion`; with
/// none, the volume is material, as the main stack is.
///
/// In 3D, materials that overlap are mixed by their opacities, whatever their order. In a slice or a projection each
/// is windowed by itself and the brighter one shows; in `xray` their integrals add up.
struct VolumeStyle {
  bool visible = true;
  /// Moves the volume and its mask.
  std::optional<RigidTransform> transform;
  /// As in `Scene`. A channel uses only `window`.
  TransferFunction transfer_function;
  Isosurface isosurface;
  std::optional<Window> window;
  ColorMap color_map = ColorMap::gray;
  /// Draws the volume as a channel, as a label map, or as a fused stack.
  std::optional<ChannelStyle> channel;
  std::optional<Labels> labels;
  std::optional<Fusion> fusion;

  bool operator==(const VolumeStyle&) const = default;
};

/// The most pixels along a side of a picture.
inline constexpr int max_picture_side = 16'384;
/// The most samples that a step may put along the volume's diagonal.
inline constexpr int max_ray_samples = 262'144;
inline constexpr std::size_t max_clip_planes = 6;
inline constexpr int max_supersampling = 4;
inline constexpr int max_cinematic_samples = 65'536;
/// The longest JSON text that is read as a scene.
inline constexpr std::size_t max_scene_bytes = 4 << 20;

/// All that decides a picture, apart from the stack and its layers. A plain value; the default shows any stack.
struct Scene {
  Mode mode = Mode::composite;
  Size size{1024, 1024};
  Camera camera;
  TransferFunction transfer_function;
  /// The values from black to white, for the modes that `uses_window` names. Unset, a slice takes the stack's own
  /// window. Otherwise a CT gets a standard window in Hounsfield units, if the transfer function has opacity points, as
  /// that of `default_scene` has. Any other stack gets a window that is fitted to its values. Colour voxels pass
  /// through it channel by channel.
  std::optional<Window> window;
  ColorMap color_map = ColorMap::gray;
  /// Runs the colour map backwards. Unset, as the stack's metadata says.
  std::optional<bool> inverted;
  Slab slab;
  Isosurface isosurface;
  Lighting lighting;
  Cinematic cinematic;
  /// The crop box and the clip planes cut the layers as well.
  std::optional<CropBox> crop;
  std::vector<ClipPlane> clip_planes;
  Labels labels;
  Fusion fusion;
  /// The distance between samples along a ray. Unset, half the smallest spacing of the stack and its layers.
  std::optional<double> step_mm;
  /// Rays for each pixel along each side, for smooth edges. `cinematic` has smooth edges without it.
  int supersampling = 1;
  /// Unset, the picture is transparent.
  std::optional<Color> background = Color{};
  /// Draws the main stack as a channel, through `window`, in every mode.
  std::optional<ChannelStyle> channel;
  /// Moves the main stack, with its mask, its labels and its fused stack.
  std::optional<RigidTransform> transform;
  /// The styles of `Layers::volumes`, in the same order. A volume with no entry has the default style.
  std::vector<VolumeStyle> volumes;
  /// For `xray`: a source and a detector that take the camera's place.
  std::optional<XrayPose> xray_pose;
  /// The width of the labels' outlines, from 0.5 to 100. Unset, it is 2, or more in a picture that is over 1024 high.
  std::optional<double> outline_width_px;
  /// Up to `max_lights`, of which the first is the key light. With none, `cinematic` and `shadows` take
  /// `studio_lights`, and other scenes have one light at the eye.
  std::vector<Light> lights;
  /// For `composite` and `iso`: darkens hollows (ambient occlusion), and gives the key light a soft shadow.
  bool shadows = false;

  bool operator==(const Scene&) const = default;
};

/// `Scene::outline_width_px`, or its default.
[[nodiscard]] double outline_width_px(const Scene& scene);

/// If the scene shows values through an inverted colour map on black, gives its background the colour of the lowest
/// values. Otherwise the space around the volume would look like its highest.
void match_inverted_background(Scene& scene);

/// Throws `InvalidArgument`, or `Unsupported` past a limit, naming the first wrong field by its JSON key.
void validate(const Scene& scene);

/// The scene as JSON with a format version; `scene_from_json` gives it back exactly. Throws as `validate` does.
[[nodiscard]] std::string to_json(const Scene& scene);

/// Reads a scene. Keys that the text leaves out keep their values from `base`, but text that sets "inverted" and no
/// "background" gets `match_inverted_background`. Throws as `validate` does, also for bad
/// JSON and unknown keys, and `Unsupported` for a format version from a later release.
[[nodiscard]] Scene scene_from_json(std::string_view json, const Scene& base = {});

[[nodiscard]] std::string_view to_string(Mode mode);
/// The reverse of `to_string`. Throws `InvalidArgument`, listing the names.
[[nodiscard]] Mode parse_mode(std::string_view name);

}  // namespace lamina
