#pragma once

#include <string>

namespace lamina::bench {

struct LoadSettings {
  /// Of one DICOM series. Any other input is first written as one.
  std::string folder = "phantom";
  int rounds = 5;
  int files = 500;
  int threads = 0;
  bool json = false;
};

/// Makes its copies in the system's temporary folder, and removes them. Prints to standard output.
void run_load_bench(const LoadSettings& settings);

}  // namespace lamina::bench
