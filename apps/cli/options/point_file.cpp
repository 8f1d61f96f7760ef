#include "options/point_file.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/scene.hpp"
#include "options/parsing.hpp"

namespace lamina::cli {
namespace {

// Slicer's older files have a number in place of the name.
bool names_ras(std::string_view name) {
  const std::string lowered = detail::lower_case(detail::trimmed(name));
  if (lowered == "ras" || lowered == "0") return true;
  if (lowered == "lps" || lowered == "1") return false;
  throw InvalidArgument("the coordinate system is " + detail::quoted_text(name) + "; it must be LPS or RAS");
}

PointFile points_of_markup(const nlohmann::json& markup) {
  PointFile file{.is_ras = names_ras(markup.value("coordinateSystem", "LPS"))};
  // A name, or a coded term that begins with the name.
  const auto units = markup.find("coordinateUnits");
  const std::string unit =
      units == markup.end() ? "mm" : (units->is_array() ? units->at(0) : *units).get<std::string>();
  if (unit != "mm" && unit != "um")
    throw InvalidArgument("the coordinates are in " + detail::quoted_text(unit) + "; they must be in mm or um");
  for (const nlohmann::json& point : markup.at("controlPoints")) {
    const std::string status = point.value("positionStatus", "defined");
    if (status == "undefined" || status == "preview" || status == "missing") continue;
    const auto [x, y, z] = point.at("position").get<std::array<double, 3>>();
    file.points_mm.push_back(Vec3{x, y, z} * (unit == "um" ? 1e-3 : 1));
  }
  if (markup.value("type", "") == "ClosedCurve" && !file.points_mm.empty())
    file.points_mm.push_back(file.points_mm.front());
  return file;
}

PointFile parse_slicer_markups(std::string_view content) {
  try {
    const nlohmann::json json = nlohmann::json::parse(content);
    const nlohmann::json& markups = json.at("markups");
    if (markups.size() != 1)
      throw InvalidArgument(
          detail::text("it has ", markups.size(), " markups; save one curve or point list by itself"));
    return points_of_markup(markups.at(0));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw InvalidArgument(detail::text("it is not a .mrk.json of 3D Slicer: ", cause.substr(cause.find("] ") + 2)));
  }
}

// The first of these that a line has outside quotes parts its cells. With the others, a comma may be a decimal mark.
char separator_of(std::string_view line) {
  std::string bare;
  bool is_quoted = false;
  for (const char c : line) {
    is_quoted = is_quoted != (c == '"');
    if (!is_quoted) bare += c;
  }
  const auto has = [&](std::string_view part) { return bare.find(part) != std::string::npos; };
  if (has(";")) return ';';
  if (has("\t") && !has(",\t")) return '\t';
  const auto words = std::ranges::count_if(split(bare, ' '), [](std::string_view word) { return !word.empty(); });
  const bool has_decimal_commas = words == 3 && !has(", ") && !has(" ,") && !has("\t") &&
                                  bare.find_first_not_of("0123456789+-, ") == std::string::npos;
  return has(",") && !has_decimal_commas ? ',' : ' ';
}

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char c : line) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c != separator || is_quoted) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(detail::trimmed(cell));
  return cells;
}

struct PointColumns {
  std::array<std::size_t, 3> xyz{0, 1, 2};
  std::optional<bool> is_ras;
  char separator = ',';
  std::size_t count = 3;
};

// A header names x, y and z, or l, p and s, or r, a and s. Each may have its unit, as in "X (mm)" and "x_mm".
std::optional<PointColumns> header_columns(std::string_view line) {
  const char separator = separator_of(line);
  std::vector<std::string> names;
  for (const std::string& cell : cells_of(line, separator)) {
    std::string name = detail::lower_case(cell);
    std::erase_if(name, [](char c) { return std::string_view(" _()[]/").find(c) != std::string_view::npos; });
    // Spaces part a unit from its name too.
    if (separator == ' ' && name == "mm") continue;
    names.push_back(name.size() == 3 && name.ends_with("mm") ? name.substr(0, 1) : name);
  }
  for (const std::string_view letters : {"xyz", "lps", "ras"}) {
    PointColumns columns{.separator = separator, .count = names.size()};
    if (letters != "xyz") columns.is_ras = letters == "ras";
    bool has_all = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      columns.xyz[axis] = std::ranges::find(names, letters.substr(axis, 1)) - names.begin();
      has_all = has_all && columns.xyz[axis] < names.size();
    }
    if (has_all) return columns;
  }
  return std::nullopt;
}

