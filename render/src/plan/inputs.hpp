#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lamina/scene.hpp"

// The stacks of one frame, as one list of volumes.
namespace lamina::detail {

/// One stack of a frame, at the version that the frame shows.
struct InputStack {
  Stack stack;
  Snapshot snapshot;
  /// Its placement under the scene's transform, or null if there is no transform.
  std::shared_ptr<const Placement> moved;
  /// The diagonal of the whole volume, even if `stack` is a part of a pyramid.
  double diagonal_mm = 0;

  /// Where it is drawn.
  [[nodiscard]] const Placement& placement() const { return moved ? *moved : snapshot.placement(); }
};

/// Where a volume was given: as the main stack, or as a member of `Layers`.
enum class Role : std::uint8_t { main, listed, fused, labels };

struct InputVolume {
  InputStack image;
  std::optional<InputStack> mask;
  Role role = Role::main;
  /// For `Role::listed`: its index in `Layers::volumes` and `Scene::volumes`.
  std::size_t index = 0;

  /// For messages, such as "the label map".
  [[nodiscard]] std::string name() const;
};

/// The main stack is first; then come `Layers::volumes`, the fused stack and the labels.
using InputVolumes = std::vector<InputVolume>;

/// What a frame shows, whatever its camera and its size.
struct ContentKey {
  Scene scene;
  /// For each volume and each mask: its role, whether it is a mask, its id and its version.
  std::vector<std::tuple<Role, bool, StackId, Version>> stacks;

  ContentKey(Scene shown, const InputVolumes& inputs);
  bool operator==(const ContentKey&) const = default;
};

/// Validates the scene, and takes a snapshot of each stack. Throws `Unsupported` for too many volumes, and for colour
/// voxels where numbers are needed.
[[nodiscard]] InputVolumes take_snapshots(const Stack& stack, const Layers& layers, const Scene& scene);

/// The transform that a scene gives a volume.
[[nodiscard]] std::optional<RigidTransform> transform_of(const Scene& scene, Role role, std::size_t index);

/// A stack under a scene's transform.
[[nodiscard]] InputStack placed(const Stack& stack, const Snapshot& snapshot,
                                const std::optional<RigidTransform>& transform);

/// A volume's style, wherever the scene keeps it.
[[nodiscard]] VolumeStyle style_of(const Scene& scene, const InputVolume& volume);

/// The box on the main stack's grid that encloses that stack and `Layers::volumes`.
[[nodiscard]] Placement::Bounds bounds_of(const InputVolumes& inputs);

/// `bounds_of` as the placement of one voxel, to fit a camera to. Unset if it is the main stack's own box.
[[nodiscard]] std::optional<Placement> enclosing_box(const InputVolumes& inputs);

/// The scene's camera, fitted to the box that encloses the volumes.
[[nodiscard]] Camera fitted_camera(const Scene& scene, const InputVolumes& inputs);

/// Warnings about inputs that may give a misleading picture.
[[nodiscard]] std::vector<std::string> find_warnings(const Scene& scene, const InputVolumes& inputs);

}  // namespace lamina::detail
