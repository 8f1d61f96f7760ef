#pragma once

#include <optional>
#include <string>

#include "options/input_flags.hpp"
#include "options/resample_flags.hpp"

namespace lamina::cli {

struct ConvertArguments {
  InputChoice input;
  std::string output;
  ResampleArguments resample;
  std::optional<std::string> zarr_version;
  int threads = 0;
};

void run_convert(const ConvertArguments& arguments);

}  // namespace lamina::cli
