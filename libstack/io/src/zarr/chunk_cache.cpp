#include "zarr/chunk_cache.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "lamina/cores.hpp"

namespace lamina {
namespace detail {
namespace {

// The allocator keeps freed blocks for the thread that made them, so large ones come from the kernel instead.
constexpr std::size_t least_mapped_bytes = 64U << 10U;
// An entry's own size, so that absent chunks cannot fill memory.
constexpr std::uint64_t entry_bytes = 384;
// They are searched one by one.
constexpr std::size_t most_parts = 256;

bool holds_part(const PyramidPart& outer, const PyramidPart& inner) {
  if (outer.level != inner.level || outer.stride != inner.stride) return false;
  const auto [a, a_size] = outer.box;
  const auto [b, b_size] = inner.box;
  return a.x <= b.x && a.y <= b.y && a.z <= b.z && a.x + a_size.width >= b.x + b_size.width &&
         a.y + a_size.height >= b.y + b_size.height && a.z + a_size.depth >= b.z + b_size.depth;
}

}  // namespace

struct ChunkCacheState::Entry {
  Entry(std::string own_key, std::shared_ptr<std::atomic<std::uint64_t>> counter)
      : key(std::move(own_key)), held(std::move(counter)) {
    *held += entry_bytes;
  }
  ~Entry() { *held -= entry_bytes; }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  const std::string key;
  const std::shared_ptr<std::atomic<std::uint64_t>> held;
  // Of a chunk.
  std::mutex loading;
  std::atomic<bool> is_loaded = false;
  CachedBytes bytes;
  // Of a part.
  PyramidPart part;
  std::optional<Stack> stack;
};

CachedBytes ChunkCacheState::allocate(std::size_t count) {
  struct Block {
    Block(std::size_t size, std::shared_ptr<std::atomic<std::uint64_t>> counter) : held(std::move(counter)) {
      void* start = size < least_mapped_bytes
                        ? std::calloc(std::max<std::size_t>(size, 1), 1)
                        : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (start == nullptr || start == MAP_FAILED) throw std::bad_alloc();
      bytes = {static_cast<std::byte*>(start), size};
      *held += size;
    }
    ~Block() {
      if (bytes.size() < least_mapped_bytes) {
        std::free(bytes.data());
      } else {
        munmap(bytes.data(), bytes.size());
      }
      *held -= bytes.size();
    }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    std::shared_ptr<std::atomic<std::uint64_t>> held;
    std::span<std::byte> bytes;
  };
  // Pages take no memory until they are written, so the room can be made afterwards.
  const auto block = std::make_shared<Block>(count, held_bytes);
  // The kernel joins mappings that touch, so even blocks of less than a huge page can share one.
  if (count >= least_mapped_bytes) madvise(block->bytes.data(), count, MADV_HUGEPAGE);
  make_room();
  return {block, &block->bytes};
}

std::shared_ptr<ChunkCacheState::Entry> ChunkCacheState::add(std::string key) {
  return entries_.emplace_front(std::make_shared<Entry>(std::move(key), held_bytes));
}

std::shared_ptr<ChunkCacheState::Entry> ChunkCacheState::remove(Entries::iterator place) {
  std::shared_ptr<Entry> entry = *place;
  if (entry->stack) {
    parts_.remove(place);
  } else {
    chunks_.erase(entry->key);
  }
  entries_.erase(place);
  return entry;
}

void ChunkCacheState::make_room(std::size_t spared) {
  while (true) {
    // Destroyed after the lock is released, as the end of a stack calls into its renderers.
    std::shared_ptr<Entry> oldest;
    const std::lock_guard lock(mutex_);
    if (*held_bytes <= bound_bytes || entries_.size() <= spared) return;
    oldest = remove(std::prev(entries_.end()));
  }
}

CachedBytes ChunkCacheState::get(const std::string& key, const std::function<CachedBytes()>& load) {
  std::shared_ptr<Entry> entry;
  if (const std::lock_guard lock(mutex_); chunks_.contains(key)) {
    entries_.splice(entries_.begin(), entries_, chunks_.at(key));
    entry = entries_.front();
  } else {
    entry = add(key);
    chunks_.emplace(key, entries_.begin());
  }
  make_room();
  const std::lock_guard lock(entry->loading);
  if (!entry->is_loaded) entry->bytes = load();
  entry->is_loaded = true;
  return entry->bytes;
}

bool ChunkCacheState::contains(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = chunks_.find(key);
  return found != chunks_.end() && (*found->second)->is_loaded;
}

std::optional<Stack> ChunkCacheState::find_part(const std::string& pyramid, const PyramidPart& part) {
  const std::lock_guard lock(mutex_);
  for (const Entries::iterator place : parts_) {
    if ((*place)->key != pyramid || !holds_part((*place)->part, part)) continue;
    entries_.splice(entries_.begin(), entries_, place);
    return (*place)->stack;
  }
  return std::nullopt;
}

void ChunkCacheState::keep_part(const std::string& pyramid, const PyramidPart& part, const Stack& stack) {
  {
    std::shared_ptr<Entry> oldest;
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Entry> entry = add(pyramid);
    entry->part = part;
    entry->stack = stack;
    parts_.push_front(entries_.begin());
    if (parts_.size() > most_parts) oldest = remove(parts_.back());
  }
  // The entry itself counts too. The new part stays even if it exceeds the bound, as the next frame probably needs it.
  make_room(1);
}

}  // namespace detail

ChunkCache::ChunkCache(std::uint64_t bound_bytes)
    : state_(std::make_shared<detail::ChunkCacheState>(
          bound_bytes > 0 ? bound_bytes : std::min<std::uint64_t>(1U << 30U, usable_memory_bytes() / 4))) {}

std::uint64_t ChunkCache::bound_bytes() const { return state_->bound_bytes; }

std::uint64_t ChunkCache::held_bytes() const { return *state_->held_bytes; }

std::uint64_t ChunkCache::fetched_bytes() const { return state_->fetched_bytes; }

}  // namespace lamina
