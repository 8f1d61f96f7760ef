#pragma once

#include <span>
#include <string>

#include "batch/study_record.hpp"

// Builds index.html and the tables of `lamina batch`. All escape the names and messages that come from files.
namespace lamina::cli {

struct ReportRow {
  std::string study;
  SeriesResult result;
};

[[nodiscard]] std::string results_csv(std::span<const ReportRow> rows);
/// The statistics of all studies' labels. `header` names their own columns.
[[nodiscard]] std::string statistics_csv(std::span<const ReportRow> rows, std::string_view header);

/// A page that needs no network and runs no script.
[[nodiscard]] std::string gallery_html(std::span<const ReportRow> rows);

}  // namespace lamina::cli
