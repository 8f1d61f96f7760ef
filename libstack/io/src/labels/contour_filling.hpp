#pragma once

#include <stop_token>

#include "labels/segments.hpp"
#include "labels/structure_set.hpp"

namespace lamina::detail {

/// Turns contours into voxels. A voxel belongs to a structure if its centre is inside an odd number of the structure's
/// contours in its plane, so a contour within another is a hole.
///
/// The segments use the scan's grid if the contours lie on its slices and its pixels are small enough. Otherwise they
/// get a grid on the contours' own planes.
///
/// Adds to the set's warnings. Throws `InvalidArgument` if the contours are of another scan, `Unsupported` and
/// `Cancelled`. The caller puts the file's path before the message.
[[nodiscard]] std::vector<LabelSegment> fill_contours(StructureSet& set, const SegmentGrid& scan,
                                                      const std::stop_token& stop);

}  // namespace lamina::detail
