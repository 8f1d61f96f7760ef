#pragma once

#include <string>
#include <vector>

#include "commands/render_job.hpp"

// The numbers that `lamina render --stats` and `lamina batch` give beside a picture.
namespace lamina::cli {

/// The labels that the scene does not hide; unset if it hides none.
[[nodiscard]] std::optional<std::vector<int>> visible_labels(const Labels& labels, const LabelMaps& maps);

/// The header of `to_csv`, without its line end.
[[nodiscard]] std::string statistics_header();

/// The rows of `to_csv` for the visible labels: in the scan, and then in the fused scan. Prints the warnings.
[[nodiscard]] std::vector<std::string> statistics_rows(const LoadedScan& scan, const Scene& scene, int threads);

}  // namespace lamina::cli
