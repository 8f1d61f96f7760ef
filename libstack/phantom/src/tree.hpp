#pragma once

#include <cstdint>
#include <span>

#include "model.hpp"

namespace lamina::phantom {

struct TreeOptions {
  Knot root;
  /// The number of twigs.
  int tips = 0;
  std::uint32_t seed = 0;
};

/// Grows branches that fill `organ`, where none of `covers` hides it. As in a lung, each branch heads for the middle of
/// the space that it supplies, and then forks to halve that space.
[[nodiscard]] Shape grow_tree(const TreeOptions& options, const Part& organ, std::span<const Part> covers);

}  // namespace lamina::phantom
