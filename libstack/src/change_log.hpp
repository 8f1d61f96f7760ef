#pragma once

#include <array>
#include <vector>

#include "lamina/snapshot.hpp"

namespace lamina::detail {

/// Remembers, in constant space, which parts of one slice changed in which version.
class ChangeLog {
 public:
  explicit ChangeLog(Version created) : whole_(created) {}

  void record_whole(Version version);
  void record(const Rect& rect, Version version);

  /// Appends disjoint rectangles of slice `z` that cover all its changes after version `seen`.
  void collect(Version seen, int z, Size size, std::vector<Region>& regions) const;

 private:
  struct Entry {
    Rect rect;
    Version version = 0;
  };

  Version whole_;  // a consumer behind this version needs the whole slice
  int count_ = 0;
  std::array<Entry, 4> entries_;  // oldest first
};

}  // namespace lamina::detail
