#include "input_flags.hpp"

#include <cstdlib>

#include "lamina/detail/text.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

Vec3 parse_spacing(std::string_view words) {
  double unit_mm = 1;
  for (const auto& [unit, mm] : {std::pair<std::string_view, double>{"mm", 1},
                                 {"um", 1e-3},
                                 {"\u00B5m", 1e-3},
                                 {"\u03BCm", 1e-3},
                                 {"nm", 1e-6}}) {
    if (!words.ends_with(unit)) continue;
    words.remove_suffix(unit.size());
    unit_mm = mm;
    break;
  }
  const std::vector<double> sides = parse_numbers(words, words.find(',') == std::string_view::npos ? "X" : "X,Y,Z");
  const Vec3 spacing = Vec3{sides.front(), sides[sides.size() / 2], sides.back()} * unit_mm;
  if (spacing.x <= 0 || spacing.y <= 0 || spacing.z <= 0) throw InvalidArgument("each distance must be above 0");
  return spacing;
}

Extent parse_extent(std::string_view words) {
  const std::vector<std::string_view> parts = split(words, words.find(',') != std::string_view::npos   ? ','
                                                           : words.find('X') != std::string_view::npos ? 'X'
                                                                                                       : 'x');
  const Extent extent =
      parts.size() == 3 ? Extent{parse_integer(parts[0]), parse_integer(parts[1]), parse_integer(parts[2])} : Extent{};
  if (extent.width < 1 || extent.height < 1 || extent.depth < 1)
    throw InvalidArgument(detail::quoted_text(words) + " is not a size, such as 512x512x100");
  return extent;
}

}  // namespace

bool InputChoice::is_url() const { return name.starts_with("http://") || name.starts_with("https://"); }

OpenOptions InputChoice::open_options() const {
  OpenOptions options;
  if (spacing) options.spacing_mm = from_flag("--spacing", [&] { return parse_spacing(*spacing); });
  if (!raw_size || !raw_type) return options;
  if (is_url() || name == "phantom") throw UsageError("--raw-size is for a file");
  const bool big_endian = raw_type->ends_with("be");
  const std::string type = raw_type->substr(0, raw_type->size() - (big_endian || raw_type->ends_with("le") ? 2 : 0));
  options.raw = {from_flag("--raw-size", [&] { return parse_extent(*raw_size); }),
                 from_flag("--raw-type", [&] { return parse_sample_type(type); }), big_endian, raw_offset};
  return options;
}

WebOptions InputChoice::web_options() const {
  const char* token = std::getenv("LAMINA_DICOMWEB_TOKEN");
  return {.token = token != nullptr ? token : "", .timeout_s = timeout_s};
}

}  // namespace lamina::cli
