#pragma once

#include <algorithm>

#include "fixture.hpp"
#include "lamina/load_labels.hpp"

namespace lamina::test {

/// How many voxels have the label, in all the maps.
inline std::ptrdiff_t voxels_with(int label, const LabelMaps& maps) {
  std::ptrdiff_t count = 0;
  for (const Stack& map : maps) count += std::ranges::count(values_of(map), label);
  return count;
}

/// "NUMBER NAME" for each label that has a voxel.
inline std::vector<std::string> numbers_and_names(const LabelMaps& maps) {
  std::vector<std::string> all;
  for (const LabelInfo& info : labels_in(maps)) all.push_back(std::to_string(info.label) + " " + info.name);
  return all;
}

}  // namespace lamina::test
