#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "dicom/file.hpp"

namespace lamina::detail {

/// The DICOM image behind each slice of each frame of a series. Safe to use from any thread.
class SliceSources {
 public:
  explicit SliceSources(std::vector<std::vector<DicomSlice>> all) : frames(std::move(all)) {}

  /// Notes which slices a load of the whole frame left out: those whose entry is not empty.
  void set_failures(int frame, const std::vector<std::string>& failures) {
    std::vector<int> left_out;
    for (int z = 0; z < std::ssize(failures); ++z) {
      if (!failures[z].empty()) left_out.push_back(z);
    }
    const std::lock_guard lock(mutex_);
    left_out_[frame] = std::move(left_out);
  }

  /// The slices as the frame's latest stack has them; all of them before it is loaded.
  [[nodiscard]] std::vector<DicomSlice> loaded(int frame) {
    const std::lock_guard lock(mutex_);
    const std::vector<int>& left_out = left_out_[frame];
    std::vector<DicomSlice> slices;
    for (int z = 0; z < std::ssize(frames[frame]); ++z) {
      if (!std::ranges::binary_search(left_out, z)) slices.push_back(frames[frame][z]);
    }
    return slices;
  }

  const std::vector<std::vector<DicomSlice>> frames;

 private:
  std::mutex mutex_;
  std::map<int, std::vector<int>> left_out_;
};

}  // namespace lamina::detail
