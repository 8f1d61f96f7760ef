#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "lamina/chunk_cache.hpp"
#include "lamina/pyramid.hpp"

namespace lamina::detail {

/// Bytes that count against a cache's bound for as long as they live.
using CachedBytes = std::shared_ptr<const std::span<std::byte>>;

/// The state behind a `ChunkCache`. Safe to use from any thread.
class ChunkCacheState {
 public:
  explicit ChunkCacheState(std::uint64_t bound) : bound_bytes(bound) {}
  [[nodiscard]] static ChunkCacheState& of(const ChunkCache& cache) { return *cache.state_; }

  /// A name that no other call returns, for the start of an owner's keys.
  [[nodiscard]] std::string new_key() { return std::to_string(keys_++) + " "; }

  /// Returns `count` zero bytes, and evicts entries to make room for them.
  [[nodiscard]] CachedBytes allocate(std::size_t count);

  /// Returns the key's bytes, from the cache or else from `load`, which may return null. Waits if another thread is
  /// loading the same key.
  [[nodiscard]] CachedBytes get(const std::string& key, const std::function<CachedBytes()>& load);
  [[nodiscard]] bool contains(const std::string& key);

  /// A cached stack of the same level that holds all of the part.
  [[nodiscard]] std::optional<Stack> find_part(const std::string& pyramid, const PyramidPart& part);
  void keep_part(const std::string& pyramid, const PyramidPart& part, const Stack& stack);

  const std::uint64_t bound_bytes;
  const std::shared_ptr<std::atomic<std::uint64_t>> held_bytes = std::make_shared<std::atomic<std::uint64_t>>(0);
  std::atomic<std::uint64_t> fetched_bytes = 0;

 private:
  struct Entry;
  using Entries = std::list<std::shared_ptr<Entry>>;

  [[nodiscard]] std::shared_ptr<Entry> add(std::string key);
  [[nodiscard]] std::shared_ptr<Entry> remove(Entries::iterator place);
  /// Evicts the least recently used entries until the bound is kept, or only the `spared` most recent are left.
  void make_room(std::size_t spared = 0);

  std::atomic<std::uint64_t> keys_ = 0;
  std::mutex mutex_;
  /// The most recently used is first.
  Entries entries_;
  std::unordered_map<std::string, Entries::iterator> chunks_;
  std::list<Entries::iterator> parts_;
};

}  // namespace lamina::detail
