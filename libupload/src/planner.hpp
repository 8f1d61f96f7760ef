#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lamina/uploader.hpp"
#include "sources.hpp"

namespace lamina::detail {

/// All that the choice of a strategy depends on.
struct Facts {
  UploadOptions options;
  int cores = 1;
  std::uint64_t pageable_bytes = 0;
  std::uint64_t pinned_bytes = 0;
  int first_pageable_slice = 0;
  /// Why the copy engines cannot carry the pinned slices; empty if they can.
  std::string batch_obstacle;
};

struct Plan {
  Strategy for_pageable = Strategy::ring;
  Strategy for_pinned = Strategy::gather;
  int threads = 1;
  std::string reason;
};

[[nodiscard]] Facts gather_facts(std::span<const Source> sources, VoxelType type, const UploadOptions& options);

/// A pure function. Throws `Unsupported` if a forced strategy cannot carry the slices.
[[nodiscard]] Plan make_plan(const Facts& facts);

}  // namespace lamina::detail
