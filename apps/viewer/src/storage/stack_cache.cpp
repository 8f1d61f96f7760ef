#include "storage/stack_cache.hpp"

#include <utility>

#include "lamina/detail/cancellation.hpp"

namespace lamina::viewer {
namespace {

std::uint64_t bytes_held_by(const std::vector<Stack>& stacks) {
  // A pyramid's voxels are in its own cache, and its stack holds only a record of each slice.
  constexpr std::uint64_t slice_record_bytes = 256;
  std::uint64_t bytes = 0;
  for (const Stack& stack : stacks) {
    const Extent extent = stack.extent();
    bytes +=
        stack.pyramid() ? extent.depth * slice_record_bytes : extent.voxel_count() * voxel_bytes(stack.voxel_type());
  }
  return bytes;
}

}  // namespace

detail::MadeStacks StackCache::get(const std::string& key, const std::stop_token& stop,
                                   const std::function<detail::MadeStacks()>& make) {
  std::vector<Stack> evicted;  // freed after the lock
  std::unique_lock lock(mutex_);
  if (!made_.wait(lock, stop, [&] { return !entries_.contains(key) || entries_.at(key).result; }))
    detail::throw_cancelled();
  Entry& entry = entries_[key];
  if (!entry.result) {
    lock.unlock();
    try {
      detail::MadeStacks result = make();
      const std::uint64_t bytes = bytes_held_by(result.stacks);
      lock.lock();
      entry = {std::move(result), bytes};
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      entries_.erase(key);
      made_.notify_all();
      throw;
    }
    made_.notify_all();
    entry.last_use = ++uses_;
    evicted = evict();
  }
  entry.last_use = ++uses_;
  return *entry.result;
}

std::optional<Stack> StackCache::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.result) return std::nullopt;
  found->second.last_use = ++uses_;
  return found->second.result->stacks.front();
}

std::vector<Stack> StackCache::evict() {
  std::map<std::uint64_t, std::string, std::greater<>> newest_first;
  for (const auto& [key, entry] : entries_) {
    if (entry.result) newest_first[entry.last_use] = key;
  }
  std::vector<Stack> evicted;
  std::uint64_t bytes = 0;
  std::size_t count = 0;
  for (const auto& [use, key] : newest_first) {
    const Entry& entry = entries_.at(key);
    bytes += entry.bytes;
    if (++count <= limits_.min_entries || (bytes <= limits_.bytes && count <= limits_.max_entries)) continue;
    evicted.insert(evicted.end(), entry.result->stacks.begin(), entry.result->stacks.end());
    entries_.erase(key);
  }
  return evicted;
}

}  // namespace lamina::viewer
