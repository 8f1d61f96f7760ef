#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lamina/vec3.hpp"

namespace lamina::cli {

struct PointFile {
  /// In the file's own coordinate system.
  std::vector<Vec3> points_mm;
  /// Unset if the file does not say.
  std::optional<bool> is_ras;
};

/// Reads a table with a point on each line, or 3D Slicer's .mrk.json or .fcsv; docs/analysis.md has the rules. Throws
/// `InvalidArgument`, and names the line or the point.
[[nodiscard]] PointFile parse_point_file(std::string_view content);

}  // namespace lamina::cli
