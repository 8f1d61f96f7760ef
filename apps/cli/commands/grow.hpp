#pragma once

#include <optional>
#include <string>

#include "options/input_flags.hpp"

namespace lamina::cli {

struct GrowArguments {
  InputChoice input;
  std::string seed;
  bool ras = false;
  std::optional<std::string> above;
  std::optional<std::string> range;
  std::optional<std::string> share;
  std::optional<std::string> radius;
  bool json = false;
  std::optional<std::string> output;
  int threads = 0;
};

void run_grow(const GrowArguments& arguments);

}  // namespace lamina::cli
