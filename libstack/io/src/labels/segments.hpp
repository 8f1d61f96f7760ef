#pragma once

#include <memory>
#include <vector>

#include "lamina/detail/label_runs.hpp"
#include "lamina/label_maps.hpp"

namespace lamina::detail {

/// What the label maps of some segments share. The metadata's labels are ignored.
struct SegmentGrid {
  Placement placement;
  Metadata metadata;
};

/// One label by itself, so that it may overlap others.
struct LabelSegment {
  LabelInfo info;
  Runs runs;
  std::shared_ptr<const SegmentGrid> grid;
};

struct MapSegments {
  /// Also the labels that the metadata lists and no voxel has.
  std::vector<LabelSegment> segments;
  bool has_other_values = false;
};

[[nodiscard]] MapSegments segments_of(const Stack& map, int threads);

/// Draws each segment into the first map that is on its grid and has room for it. Large segments go first, so that
/// small ones lie in later maps and are drawn over them. Throws `Unsupported` past `max_label_maps`.
[[nodiscard]] LabelMaps pack_segments(std::vector<LabelSegment> segments);

/// One map of segments that share a grid. Where they overlap, the later one shows.
[[nodiscard]] Stack overlay_segments(const std::vector<LabelSegment>& segments);

}  // namespace lamina::detail
