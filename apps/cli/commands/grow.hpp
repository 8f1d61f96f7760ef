#pragma once

#include <optional>
#include <string>

#include "options/input_flags.hpp"

namespace lamina::cli {

struct GrowArguments {
  InputChoice input;
  std::string seed;
  bool ras = false;
  std::optional<std::string> low;
  std::optional<std::string> high;
  std::optional<std::string> share_of_maximum;
  std::optional<std::string> radius;
  bool json = false;
  std::optional<std::string> output;
  int threads = 0;
};

void run_grow(const GrowArguments& arguments);

}  // namespace lamina::cli
