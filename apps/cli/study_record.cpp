#include "study_record.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace lamina::cli {
namespace {

constexpr int record_version = 1;

std::filesystem::path record_path(const std::filesystem::path& output, const Study& study) {
  return records_folder(output) / (study.stem + ".json");
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeriesResult, series, description, modality, size, error, warnings, load_ms,
                                   render_ms)

std::filesystem::path records_folder(const std::filesystem::path& output) { return output / ".finished"; }

// A picture's name is stored without the study's stem, which need not be UTF-8.
std::optional<StudyRecord> read_record(const std::filesystem::path& output, const Study& study) {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(record_path(output, study)));
    if (json.at("format_version") != record_version) return std::nullopt;
    StudyRecord record{json.at("stamp"), json.at("results")};
    for (std::size_t i = 0; i < record.results.size(); ++i) {
      const std::string ending = json.at("results")[i].at("picture");
      if (ending.find('/') != std::string::npos) return std::nullopt;
      if (!ending.empty()) record.results[i].picture = study.stem + ending;
    }
    return record;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void write_record(const std::filesystem::path& output, const Study& study, const StudyRecord& record) {
  nlohmann::json json = {{"format_version", record_version}, {"stamp", record.stamp}, {"results", record.results}};
  for (std::size_t i = 0; i < record.results.size(); ++i) {
    const std::string& name = record.results[i].picture;
    json["results"][i]["picture"] = name.substr(std::min(name.size(), study.stem.size()));
  }
  write_text(record_path(output, study), json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace lamina::cli
