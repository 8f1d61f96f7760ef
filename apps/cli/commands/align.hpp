#pragma once

#include <optional>
#include <string>

#include "options/input_flags.hpp"

namespace lamina::cli {

struct AlignArguments {
  InputChoice fixed;
  std::string moving;
  std::optional<int> moving_series;
  bool moving_suv = false;
  bool json = false;
  std::optional<std::string> output;
  int threads = 0;
};

void run_align(const AlignArguments& arguments);

}  // namespace lamina::cli
