#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "lamina/detail/forks.hpp"
#include "lamina/stack.hpp"

namespace lamina::detail {

/// One clock for all caches, so that the entries of several renderers can be compared.
inline std::atomic<std::uint64_t> stack_cache_uses = 0;

/// Keeps one `Entry` for each stack, until that stack ends. Safe to use from any thread; the entries guard themselves.
template <class Entry>
class StackCache {
 public:
  /// The stack's entry, made from `arguments` if there is none.
  template <class... Arguments>
  [[nodiscard]] std::shared_ptr<Entry> of(const Stack& stack, const Arguments&... arguments) {
    const std::lock_guard lock(shared_->mutex);
    Item& item = shared_->items[stack.id()];
    item.last_use = ++stack_cache_uses;
    if (item.entry) return item.entry;
    item.watch = stack.on_destroyed([weak = std::weak_ptr(shared_), id = stack.id()] {
      if (const auto shared = weak.lock(); shared && shared->forks == fork_count()) shared->take(id);
    });
    return item.entry = std::make_shared<Entry>(arguments...);
  }

  /// Returns the last use of the entry that was asked for longest ago, of those that nobody holds and that are not to
  /// be kept; and drops it, unless that use was after `latest`.
  std::optional<std::uint64_t> evict_one(std::span<const StackId> keep, std::uint64_t latest) {
    typename Items::node_type dropped;
    const std::lock_guard lock(shared_->mutex);
    Items& items = shared_->items;
    auto oldest = items.end();
    for (auto item = items.begin(); item != items.end(); ++item) {
      if (item->second.entry.use_count() != 1 || std::ranges::count(keep, item->first) > 0) continue;
      if (oldest == items.end() || item->second.last_use < oldest->second.last_use) oldest = item;
    }
    if (oldest == items.end()) return std::nullopt;
    const std::uint64_t use = oldest->second.last_use;
    if (use <= latest) dropped = items.extract(oldest);
    return use;
  }

 private:
  struct Item {
    std::shared_ptr<Entry> entry;
    std::shared_ptr<void> watch;
    std::uint64_t last_use = 0;
  };
  using Items = std::map<StackId, Item>;

  struct Shared {
    // The entry is destroyed by the caller, outside the lock: that may wait for the GPU.
    typename Items::node_type take(StackId id) {
      const std::lock_guard lock(mutex);
      return items.extract(id);
    }

    std::mutex mutex;
    Items items;
    const int forks = fork_count();
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace lamina::detail
