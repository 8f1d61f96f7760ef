#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "series.hpp"

namespace lamina::detail {

/// Why a file is in no series.
struct Refusal {
  /// In the order of how much each explains a folder that gave nothing.
  enum class Kind { no_image, damaged, unsupported };

  std::filesystem::path path;
  std::string reason;
  Kind kind = Kind::no_image;

  [[nodiscard]] static Refusal of(const std::filesystem::path& path, const Error& error) {
    return {path, error.what(),
            dynamic_cast<const Unsupported*>(&error) != nullptr ? Kind::unsupported : Kind::damaged};
  }
};

/// What became of a set of files. All paths are absolute.
struct Findings {
  std::vector<Series> series;
  std::vector<Refusal> refusals;
};

/// Reads the header of a file, or of all files under a folder. `root` is absolute.
[[nodiscard]] Findings scan(const std::filesystem::path& root, int threads);

}  // namespace lamina::detail
