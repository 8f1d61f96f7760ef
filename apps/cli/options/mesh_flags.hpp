#pragma once

#include <optional>
#include <string>

#include "lamina/surfaces.hpp"

namespace lamina::cli {

/// The flags that say how surfaces are made, as typed.
struct MeshArguments {
  std::optional<std::string> smoothing;
  std::optional<std::string> decimation;

  /// Throws `UsageError`.
  [[nodiscard]] SurfaceOptions options(int threads) const;
};

}  // namespace lamina::cli
