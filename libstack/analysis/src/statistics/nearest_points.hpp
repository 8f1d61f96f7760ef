#pragma once

#include <span>
#include <vector>

#include "lamina/vec3.hpp"

namespace lamina::detail {

/// For each query, the distance to the nearest of `points`, which must not be empty. It searches a k-d tree, and is
/// fastest if consecutive queries are close together.
[[nodiscard]] std::vector<double> nearest_distances(std::span<const Vec3> queries, std::vector<Vec3> points);

}  // namespace lamina::detail
