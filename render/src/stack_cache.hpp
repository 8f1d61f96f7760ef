#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "lamina/stack.hpp"

namespace lamina::detail {

/// Keeps one `Entry` for each stack, until that stack ends. Safe to use from any thread; the entries guard themselves.
template <class Entry>
class StackCache {
 public:
  /// The stack's entry, made from `arguments` if there is none.
  template <class... Arguments>
  [[nodiscard]] std::shared_ptr<Entry> of(const Stack& stack, const Arguments&... arguments) {
    const std::lock_guard lock(shared_->mutex);
    Item& item = shared_->items[stack.id()];
    if (item.entry) return item.entry;
    item.watch = stack.on_destroyed([weak = std::weak_ptr(shared_), id = stack.id()] {
      if (const auto shared = weak.lock()) shared->take(id);
    });
    return item.entry = std::make_shared<Entry>(arguments...);
  }

  /// Drops the entries of all other stacks. Returns whether there were any.
  bool keep_only(const std::vector<StackId>& ids) {
    Items dropped;
    const std::lock_guard lock(shared_->mutex);
    dropped.swap(shared_->items);
    for (const StackId id : ids) shared_->items.insert(dropped.extract(id));
    return !dropped.empty();
  }

 private:
  struct Item {
    std::shared_ptr<Entry> entry;
    std::shared_ptr<void> watch;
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
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace lamina::detail
