#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "lamina/scene.hpp"

namespace lamina {

/// Processes that each hold one slab of a stack, and draw it together; see `RendererOptions::team`. Implement it over
/// MPI or the like. Each call is collective: every member makes it, in the same order, from one thread.
class Team {
 public:
  /// Combines `count` items of a lower rank into those of a higher one. It is associative, but not commutative.
  using Merge = void (*)(const void* lower, void* higher, int count);

  virtual ~Team() = default;

  /// This member's number from 0, and the number of members. Neither call is collective.
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// An all-reduce by maximum: replaces each number by the largest that any member has in its place.
  virtual void keep_largest(std::span<double> numbers) = 0;
  /// Merges all members' items in the order of their ranks. Only rank 0 needs the result.
  virtual void reduce(void* items, int count, std::size_t item_bytes, Merge merge) = 0;
};

/// The slices that this member reads for scenes of this step: its share, and a few to either side. The other slices are
/// never read, so they may all point to the same memory.
[[nodiscard]] SliceRange slices_to_hold(const Team& team, const Placement& placement,
                                        std::optional<double> step_mm = {});

/// As the `resolved` of presets.hpp, for a stack that a team holds. Collective.
[[nodiscard]] Scene resolved(const Scene& scene, const Stack& stack, const Layers& layers, Team& team);

}  // namespace lamina
