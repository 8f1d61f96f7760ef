#pragma once

#include "zarr/array_metadata.hpp"
#include "zarr/chunk_cache.hpp"
#include "zarr/store.hpp"

namespace lamina::detail {

/// One array of a store, read chunk by chunk. A chunk's place counts chunks along each axis. Safe to use from any
/// thread. Reading throws as `ZarrStore::read` does.
class ZarrArray {
 public:
  /// `folder` is its path in the store, with a slash at the end.
  ZarrArray(std::shared_ptr<const ZarrStore> store, std::string folder, ArrayMetadata own, const ChunkCache& cache);

  /// Decodes a chunk into the buffer that `buffer` returns, in the host's byte order. Returns false, and asks for no
  /// buffer, if the chunk is not stored.
  [[nodiscard]] bool decode(const ArrayIndex& place, const std::function<std::span<std::byte>()>& buffer,
                            const std::stop_token& stop) const;
  /// Decodes through the cache. Null if the chunk is not stored.
  [[nodiscard]] CachedBytes cached(const ArrayIndex& place, const std::stop_token& stop) const;
  [[nodiscard]] bool is_cached(const ArrayIndex& place) const;

  const ArrayMetadata metadata;

 private:
  [[nodiscard]] std::optional<StoreReply> fetch(const StoreRequest& request) const;
  [[nodiscard]] std::optional<std::string> fetch_from_shard(const ArrayIndex& place, std::string& name,
                                                            const std::stop_token& stop) const;
  [[nodiscard]] CachedBytes fetch_index(const std::string& file, std::size_t index_bytes,
                                        const std::stop_token& stop) const;

  std::shared_ptr<const ZarrStore> store_;
  std::string folder_;
  ChunkCache cache_;
  std::string key_;
};

}  // namespace lamina::detail
