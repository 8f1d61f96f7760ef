#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/placement.hpp"

// Points in the patient, as they are typed or saved in a file.
namespace lamina::cli {

struct Points {
  std::vector<Vec3> lps_mm;
  /// Whether they were written in RAS.
  bool was_ras = false;
  /// Whether their file said which of the two it is in.
  bool is_declared = false;

  /// A sentence if any lies outside the scan, with advice if the other coordinate system would fit.
  [[nodiscard]] std::optional<std::string> outside(const Placement& scan) const;
};

/// Reads "X,Y,Z", and gives it in LPS. Throws `InvalidArgument`.
[[nodiscard]] Vec3 parse_point(std::string_view text, bool is_ras);

/// Reads the values of a flag: one file, or several "X,Y,Z". `is_ras` holds unless the file names its coordinate
/// system. Throws `UsageError` or `Error`.
[[nodiscard]] Points read_points(std::string_view flag, const std::vector<std::string>& values, bool is_ras);

}  // namespace lamina::cli
