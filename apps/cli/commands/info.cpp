// `lamina info`: lists the series of an input as a table or as JSON, and prints the values at given points, or a
// slice's DICOM attributes.
#include "commands/info.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "lamina/attributes.hpp"
#include "options/input.hpp"
#include "options/points.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int info_version = 1;

std::vector<Vec3> parse_points(const std::vector<std::string>& texts) {
  std::vector<Vec3> points;
  points.reserve(texts.size());
  for (const std::string& text : texts) points.push_back(from_flag("--at", [&] { return parse_point(text, false); }));
  return points;
}

Json values_at(const std::vector<Vec3>& points, const Snapshot& snapshot) {
  Json values = Json::array();
  for (const Vec3& point : points) {
    const std::optional<Index> voxel = snapshot.placement().voxel_at(point);
    if (!voxel) {
      values.push_back(nullptr);
    } else if (snapshot.voxel_type() == VoxelType::rgb8) {
      const Rgb8 color = snapshot.color(*voxel);
      values.push_back({color.r, color.g, color.b});
    } else {
      values.push_back(snapshot.value(*voxel));
    }
  }
  return values;
}

std::string color_text(const Rgb8& color) { return fmt::format("#{:02X}{:02X}{:02X}", color.r, color.g, color.b); }

Json describe(const std::vector<LabelInfo>& labels) {
  Json json = Json::array();
  for (const auto& [label, name, color] : labels)
    json.push_back({{"label", label}, {"name", name}, {"color", color ? Json(color_text(*color)) : Json()}});
  return json;
}

Json describe(const std::vector<ChannelInfo>& channels) {
  Json json = Json::array();
  for (const auto& [index, name, color, window] : channels) {
    json.push_back(
        {{"name", name},
         {"color", color_text(color)},
         {"range", window ? Json{window->level - window->width / 2, window->level + window->width / 2} : Json()}});
  }
  return json;
}

Json describe(const std::vector<Level>& levels) {
  Json json = Json::array();
  for (const auto& [extent, grid, chunk] : levels) {
    json.push_back({{"size", {extent.width, extent.height, extent.depth}},
                    {"spacing", {grid.spacing_mm.x, grid.spacing_mm.y, grid.spacing_mm.z}},
                    {"chunk", {chunk.width, chunk.height, chunk.depth}}});
  }
  return json;
}

Json describe(const Input& input) {
  Json json = {{"format_version", info_version}, {"series", Json::array()}, {"skipped", Json::array()}};
  for (const SeriesInfo& series : input.series()) {
    json["series"].push_back({{"description", series.description},
                              {"format", series.format},
                              {"modality", series.modality},
                              {"voxel_type", to_string(series.voxel_type)},
                              {"size", {series.extent.width, series.extent.height, series.extent.depth}},
                              {"frames", series.frames},
                              {"times", series.times()},
                              {"channels", series.channel_count()},
                              {"spacing", {series.spacing_mm.x, series.spacing_mm.y, series.spacing_mm.z}},
                              {"file_count", series.file_count},
                              {"unit", series.unit},
                              {"has_suv", series.has_suv},
                              {"labels", describe(series.labels)},
                              {"channel_info", describe(series.channels)},
                              {"levels", describe(series.levels)},
                              {"warnings", series.warnings}});
  }
  for (const SkippedFile& file : input.skipped()) {
    json["skipped"].push_back({{"path", file.path.string()}, {"reason", file.reason}});
  }
  return json;
}

// A path need not be valid UTF-8, and JSON must be.
void print_json(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace)); }

using Row = std::vector<std::string>;

// Returns each row as a line of padded columns. Widths count bytes, so only the last column may hold non-ASCII text.
std::vector<std::string> aligned(const std::vector<Row>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines[i] += fmt::format("{:<{}}", rows[i][column].empty() ? "-" : rows[i][column],
                              column + 1 < rows[i].size() ? width + 2 : 1);
    }
  }
  return lines;
}

void print_matches(const std::vector<WebSeries>& found, bool as_json) {
  Json matches = Json::array();
  std::vector<Row> rows{{"series", "modality", "files", "description"}};
  for (const auto& [url, modality, description, instances] : found) {
    rows.push_back(
        {std::to_string(matches.size()), modality, instances > 0 ? std::to_string(instances) : "", description});
    matches.push_back({{"url", url}, {"modality", modality}, {"description", description}, {"instances", instances}});
  }
  if (as_json) return print_json({{"format_version", info_version}, {"matches", matches}});
  const std::vector<std::string> lines = aligned(rows);
  for (std::size_t i = 0; i < lines.size(); ++i)
    fmt::print("{}\n{}", lines[i], i > 0 ? "        " + found[i - 1].url + "\n" : "");
}

