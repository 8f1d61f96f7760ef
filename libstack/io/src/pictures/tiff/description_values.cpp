#include "pictures/tiff/description_values.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "volumes/volume_file.hpp"

namespace lamina::detail {

double described_number(std::string_view value, std::string_view key, double otherwise) {
  if (trimmed(value).empty()) return otherwise;
  const std::optional<double> number = parse_number(value);
  if (!number)
    throw FileError(
        text("has ", quoted_text(value), " as its \"", key, "\"; write a number there, with a point for decimals"));
  return *number;
}

std::int64_t described_count(std::string_view value, std::string_view key, std::int64_t least) {
  const auto lowest = static_cast<double>(least);
  return std::llround(std::clamp(described_number(value, key, lowest), lowest, 2.0 * max_frames));
}

double described_unit_mm(std::string_view unit, std::vector<std::string>& warnings) {
  // Adds to `unit_in_mm`: ImageJ's escapes, and the other OME lengths that a scan can have.
  // Angstrom comes in Latin-1, in UTF-8 and escaped.
  constexpr std::string_view angstroms =
      "\xC5|\xC5ngstr\xF6m|\u00C5|\u00E5|\u212B|\\u00c5|\\u212b|angstrom|angstroms|\u00C5ngstr\u00F6m|"
      "\u00E5ngstr\u00F6m";
  static const std::map<std::string, double> more_units{
      {"\\u00b5m", 1e-3}, {"\\u03bcm", 1e-3}, {"pm", 1e-9},  {"fm", 1e-12},    {"dm", 100},
      {"dam", 1e4},       {"hm", 1e5},        {"km", 1e6},   {"thou", 0.0254}, {"li", 25.4 / 12},
      {"pt", 25.4 / 72},  {"in", 25.4},       {"ft", 304.8}, {"yd", 914.4}};
  const std::string name = lower_case(trimmed(unit));
  if (name.empty() || name == "px" || name.starts_with("pixel")) return 0;
  if (is_among(name, angstroms)) return 1e-7;
  if (const auto found = more_units.find(name); found != more_units.end()) return found->second;
  double mm = 0;
  if (!name.starts_with('?')) failure_of([&] { mm = unit_in_mm(name); });
  const std::string warning = text("the file measures in ", quoted_text(trimmed(unit)),
                                   ", which is no length that Lamina knows, so that spacing is not used");
  if (mm == 0 && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  return mm;
}

}  // namespace lamina::detail
