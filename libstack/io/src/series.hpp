#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "lamina/io.hpp"

namespace lamina::detail {

/// What every format makes of its files.
struct Series {
  SeriesInfo info;
  /// Absolute, so that a catalog outlasts a change of the working folder. Errors of `load` are about the first.
  std::vector<std::filesystem::path> files;
  std::function<LoadResult(int frame, int threads)> load;
};

/// Says where slices are tilted, unevenly spaced or missing.
[[nodiscard]] std::vector<std::string> placement_warnings(const Placement& placement);

}  // namespace lamina::detail