void print_channels_and_levels(const SeriesInfo& series) {
  if (series.channel_count() > 1 && series.times() > 1)
    fmt::print("        {} time points of {} channels\n", series.times(), series.channel_count());
  for (const auto& [index, name, color, window] : series.channels) {
    fmt::print("        channel {}: {}{}{}{}\n", index, name, name.empty() ? "" : " ", color_text(color),
               window
                   ? fmt::format(", {:g} to {:g}", window->level - window->width / 2, window->level + window->width / 2)
                   : "");
  }
  for (int index = 0; const auto& [extent, grid, chunk] : series.levels) {
    fmt::print("        level {}: {} x {} x {}, in chunks of {} x {} x {}\n", index++, extent.width, extent.height,
               extent.depth, chunk.width, chunk.height, chunk.depth);
  }
}

void print_table(const Input& input) {
  const bool is_microscopic =
      std::ranges::all_of(input.series(), [](const SeriesInfo& one) { return one.spacing_mm.x < 0.1; });
  std::vector<Row> rows{{"series", "format", "modality", "size", "frames", "files", "type", "unit",
                         is_microscopic ? "spacing in um" : "spacing in mm", "description"}};
  for (const SeriesInfo& series : input.series()) {
    const auto [width, height, depth] = series.extent;
    const auto [x, y, z] = series.spacing_mm * (is_microscopic ? 1000 : 1);
    rows.push_back({std::to_string(rows.size() - 1), series.format, series.modality,
                    fmt::format("{} x {} x {}", width, height, depth), std::to_string(series.frames),
                    std::to_string(series.file_count), std::string(to_string(series.voxel_type)), series.unit,
                    fmt::format("{:.4g} x {:.4g} x {:.4g}", x, y, z), series.description});
  }
  const std::vector<std::string> lines = aligned(rows);
  fmt::print("{}\n", lines.front());
  for (std::size_t i = 0; i < input.series().size(); ++i) {
    const SeriesInfo& series = input.series()[i];
    fmt::print("{}\n", lines[i + 1]);
    for (const auto& [label, name, color] : series.labels)
      fmt::print("        label {}: {}{}\n", label, name, color ? fmt::format(" {}", color_text(*color)) : "");
    print_channels_and_levels(series);
    if (series.has_suv) fmt::print("        --suv gives body-weight SUV\n");
    for (const std::string& warning : series.warnings) fmt::print("        warning: {}\n", warning);
  }
  if (!input.skipped().empty()) fmt::print("\nskipped\n");
  for (const SkippedFile& file : input.skipped()) fmt::print("  {}\n", file.message());
}

void print_values(const std::vector<Vec3>& points, const Json& values, const std::string& unit) {
  fmt::print("\n");
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Json& value = values[i];
    const std::string shown = value.is_number()
                                  ? fmt::format("{:.7g}{}{}", value.get<double>(), unit.empty() ? "" : " ", unit)
                              : value.is_null() ? "outside"
                                                : value.dump();
    fmt::print("at {}, {}, {} mm: {}\n", points[i].x, points[i].y, points[i].z, shown);
  }
}

std::vector<Attribute> attributes_of(const Input& input, int slice) {
  if (input.info().format != "DICOM")
    throw InvalidArgument(fmt::format("only DICOM has attributes, and this series' format is {}", input.info().format));
  input.print_default_series();
  return read_attributes(input.catalog().value(), input.load_options().series, input.frame(), slice);
}

Json describe(const std::vector<Attribute>& attributes) {
  Json json = Json::array();
  for (const Attribute& one : attributes) {
    json.push_back(
        {{"tag", tag_text(one.tag)}, {"name", one.name}, {"vr", one.vr}, {"value", one.value}, {"depth", one.depth}});
  }
  return json;
}

void print_attributes(const std::vector<Attribute>& attributes) {
  for (const Attribute& one : attributes) {
    const std::string name = fmt::format("{:{}}{} {:2} {}", "", 2 * one.depth, tag_text(one.tag), one.vr, one.name);
    fmt::print("{:{}}{}\n", name, one.value.empty() ? 1 : std::max<std::size_t>(58, name.size() + 2), one.value);
  }
}

}  // namespace

void run_info(const InfoArguments& arguments) {
  const std::vector<Vec3> points = parse_points(arguments.points);
  InputChoice choice = arguments.input;
  choice.as_needed = true;
  if (choice.is_search() && !choice.series && points.empty() && !arguments.attributes) {
    if (const std::vector<WebSeries> found = search(choice); !found.empty())
      return print_matches(found, arguments.json);
  }
  const Input input(choice);
  Json json = describe(input);
  std::string unit;
  if (!points.empty()) {
    const Snapshot snapshot = input.load().snapshot();
    input.print_default_series();
    json["values"] = values_at(points, snapshot);
    unit = snapshot.metadata().unit;
  }
  std::vector<Attribute> attributes;
  if (arguments.attributes) {
    attributes = naming_flag("--attributes", [&] { return attributes_of(input, *arguments.attributes); });
    json["attributes"] = describe(attributes);
  }
  if (arguments.json) return print_json(json);
  arguments.attributes ? print_attributes(attributes) : print_table(input);
  if (!points.empty()) print_values(points, json["values"], unit);
}

}  // namespace lamina::cli
