#pragma once

#include <cstdint>
#include <string>

#include "lamina/strategy.hpp"

namespace lamina {

/// What one upload did.
struct UploadReport {
  /// The strategy that carried the most bytes; `automatic` only if there was nothing to send.
  Strategy strategy = Strategy::automatic;
  /// Why, in plain words.
  std::string reason;
  /// How many slices were sent, whole or in part.
  int slices = 0;
  /// The bytes of the voxels that were sent.
  std::uint64_t bytes_in = 0;
  /// The host threads that it was planned for.
  int threads = 0;
  /// From its turn until the volume could be sampled. Waiting for earlier uploads and readers is not counted.
  double total_ms = 0;
};

}  // namespace lamina
