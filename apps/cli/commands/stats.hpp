#pragma once

#include <optional>
#include <string>

#include "commands/labelled_scan.hpp"

namespace lamina::cli {

struct StatsArguments {
  LabelledScanArguments source;
  bool peak = false;
  bool json = false;
  std::optional<std::string> output;
  std::optional<std::string> dvh;
};

void run_stats(const StatsArguments& arguments);

}  // namespace lamina::cli
