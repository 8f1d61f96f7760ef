#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file_set.hpp"
#include "lamina/label_maps.hpp"
#include "options/layer_flags.hpp"

namespace lamina::cli {

/// A scan and its labels, or with no --labels only the labels.
struct LabelledScanArguments {
  InputChoice input;
  LayerArguments layers;
  /// The values of --only-labels.
  std::vector<std::string> selectors;
  int threads = 0;
};

/// What `lamina stats` and `lamina surface` work on.
struct LabelledScan {
  /// Unset if INPUT itself is the labels.
  std::optional<Stack> scan;
  LabelMaps labels;
  LabelMaps reference;
  /// What --only-labels chose among the labels and the reference's.
  std::optional<std::vector<int>> chosen;
  /// The files that were read, which no output may replace.
  FileSet files;
};

/// Prints the warnings. Without --labels, INPUT is loaded as the labels.
[[nodiscard]] LabelledScan load_labelled_scan(const LabelledScanArguments& arguments);

}  // namespace lamina::cli
