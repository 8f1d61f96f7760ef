#pragma once

#include "commands/commands.hpp"
#include "lamina/label_maps.hpp"

namespace lamina::cli {

/// What `lamina stats` and `lamina surface` work on.
struct LabelledScan {
  /// Unset if INPUT itself is the labels.
  std::optional<Stack> scan;
  LabelMaps labels;
  LabelMaps reference;
  /// What --label chose among the labels and the reference's.
  std::optional<std::vector<int>> chosen;
  /// All that was read.
  FileSet files;
};

/// Prints the warnings. Without --labels, INPUT is loaded as the labels.
[[nodiscard]] LabelledScan load_labelled_scan(const LabelledScanArguments& arguments);

}  // namespace lamina::cli
