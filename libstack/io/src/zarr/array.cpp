#include "zarr/array.hpp"

#include <algorithm>
#include <cstring>

#include "read_errors.hpp"
#include "samples.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// A shard's index has an offset and a length for each chunk.
constexpr std::size_t index_entry_bytes = 16;

template <class Action>
void about_chunk(const std::string& name, const Action& action) {
  try {
    action();
  } catch (const FileError& error) {
    // A chunk that was removed would be drawn as empty.
    std::string_view cause = error.what();
    if (constexpr std::string_view advice = " or remove it"; cause.ends_with(advice))
      cause.remove_suffix(advice.size());
    throw FileError(text("needs ", printable(name), ", which ", cause));
  }
}

}  // namespace

ZarrArray::ZarrArray(std::shared_ptr<const ZarrStore> store, std::string folder, ArrayMetadata own,
                     const ChunkCache& cache)
    : metadata(std::move(own)),
      store_(std::move(store)),
      folder_(std::move(folder)),
      cache_(cache),
      key_(ChunkCacheState::of(cache).new_key()) {}

std::optional<StoreReply> ZarrArray::fetch(const StoreRequest& request) const {
  std::optional<StoreReply> reply = store_->read(request);
  if (reply) ChunkCacheState::of(cache_).fetched_bytes += reply->bytes.size();
  return reply;
}

// Returns the decoded index. If a server sends the whole shard, that follows, so that it is fetched only once.
CachedBytes ZarrArray::fetch_index(const std::string& file, std::size_t index_bytes,
                                   const std::stop_token& stop) const {
  const Sharding& sharding = metadata.sharding.value();
  StoreRange range{.count = index_bytes + 4 * sharding.index_codecs.size()};
  if (sharding.is_index_first) range.offset = 0;
  const std::optional<StoreReply> reply = fetch({file, range, range.count, stop});
  if (!reply) return nullptr;
  const std::string_view whole = reply->ignores_range ? reply->bytes : std::string_view();
  const std::string_view encoded = reply->ignores_range ? bytes_in(whole, range) : reply->bytes;
  if (encoded.size() < range.count)
    throw_damaged("needs ", printable(file), ", which is too short for the index of a shard");
  CachedBytes kept = ChunkCacheState::of(cache_).allocate(index_bytes + whole.size());
  about_chunk("the index of " + file, [&] { decode_chunk(sharding.index_codecs, encoded, kept->first(index_bytes)); });
  if (sharding.is_index_big_endian) swap_bytes(SampleType::uint64, kept->first(index_bytes));
  whole.copy(reinterpret_cast<char*>(kept->data() + index_bytes), whole.size());
  return kept;
}

std::optional<std::string> ZarrArray::fetch_from_shard(const ArrayIndex& place, std::string& name,
                                                       const std::stop_token& stop) const {
  ArrayIndex shard = place;
  std::size_t entry = 0;
  std::size_t index_bytes = index_entry_bytes;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const std::int64_t count = metadata.sharding.value().chunks_per_shard[axis];
    shard[axis] /= count;
    entry = entry * count + place[axis] % count;
    index_bytes *= count;
  }
  const std::string file = folder_ + metadata.file_of(shard);
  name = text("chunk ", entry, " of ", file);
  const CachedBytes index =
      ChunkCacheState::of(cache_).get(text(key_, "index ", file), [&] { return fetch_index(file, index_bytes, stop); });
  if (!index) return std::nullopt;

  std::array<std::uint64_t, 2> numbers{};
  std::memcpy(numbers.data(), index->data() + entry * index_entry_bytes, index_entry_bytes);
  const auto [offset, count] = numbers;
  if (offset == UINT64_MAX && count == UINT64_MAX) return std::nullopt;
  if (count == 0 || count > max_encoded_bytes(metadata.chunk_bytes) || offset > INT64_MAX)
    throw_damaged("needs ", printable(name), ", to which the shard's index gives an impossible place or size");
  const StoreRange range{offset, count};
  std::string bytes;
  if (index->size() > index_bytes) {
    bytes = bytes_in({reinterpret_cast<const char*>(index->data()) + index_bytes, index->size() - index_bytes}, range);
  } else if (std::optional<StoreReply> reply = fetch({file, range, count, stop})) {
    bytes = reply->ignores_range ? std::string(bytes_in(reply->bytes, range)) : std::move(reply->bytes);
  }
  if (bytes.size() < count) throw_damaged("needs ", printable(name), ", which lies past the end of its shard");
  return bytes;
}

bool ZarrArray::decode(const ArrayIndex& place, const std::function<std::span<std::byte>()>& buffer,
                       const std::stop_token& stop) const {
  std::string name = folder_ + metadata.file_of(place);
  std::optional<std::string> encoded;
  if (metadata.sharding) {
    encoded = fetch_from_shard(place, name, stop);
  } else if (auto reply = fetch({name, std::nullopt, max_encoded_bytes(metadata.chunk_bytes), stop})) {
    encoded = std::move(reply->bytes);
  }
  if (!encoded) return false;
  const std::span<std::byte> samples = buffer();
  about_chunk(name, [&] { decode_chunk(metadata.codecs, *encoded, samples); });
  if (metadata.is_big_endian) swap_bytes(metadata.type, samples);
  return true;
}

CachedBytes ZarrArray::cached(const ArrayIndex& place, const std::stop_token& stop) const {
  ChunkCacheState& cache = ChunkCacheState::of(cache_);
  return cache.get(key_ + metadata.file_of(place), [&] {
    CachedBytes bytes;
    const auto allocate = [&] { return *(bytes = cache.allocate(metadata.chunk_bytes)); };
    return decode(place, allocate, stop) ? bytes : nullptr;
  });
}

bool ZarrArray::is_cached(const ArrayIndex& place) const {
  return ChunkCacheState::of(cache_).contains(key_ + metadata.file_of(place));
}

}  // namespace lamina::detail
