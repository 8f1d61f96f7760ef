#pragma once

#include <mutex>
#include <stop_token>

#include "lamina/frame.hpp"
#include "plan/inputs.hpp"
#include "stack_cache.hpp"

// Replaces each pyramid of a frame with the part of it that the frame shows.
namespace lamina::detail {

/// A part's slices with the metadata of its pyramid's stack, which has been edited.
struct EditedPart {
  std::mutex mutex;
  std::optional<Stack> stack;
};

struct PartOptions {
  int threads = 0;
  std::stop_token stop;
  /// As `FrameOptions::may_reduce` and `FrameOptions::finest_level`.
  bool may_reduce = false;
  int finest_level = 0;
  /// Without this cache, an edited pyramid gives a new stack each time, which must be uploaded again.
  StackCache<EditedPart>* edited_parts = nullptr;
};

/// Reads the parts, and puts them in the pyramids' places. Fits the scene's camera to the whole volumes first, and
/// lengthens its step with the main stack's voxels. Returns the report of the pyramid that is drawn most coarsely, if
/// there is one. Throws as `Pyramid::read` does.
std::optional<LevelReport> read_pyramid_parts(Scene& scene, InputVolumes& inputs, const PartOptions& options = {});

}  // namespace lamina::detail
