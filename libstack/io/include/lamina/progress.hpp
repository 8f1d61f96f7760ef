#pragma once

#include <cstdint>
#include <functional>

namespace lamina {

/// How far one stage of reading or writing has come.
struct Progress {
  enum class Stage : std::uint8_t {
    /// Counts bytes.
    fetching,
    /// Counts files.
    listing,
    /// These two count slices.
    loading,
    saving,
  };

  Stage stage = Stage::listing;
  std::int64_t done = 0;
  /// 0 if it is unknown.
  std::int64_t total = 0;
};

/// Called often, from any thread but from one at a time, and only until the call that was given it returns. It should
/// be quick, and must not throw; use a stop token to end the work.
using ProgressCallback = std::function<void(const Progress&)>;

}  // namespace lamina
