#pragma once

#include "labels/structure_set.hpp"
#include "lamina/placement.hpp"

namespace lamina::detail {

/// A grid that has a slice in the plane of each contour: the scan's own if that suits, and else a new one around the
/// contours. Throws `Unsupported` if the planes are not parallel, or if that grid would be too large.
[[nodiscard]] Placement grid_for_contours(const StructureSet& set, const Placement& scan);

}  // namespace lamina::detail
