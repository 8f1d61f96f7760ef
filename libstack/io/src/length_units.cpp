#include "length_units.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {

double unit_in_mm(std::string_view unit) {
  struct Unit {
    std::string_view spellings;
    double mm;
  };
  static constexpr std::array<Unit, 6> units{{{"mm millimeter millimetre ? ???", 1},
                                              {"um \xB5m \u00B5m \u03BCm micron micrometer micrometre", 1e-3},
                                              {"nm nanometer nanometre", 1e-6},
                                              {"inch inches", 25.4},
                                              {"cm centimeter centimetre", 10},
                                              {"m meter metre", 1000}}};
  const std::string name = lower_case(trimmed(unit));
  if (name.empty()) return 1;
  for (const auto& [spellings, mm] : units) {
    for (const std::string_view spelling : split(spellings, " ")) {
      if (name == spelling || (spelling.size() > 3 && name == std::string(spelling) + "s")) return mm;
    }
  }
  throw_unsupported("measures lengths in ", quoted_text(unit));
}

double microscopy_unit_in_mm(std::string_view unit, std::vector<std::string>& warnings) {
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
