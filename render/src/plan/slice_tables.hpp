#pragma once

#include <vector>

#include "lamina/snapshot.hpp"
#include "ray/field.hpp"

namespace lamina::detail {

/// Each slice's place and rescale, in the form that rays read. `layout` points into it.
struct SliceTables {
  explicit SliceTables(const Snapshot& snapshot);
  SliceTables(const SliceTables&) = delete;
  SliceTables& operator=(const SliceTables&) = delete;

  /// The `Snapshot::layout_version` that it was made for.
  Version version = 0;
  ray::StackLayout layout;
  std::vector<ray::SliceLayout> slices;
  std::vector<float> z_table;
  /// The fastest way to sample the stack with exact weights.
  ray::Sampling sampling = ray::Sampling::uniform;
  /// Neighbouring slices have such similar rescales that `Sampling::remapped` also works with a texture unit's weights.
  bool has_similar_rescales = true;
  /// The largest magnitude of any slice's slope.
  float largest_slope = 0;
};

}  // namespace lamina::detail