// Without a header, a line must be three numbers and nothing else.
Vec3 point_of_row(std::string_view line, const std::optional<PointColumns>& header, bool is_slicers) {
  const bool keeps_separator = header && header->separator != ' ' && line.find(header->separator) != line.npos;
  std::vector<std::string> cells = cells_of(line, keeps_separator ? header->separator : separator_of(line));
  const PointColumns columns = header.value_or(PointColumns{});
  while (cells.size() > columns.count && cells.back().empty()) cells.pop_back();
  // More cells than names come from decimal commas between commas. But Slicer writes two columns that it does not name.
  if (cells.size() <= std::ranges::max(columns.xyz) || (cells.size() > columns.count && !is_slicers)) {
    throw InvalidArgument(
        header ? detail::text("it has ", detail::counted(cells.size(), "value"), ", and the header has ", columns.count)
               : detail::quoted_text(line) + " is not three numbers");
  }
  if (const std::string name = detail::lower_case(cells.front()); name == "total" || name == "sum" || name == "mean")
    throw InvalidArgument(detail::quoted_text(cells.front()) +
                          " looks like a summary, and not a point; remove the line");
  const auto number = [&](int axis) { return parse_number(detail::replaced_all(cells[columns.xyz[axis]], ",", ".")); };
  return {number(0), number(1), number(2)};
}

// The value of a comment such as "# CoordinateSystem = LPS".
std::optional<std::string_view> comment_value(std::string_view line, std::string_view key) {
  const std::size_t equals = line.find('=');
  if (!line.starts_with('#') || equals == line.npos || detail::trimmed(line.substr(1, equals - 1)) != key)
    return std::nullopt;
  return detail::trimmed(line.substr(equals + 1));
}

// A point named "#1" and a spreadsheet's "#DIV/0!" must not vanish as comments.
bool is_comment_line(std::string_view line) {
  return line.starts_with("# ") || (line.starts_with('#') && line.find_first_of("0123456789") == line.npos);
}

bool is_row_of_points(std::string_view line) {
  try {
    point_of_row(line, std::nullopt, false);
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

PointFile parse_point_table(std::string_view content) {
  std::string plain = detail::replaced_all(std::string(content), "\r\n", "\n");
  // Old Macs' line ends, and the typeset minus and the no-break space of text that was pasted.
  for (const auto& [from, to] : {std::array{"\r", "\n"}, {"\u2212", "-"}, {"\u00A0", " "}})
    plain = detail::replaced_all(std::move(plain), from, to);
  std::vector<std::string_view> lines;
  for (std::size_t begin = 0, end = 0; end != plain.npos; begin = end + 1) {
    end = plain.find('\n', begin);
    // A tab at the start stands after an empty cell.
    lines.push_back(std::string_view(plain).substr(begin, end - begin));
    while (lines.back().starts_with(' ')) lines.back().remove_prefix(1);
  }

  // Lines above a header are titles.
  constexpr std::size_t max_title_lines = 100;
  PointFile file;
  std::optional<PointColumns> header;
  bool is_slicers = false;
  std::size_t first = 0;
  for (std::size_t i = 0; i < std::min(lines.size(), max_title_lines) && !header && !is_row_of_points(lines[i]); ++i) {
    if (const auto system = comment_value(lines[i], "CoordinateSystem")) file.is_ras = names_ras(*system);
    const auto names = comment_value(lines[i], "columns");
    header = header_columns(names.value_or(lines[i].substr(lines[i].starts_with('#') ? 1 : 0)));
    if (!header) continue;
    first = i + 1;
    is_slicers = names.has_value();
    if (header->is_ras) file.is_ras = header->is_ras;
  }
  for (std::size_t i = first; i < lines.size(); ++i) {
    if (is_comment_line(lines[i]) || lines[i].find_first_not_of(" \t,;\"\x1A") == std::string_view::npos) continue;
    try {
      file.points_mm.push_back(point_of_row(header ? lines[i] : detail::trimmed(lines[i]), header, is_slicers));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(detail::text(
          "line ", i + 1, ": ", error.what(),
          header ? ""
                 : "; give x, y and z in millimetres on each line, or begin with a header that names those columns"));
    }
  }
  return file;
}

}  // namespace

PointFile parse_point_file(std::string_view content) {
  if (content.size() > max_scene_bytes)
    throw InvalidArgument("it is over " + detail::bytes_text(max_scene_bytes) + ", which is too long for points");
  if (content.find('\0') != std::string_view::npos)
    throw InvalidArgument("it is not UTF-8 text; save the points as CSV in UTF-8");
  content = detail::without_byte_order_mark(content);
  return detail::trimmed(content).starts_with('{') ? parse_slicer_markups(content) : parse_point_table(content);
}

}  // namespace lamina::cli
