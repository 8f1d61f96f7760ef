// Writes statistics as JSON, CSV and a table. All three take their numbers from `json_of`.

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lamina/detail/csv.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/statistics.hpp"

namespace lamina {
namespace {

using Json = nlohmann::ordered_json;

constexpr double mm3_per_ml = 1000;

std::string dose_key(int percent) { return fmt::format("d{}", percent); }

// Lengths have no unit in their keys, as they are in pixels where the spacing is unknown.
Json json_of(const LabelStatistics& row, bool has_spacing) {
  const auto list = [](const Vec3& v) { return Json{v.x, v.y, v.z}; };
  const auto millilitres = [&](double mm3) { return has_spacing ? Json(mm3 / mm3_per_ml) : Json(); };
  const auto [r, g, b] = color_of(row.info);
  const LabelShape& shape = row.shape;
  Json json = {{"label", row.info.label},
               {"name", detail::printable(row.info.name)},
               {"color", fmt::format("#{:02X}{:02X}{:02X}", r, g, b)},
               {"voxels", shape.voxels},
               {"volume_ml", millilitres(shape.volume_mm3)}};
  for (const char* key : {"mean", "std", "min", "max", "median", "scan_voxels"}) json[key] = nullptr;
  if (const std::optional<ValueStatistics>& values = row.values) {
    json.update({{"mean", values->mean},
                 {"std", values->deviation},
                 {"min", values->min},
                 {"max", values->max},
                 {"median", values->median},
                 {"scan_voxels", values->voxels}});
    if (values->peak) json["peak"] = *values->peak;
    for (std::size_t i = 0; values->dose && i < dose_volume_percents.size(); ++i)
      json[dose_key(dose_volume_percents[i])] = values->dose->covering[i];
    if (values->dose) json["dvh"] = values->dose->volume_shares;
  }
  json["centroid"] = shape.voxels > 0 ? list(shape.centroid_mm) : Json();
  json["box"] = shape.voxels > 0 ? Json{list(shape.low_mm), list(shape.high_mm)} : Json();
  if (!row.agreement) return json;
  const std::optional<SurfaceDistances>& distances = row.agreement->distances;
  json.update({{"dice", row.agreement->dice},
               {"reference_volume_ml", millilitres(row.agreement->reference_volume_mm3)},
               {"mean_distance", distances ? Json(distances->mean_mm) : Json()},
               {"hausdorff_95", distances ? Json(distances->hausdorff_95_mm) : Json()},
               {"hausdorff", distances ? Json(distances->hausdorff_mm) : Json()}});
  return json;
}

const char* length_unit(const Statistics& statistics) { return statistics.has_spacing ? "mm" : "px"; }

// The rows with one number or text for each key.
std::vector<Json> flat_rows(const Statistics& statistics) {
  std::vector<Json> rows;
  for (const LabelStatistics& label : statistics.labels) {
    Json& row = rows.emplace_back(json_of(label, statistics.has_spacing));
    row.erase("dvh");
    row.update(
        {{"modality", statistics.modality}, {"unit", statistics.unit}, {"length_unit", length_unit(statistics)}});
    const Json centroid = row["centroid"];
    const Json box = row["box"];
    for (std::size_t axis = 0; axis < centroid.size(); ++axis) {
      const char letter = "xyz"[axis];
      row.update({{fmt::format("centroid_{}", letter), centroid[axis]},
                  {fmt::format("box_low_{}", letter), box[0][axis]},
                  {fmt::format("box_high_{}", letter), box[1][axis]}});
    }
  }
  return rows;
}

std::vector<std::string> csv_columns() {
  std::vector<std::string> columns{"label",         "name",         "voxels",      "volume_ml",  "mean",
                                   "std",           "min",          "max",         "median",     "peak",
                                   "unit",          "modality",     "scan_voxels", "centroid_x", "centroid_y",
                                   "centroid_z",    "box_low_x",    "box_low_y",   "box_low_z",  "box_high_x",
                                   "box_high_y",    "box_high_z",   "length_unit", "dice",       "reference_volume_ml",
                                   "mean_distance", "hausdorff_95", "hausdorff"};
  for (const int percent : dose_volume_percents) columns.push_back(dose_key(percent));
  return columns;
}

// Four significant digits, but no exponent for a large number.
std::string table_cell(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number_float()) return value.is_null() ? "-" : value.dump();
  const double number = value.get<double>();
  return std::abs(number) >= 1000 ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

// Cells are measured in cubic micrometres.
std::vector<Json> with_readable_volumes(std::vector<Json> rows) {
  const auto is_microscopic = [](const Json& row) {
    return row.value("volume_ml", Json()).is_number() && row["volume_ml"] < 1e-4;
  };
  if (!std::ranges::all_of(rows, is_microscopic)) return rows;
  for (Json& row : rows) {
    const double ml = std::exchange(row["volume_ml"], nullptr);
    row["volume_um3"] = 1e12 * ml;
  }
  return rows;
}

std::size_t character_count(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string to_json(const Statistics& statistics) {
  Json json = {{"format_version", 1},
               {"modality", statistics.modality},
               {"unit", statistics.unit},
               {"length_unit", length_unit(statistics)},
               {"warnings", statistics.warnings}};
  if (statistics.dvh_step > 0) json["dvh_step"] = statistics.dvh_step;
  json["labels"] = Json::array();
  for (const LabelStatistics& row : statistics.labels) json["labels"].push_back(json_of(row, statistics.has_spacing));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string to_csv(const Statistics& statistics) {
  const std::vector<std::string> columns = csv_columns();
  std::string csv;
  const auto add_line = [&](const auto& cell_of) {
    for (const std::string& column : columns) csv += cell_of(column) + (&column == &columns.back() ? "\r\n" : ",");
  };
  add_line([](const std::string& column) { return column; });
  for (const Json& row : flat_rows(statistics)) {
    add_line([&](const std::string& column) -> std::string {
      const Json value = row.value(column, Json());
      if (value.is_number_float()) return fmt::format("{:.9g}", value.get<double>());
      return value.is_string() ? detail::csv_cell(value.get<std::string>()) : value.is_null() ? "" : value.dump();
    });
  }
  return csv;
}

std::string to_table(const Statistics& statistics) {
  const std::vector<Json> rows = with_readable_volumes(flat_rows(statistics));
  std::vector<std::string> lines(rows.size() + 1);
  for (const std::string key : {"label", "name", "voxels", "volume_ml", "volume_um3", "mean", "std", "min", "max",
                                "median", "peak", "d95", "d2", "dice", "mean_distance", "hausdorff_95", "hausdorff"}) {
    std::vector<std::string> cells{key};
    for (const Json& row : rows) {
      const Json value = row.value(key, Json());
      // Two grids' rounding errors are no distance worth showing.
      const bool is_distance = key == "mean_distance" || key.starts_with("hausdorff");
      cells.push_back(is_distance && value.is_number() ? fmt::format("{:.2f}", value.get<double>())
                                                       : table_cell(value));
    }
    const auto is_blank = [](const std::string& cell) { return cell.empty() || cell == "-"; };
    if (key != "label" && key != "voxels" && std::all_of(cells.begin() + 1, cells.end(), is_blank)) continue;
    const std::size_t width = character_count(std::ranges::max(cells, {}, character_count));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string padding(width - character_count(cells[i]), ' ');
      lines[i] += (lines[i].empty() ? "" : "  ") + (key == "name" ? cells[i] + padding : padding + cells[i]);
    }
  }
  std::string table;
  for (const std::string& line : lines) table += line + "\n";
  const bool is_suv = statistics.modality == "PT" && statistics.unit == "g/ml";
  if (!statistics.unit.empty())
    table += fmt::format("Values are in {}.\n", is_suv ? "SUV" : detail::printable(statistics.unit));
  if (!statistics.has_spacing)
    return table + "The voxel size is unknown, so there are no volumes, and lengths are in pixels.\n";
  return table + (!rows.empty() && rows.front().contains("dice") ? "Distances are in mm.\n" : "");
}

std::string histograms_to_csv(const Statistics& statistics) {
  if (statistics.dvh_step <= 0) throw InvalidArgument("there are no dose-volume histograms, as the scan is no dose");
  std::string csv = detail::csv_cell(statistics.unit.empty() ? "dose" : "dose (" + statistics.unit + ")");
  std::vector<const std::vector<double>*> histograms;
  for (const LabelStatistics& row : statistics.labels) {
    if (!row.values || !row.values->dose) continue;
    csv += fmt::format(",{}", detail::csv_cell(name_of(row.info) + " (%)"));
    histograms.push_back(&row.values->dose->volume_shares);
  }
  for (std::size_t i = 0; !histograms.empty() && i < histograms.front()->size(); ++i) {
    csv += fmt::format("\r\n{:.6g}", static_cast<double>(i) * statistics.dvh_step);
    for (const std::vector<double>* shares : histograms) csv += fmt::format(",{:.6g}", 100 * shares->at(i));
  }
  return csv + "\r\n";
}

}  // namespace lamina
