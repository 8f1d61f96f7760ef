#pragma once

#include <stop_token>

#include "lamina/frame.hpp"
#include "plan/inputs.hpp"

// Replaces each pyramid of a frame with the part of it that the frame shows.
namespace lamina::detail {

struct PartOptions {
  int threads = 0;
  std::stop_token stop;
  /// As `FrameOptions::may_reduce` and `FrameOptions::finest_level`.
  bool may_reduce = false;
  int finest_level = 0;
};

/// Reads the parts, and puts them in the pyramids' places. Fits the scene's camera to the whole volumes first, and
/// lengthens its step with the main stack's voxels. Returns the report of the pyramid that is drawn most coarsely, if
/// there is one. Throws as `Pyramid::read` does.
std::optional<LevelReport> read_pyramid_parts(Scene& scene, InputVolumes& inputs, const PartOptions& options = {});

}  // namespace lamina::detail
