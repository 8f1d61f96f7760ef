#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lamina/detail/text.hpp"
#include "lamina/placement.hpp"

// For the C API and the command line, whose users type points or bring them from other programs.
namespace lamina::detail {

/// The same point in RAS if it was in LPS, and the reverse.
[[nodiscard]] constexpr Vec3 swap_ras_and_lps(const Vec3& point) { return {-point.x, -point.y, point.z}; }

/// A sentence if any of the points lies outside the scan. If all would lie inside after `swap_ras_and_lps`, it suggests
/// that they are in `other_system`, and ends with `way_out`.
[[nodiscard]] inline std::optional<std::string> points_outside(const Placement& scan, std::span<const Vec3> points_mm,
                                                               std::string_view other_system,
                                                               std::string_view way_out) {
  const auto is_outside = [&](const Vec3& point) { return !scan.voxel_at(point); };
  const auto count = std::ranges::count_if(points_mm, is_outside);
  if (count == 0) return std::nullopt;
  std::string sentence = points_mm.size() == 1 ? "the point lies outside the scan"
                                               : text(count, " of the ", points_mm.size(), " points ",
                                                      count == 1 ? "lies" : "lie", " outside the scan");
  if (count < std::ssize(points_mm)) {
    sentence += text(count == 1 ? ": point " : ", from point ",
                     std::ranges::find_if(points_mm, is_outside) - points_mm.begin() + 1);
  }
  if (std::ranges::none_of(points_mm, is_outside, swap_ras_and_lps))
    return text(sentence, "; the numbers would fit as ", other_system, " coordinates; if they are, ", way_out);
  const Vec3 centre = scan.center_mm();
  return text(sentence, "; the scan's centre is at ", std::round(centre.x) + 0.0, ", ", std::round(centre.y) + 0.0,
              ", ", std::round(centre.z) + 0.0, " in LPS millimetres");
}

}  // namespace lamina::detail
