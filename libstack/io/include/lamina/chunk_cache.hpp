#pragma once

#include <cstdint>
#include <memory>

namespace lamina {
namespace detail {
class ChunkCacheState;
}

/// Keeps the decoded chunks of pyramids, and the parts that frames draw, within one bound. What was used longest ago
/// goes first. A shared handle, which several catalogs may use; safe to use from any thread.
class ChunkCache {
 public:
  /// With the bound 0, it takes 1 GiB, or a quarter of `usable_memory_bytes()` if that is less.
  explicit ChunkCache(std::uint64_t bound_bytes = 0);

  // With no move operations, a handle is never empty.
  ChunkCache(const ChunkCache&) = default;
  ChunkCache& operator=(const ChunkCache&) = default;
  ~ChunkCache() = default;

  [[nodiscard]] std::uint64_t bound_bytes() const;
  /// What it holds now. That exceeds the bound only while frames are drawing more than fits.
  [[nodiscard]] std::uint64_t held_bytes() const;
  /// How many bytes of chunks and their indices were fetched, as they are stored.
  [[nodiscard]] std::uint64_t fetched_bytes() const;

 private:
  friend class detail::ChunkCacheState;
  std::shared_ptr<detail::ChunkCacheState> state_;
};

}  // namespace lamina
