#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

using Json = nlohmann::ordered_json;

std::vector<Vec3> parse_points(const std::vector<std::string>& texts) {
  std::vector<Vec3> points;
  for (const std::string& text : texts) {
    const std::vector<double> xyz = from_flag("--at", [&] { return parse_numbers(text, "X,Y,Z"); });
    points.push_back({xyz[0], xyz[1], xyz[2]});
  }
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

Json describe(const Input& input) {
  Json json = {{"series", Json::array()}, {"skipped", Json::array()}};
  for (const SeriesInfo& series : input.series()) {
    json["series"].push_back({{"description", series.description},
                              {"format", series.format},
                              {"modality", series.modality},
                              {"voxel_type", to_string(series.voxel_type)},
                              {"size", {series.extent.width, series.extent.height, series.extent.depth}},
                              {"frames", series.frames},
                              {"spacing", {series.spacing_mm.x, series.spacing_mm.y, series.spacing_mm.z}},
                              {"files", series.file_count},
                              {"warnings", series.warnings}});
  }
  for (const SkippedFile& file : input.skipped()) {
    json["skipped"].push_back({{"path", file.path.string()}, {"reason", file.reason}});
  }
  return json;
}

void print_table(const Input& input) {
  constexpr std::string_view row = "{:<6}  {:<9}  {:<8}  {:<18}  {:<6}  {:<7}  {:<24}  {}\n";
  fmt::print(row, "series", "format", "modality", "size", "frames", "type", "spacing in mm", "description");
  int number = 0;
  for (const SeriesInfo& series : input.series()) {
    const auto [width, height, depth] = series.extent;
    const auto [x, y, z] = series.spacing_mm;
    fmt::print(row, number++, series.format, series.modality.empty() ? "-" : series.modality,
               fmt::format("{} x {} x {}", width, height, depth), series.frames, to_string(series.voxel_type),
               fmt::format("{:.4g} x {:.4g} x {:.4g}", x, y, z), series.description.empty() ? "-" : series.description);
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

}  // namespace

void run_info(const InfoArguments& arguments) {
  const std::vector<Vec3> points = parse_points(arguments.points);
  const Input input(arguments.input);
  Json json = describe(input);
  std::string unit;
  if (!points.empty()) {
    const Snapshot snapshot = input.load().snapshot();
    input.print_choice();
    json["values"] = values_at(points, snapshot);
    unit = snapshot.metadata().unit;
  }
  if (arguments.json) {
    // A path need not be valid UTF-8, and JSON must be.
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
    return;
  }
  print_table(input);
  if (!points.empty()) print_values(points, json["values"], unit);
}

}  // namespace lamina::cli
