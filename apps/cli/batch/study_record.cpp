#include "batch/study_record.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "batch/gallery.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

constexpr int record_version = 1;

bool stays_inside(const std::filesystem::path& name) {
  return name.is_relative() && std::count(name.begin(), name.end(), "..") == 0;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeriesResult, series, description, modality, size, error, warnings, load_ms,
                                   render_ms)

// A picture's name is stored without the study's stem, which in Lamina 1.0 need not be UTF-8.
std::optional<StudyRecord> read_record(const std::filesystem::path& output, const Study& study) {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(record_path(output, study.stem)));
    if (json.at("format_version") != record_version) return std::nullopt;
    StudyRecord record{json.at("stamp"), json.at("results"), json.value("layers_stamp", "")};
    for (std::size_t i = 0; i < record.results.size(); ++i) {
      const std::string extension = json.at("results")[i].at("picture");
      if (extension.find('/') != std::string::npos) return std::nullopt;
      if (!extension.empty()) record.results[i].picture = study.stem + extension;
      record.results[i].checksum = json.at("results")[i].value("checksum", "");
      if (json.at("results")[i].contains("statistics"))
        record.results[i].statistics = json.at("results")[i]["statistics"].get<std::vector<std::string>>();
      record.results[i].surfaces = json.at("results")[i].value("surfaces", std::vector<std::string>());
      // Stale files are removed by these names.
      if (!std::ranges::all_of(record.results[i].surfaces, stays_inside)) return std::nullopt;
    }
    return record;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void write_record(const std::filesystem::path& output, const Study& study, const StudyRecord& record) {
  nlohmann::json json = {{"format_version", record_version},
                         {"stamp", record.fingerprint},
                         {"layers_stamp", record.layers_fingerprint},
                         {"results", record.results}};
  for (std::size_t i = 0; i < record.results.size(); ++i) {
    const std::string& name = record.results[i].picture;
    json["results"][i]["picture"] = name.substr(std::min(name.size(), study.stem.size()));
    json["results"][i]["checksum"] = record.results[i].checksum;
    if (const auto& rows = record.results[i].statistics) json["results"][i]["statistics"] = *rows;
    if (!record.results[i].surfaces.empty()) json["results"][i]["surfaces"] = record.results[i].surfaces;
  }
  write_text(record_path(output, study.stem), json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void rename_old_files(const std::filesystem::path& output, const Study& study) {
  if (study.old_stem.empty()) return;
  const std::optional<StudyRecord> record = read_record(output, {.stem = study.old_stem});
  if (!record) return;
  // A picture that cannot be renamed is rendered again.
  std::error_code ignored;
  for (const SeriesResult& result : record->results) {
    if (result.picture.empty()) continue;
    rename(output / result.picture, output / (study.stem + result.picture.substr(study.old_stem.size())), ignored);
  }
  rename(record_path(output, study.old_stem), record_path(output, study.stem), ignored);
}

}  // namespace lamina::cli
