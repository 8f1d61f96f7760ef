#pragma once

#include <span>
#include <string>
#include <vector>

#include "lamina/stack.hpp"

// A label map is a stack in which each whole number from 1 to `max_label` marks one region. All else is no label. The
// functions here are safe to call from any thread, and those that read voxels throw `Unsupported` for colour voxels.
namespace lamina {

inline constexpr int max_label = 65'535;
inline constexpr std::size_t max_label_maps = 32;

/// A segmentation. One map is enough unless labels overlap or lie on different grids. Each label should be in only one
/// map, and `Metadata::labels` of that map has its name and colour.
using LabelMaps = std::vector<Stack>;

/// The label's own colour, or else a default. Consecutive defaults differ clearly, and they repeat after
/// `default_label_color_count`.
[[nodiscard]] Rgb8 color_of(const LabelInfo& label);
inline constexpr int default_label_color_count = 128;

/// The label's name, or "label N" if it has none.
[[nodiscard]] std::string name_of(const LabelInfo& label);

/// A pyramid of labels that is larger than this is searched in its `overview_of`, which may lack its smallest labels.
inline constexpr std::int64_t max_overview_voxels = 1 << 25;

/// The labels that have a voxel, in ascending order.
[[nodiscard]] std::vector<LabelInfo> labels_in(const LabelMaps& maps);

struct LabelChoice {
  /// Ascending. A label that was given by its number is listed even if it is absent.
  std::vector<int> labels;
  /// A sentence for each selector that matches none of the labels.
  std::vector<std::string> warnings;
};

/// Chooses among `labels`. A selector is a number, a range such as "3-7", a name, a pattern such as "rib*", or a list
/// of those with commas. Names match in any letter case, and with a space in place of an underscore.
///
/// Throws `InvalidArgument` for an empty selector, a number that is no label, or a range that runs backwards.
[[nodiscard]] LabelChoice choose_labels(std::span<const LabelInfo> labels, std::span<const std::string> selectors);

/// Gives labels the names and colours of a table, by editing the maps' metadata. A label that has no name takes the
/// entry with its number. A label that has a name keeps it, and takes the colour of the entry with that name.
void apply_label_table(LabelMaps& maps, std::span<const LabelInfo> table);

}  // namespace lamina
