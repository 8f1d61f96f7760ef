#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cpu/cpu_caster.hpp"

namespace lamina::detail {

/// This process as a member of a team.
struct TeamMember {
  Team& team;
  /// The back end that it means to use, and why.
  Backend backend;
  std::string reason;
  /// Draws its own slices in the plan's rows: as partial results, or as pixels if `partials` is empty.
  std::function<std::shared_ptr<FrameStorage>(std::span<ray::Partial> partials)> cast;
  /// Turns merged partial results into pixels.
  const CpuCaster& cpu;
};

/// Draws a frame by sort-last rendering. Collective; only rank 0's frame has the picture. `request` refers to `plan`,
/// whose rows are changed for each band.
///
/// Rows whose rays meet only one member's slices are drawn by that member, as one process would draw them. Only the
/// other rows need partial results, which take eight times the memory of pixels.
[[nodiscard]] std::shared_ptr<FrameStorage> cast_with_team(CastPlan& plan, const RenderRequest& request,
                                                           const TeamMember& member);

}  // namespace lamina::detail
