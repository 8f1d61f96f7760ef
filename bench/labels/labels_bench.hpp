#pragma once

#include "lamina/stack.hpp"

namespace lamina::bench {

struct LabelsSettings {
  int rounds = 3;
  bool json = false;
};

/// Makes 100 labels for the scan, and times their statistics beside ITK's, their surfaces beside those of ten labels,
/// and the command that goes from files to a sheet and a table. Throws `Error` if ITK's numbers differ, and
/// `Unsupported` for a scan in colour.
void run_labels_bench(const Stack& scan, const LabelsSettings& settings);

}  // namespace lamina::bench
