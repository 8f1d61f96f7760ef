#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lamina/detail/text.hpp"
#include "machine.hpp"
#include "upload_bench.hpp"

namespace lamina::bench {
namespace {

using Json = nlohmann::ordered_json;

double gigabytes_per_second(const UploadRow& row) {
  return static_cast<double>(row.bytes) / row.timing.median_ms / 1e6;
}

double wire_ratio(const UploadCase& trial, const UploadRow& row) {
  return row.timing.median_ms / trial.rows.front().timing.median_ms;
}

std::string title(const UploadCase& trial) {
  const Workload& workload = trial.workload;
  return fmt::format("{} slices of {} x {} {}, {}, {}", workload.extent.depth, workload.extent.width,
                     workload.extent.height, to_string(workload.type.value()), to_string(workload.content),
                     detail::bytes_text(trial.rows.front().bytes));
}

}  // namespace

std::string upload_table(const std::vector<UploadCase>& cases) {
  std::string table = cli::machine_summary() + "\n";
  for (const UploadCase& trial : cases) {
    table += fmt::format("\n{}; {} rounds, each method read back\n", title(trial), trial.rows.front().timing.runs);
    table += fmt::format("{:<17}{:<12}{:>7}{:>11}{:>9}{:>8}{:>8}{:>9}\n", "method", "memory", "threads", "median ms",
                         "p95 ms", "GB/s", "x wire", "CPU ms");
    for (const UploadRow& row : trial.rows) {
      const bool chose = row.report && row.method == "auto";
      table += fmt::format("{:<17}{:<12}{:>7}{:>11.3f}{:>9.3f}{:>8.1f}{:>8.2f}{:>9.2f}\n",
                           chose ? fmt::format("auto: {}", to_string(row.report->strategy)) : row.method,
                           to_string(row.memory), row.report ? row.report->threads : 1, row.timing.median_ms,
                           row.timing.p95_ms, gigabytes_per_second(row), wire_ratio(trial, row), row.timing.cpu_ms);
    }
  }
  return table;
}

std::string upload_json(const std::vector<UploadCase>& cases) {
  Json json = {{"format_version", 1}, {"machine", cli::machine_summary()}, {"cases", Json::array()}};
  for (const UploadCase& trial : cases) {
    Json rows = Json::array();
    for (const UploadRow& row : trial.rows) {
      rows.push_back({{"method", row.method},
                      {"memory", to_string(row.memory)},
                      {"threads", row.report ? row.report->threads : 1},
                      {"median_ms", row.timing.median_ms},
                      {"p95_ms", row.timing.p95_ms},
                      {"gb_per_s", gigabytes_per_second(row)},
                      {"wire_ratio", wire_ratio(trial, row)},
                      {"cpu_ms", row.timing.cpu_ms}});
    }
    const Extent extent = trial.workload.extent;
    json["cases"].push_back({{"size", {extent.width, extent.height, extent.depth}},
                             {"voxel_type", to_string(trial.workload.type.value())},
                             {"content", to_string(trial.workload.content)},
                             {"rounds", trial.rows.front().timing.runs},
                             {"methods", rows}});
  }
  return json.dump(2) + "\n";
}

}  // namespace lamina::bench
