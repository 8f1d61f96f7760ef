#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/input_flags.hpp"

namespace lamina::cli {

struct InfoArguments {
  InputChoice input;
  bool json = false;
  std::vector<std::string> points;
  /// The slice whose DICOM attributes are listed.
  std::optional<int> attributes;
};

void run_info(const InfoArguments& arguments);

}  // namespace lamina::cli
