#pragma once

#include "lamina/stack.hpp"

namespace lamina::bench {

struct AlignmentSettings {
  int rounds = 3;
  int threads = 0;
  bool json = false;
};

/// Moves the scan by 20 mm and 10 degrees, resamples it onto its old grid, and times `align` on that copy. Prints the
/// times, and the greatest error at the volume's corners.
void run_alignment_bench(const Stack& scan, const AlignmentSettings& settings);

}  // namespace lamina::bench
