#pragma once

#include <nlohmann/json.hpp>

namespace lamina::bench {

/// Times LabelStatisticsImageFilter on the .mha files `job["measure"]` and `job["labels"]`, after one untimed run. It
/// is asked for no histograms, and so finds no medians. Answers with the time and with each label's count, mean, sigma,
/// least and greatest value. Part of lamina-bench-itk.
nlohmann::json time_itk_statistics(const nlohmann::json& job);

}  // namespace lamina::bench
