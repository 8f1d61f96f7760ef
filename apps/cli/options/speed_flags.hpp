#pragma once

#include <optional>
#include <string>

#include "lamina/renderer.hpp"

namespace lamina::cli {

/// The flags under "Speed" in the help. They choose how to render, and do not change the picture.
struct SpeedArguments {
  std::string backend = "auto";
  std::string strategy = "auto";
  std::optional<std::string> gpu_memory;
  int threads = 0;
  /// This process's rank among the MPI ranks on its machine. The ranks take the machine's GPUs round-robin.
  int local_rank = 0;

  /// Throws `UsageError`.
  [[nodiscard]] RendererOptions renderer_options() const;
  /// The other strategies need slices that were pinned beforehand, which the parts of a pyramid are not.
  [[nodiscard]] bool reads_pageable_memory() const { return strategy != "gather" && strategy != "batch"; }
};

}  // namespace lamina::cli
