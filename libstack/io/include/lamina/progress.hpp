#pragma once

#include <cstdint>
#include <functional>

namespace lamina {

/// How far one stage of reading or writing has come.
struct Progress {
  enum class Stage : std::uint8_t {
    /// Downloading; `done` and `total` count bytes.
    fetching,
    /// Reading headers; `done` and `total` count files.
    listing,
    /// In `loading` and `saving`, `done` and `total` count slices.
    loading,
    saving,
    /// Loading a level of a pyramid; `done` and `total` count chunks.
    reading_chunks,
  };

  Stage stage = Stage::listing;
  std::int64_t done = 0;
  /// 0 if the total is unknown.
  std::int64_t total = 0;
};

/// Receives progress reports. It is called often and from any thread, but never concurrently, and never after the
/// operation has returned. It should be quick, and must not throw; use a stop token to cancel.
using ProgressCallback = std::function<void(const Progress&)>;

}  // namespace lamina
