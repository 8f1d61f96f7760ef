#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/rigid_transform.hpp"
#include "lamina/stack.hpp"

// Rigid registration, by ITK's Mattes mutual information. All functions are safe to call from any thread.
namespace lamina {

struct AlignOptions {
  /// Where the search begins. Unset, several starts are tried: the stacks as they lie, their centres of mass together,
  /// and shifts from there along each axis. None of those is turned, so give a start for more than about 30 degrees.
  std::optional<RigidTransform> start;
  /// The most threads to use; 0 stands for `usable_cores()`. The result does not depend on it.
  int threads = 0;
  std::stop_token stop;
  /// Receives the share that is done, from one thread at a time. It must not throw.
  std::function<void(double share)> progress;
};

struct Alignment {
  /// Takes a point of the moving stack to the same anatomy in the fixed stack.
  RigidTransform transform;
  /// What may make the result wrong, such as two scans that have little in common, or a limb that fits about as well
  /// further along its axis.
  std::vector<std::string> warnings;
};

/// Finds the rotation and translation that lay `moving` over `fixed`. The two may differ in grid and modality. Reads
/// them only during the call, and on the host; of a pyramid, only a coarse level. Padding and NaN are left out.
///
/// Throws `InvalidArgument` for a stack that has under 4 voxels along an axis or one value throughout, and for a start
/// at which the two do not overlap; `Unsupported` for colour voxels and in a build without ITK; and `Cancelled`.
[[nodiscard]] Alignment align(const Stack& fixed, const Stack& moving, const AlignOptions& options = {});

/// The transform that undoes this one.
[[nodiscard]] constexpr RigidTransform inverse_of(const RigidTransform& transform) {
  const auto& [x, y, z] = transform.rotation;
  RigidTransform result{{Vec3{x.x, y.x, z.x}, Vec3{x.y, y.y, z.y}, Vec3{x.z, y.z, z.z}}};
  result.translation_mm = -result.rotate(transform.translation_mm);
  return result;
}

/// The same voxels in another place. Nothing is copied or resampled: the result shares the slices that `stack` has now,
/// and keeps their owners alive. It has no frame of reference, because it no longer lies where the scanner put it. It
/// is a stack of its own, which neither waits for edits of `stack` nor learns of them.
///
/// Throws `InvalidArgument` for a transform that is not rigid, and `Unsupported` for a pyramid.
[[nodiscard]] Stack moved(const Stack& stack, const RigidTransform& transform);

}  // namespace lamina
