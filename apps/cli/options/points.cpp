#include "options/points.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "lamina/detail/points_outside.hpp"
#include "options/parsing.hpp"
#include "options/point_file.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

std::optional<std::string> Points::outside(const Placement& scan) const {
  const char* way_out = is_declared ? "correct the coordinate system that the file names"
                        : was_ras   ? "leave out --ras"
                                    : "add --ras";
  return detail::points_outside(scan, lps_mm, was_ras ? "LPS" : "RAS", way_out);
}

Vec3 parse_point(std::string_view text, bool is_ras) {
  const std::vector<double> xyz = parse_lengths(text, "X,Y,Z");
  const Vec3 point{xyz[0], xyz[1], xyz[2]};
  return is_ras ? detail::swap_ras_and_lps(point) : point;
}

Points read_points(std::string_view flag, const std::vector<std::string>& values, bool is_ras) {
  Points points{.was_ras = is_ras};
  std::error_code ignored;
  const std::string& first = values.at(0);
  if (values.size() > 1 || (first.find(',') != std::string::npos && !std::filesystem::exists(first, ignored))) {
    for (const std::string& value : values)
      points.lps_mm.push_back(from_flag(flag, [&] { return parse_point(value, is_ras); }));
    return points;
  }
  const std::string content = naming_flag(flag, [&] { return read_text(first); });
  const PointFile file = naming_flag(first, [&] { return parse_point_file(content); });
  if (is_ras && file.is_ras == false) warn("--ras has no effect, as the file says that its points are in LPS");
  points = {file.points_mm, file.is_ras.value_or(is_ras), file.is_ras.has_value()};
  if (points.was_ras) std::ranges::transform(points.lps_mm, points.lps_mm.begin(), detail::swap_ras_and_lps);
  return points;
}

}  // namespace lamina::cli
