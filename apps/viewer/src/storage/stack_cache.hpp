#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/detail/pane_layers.hpp"

namespace lamina::viewer {

/// An LRU cache of stacks. All tabs share it. Thread-safe.
class StackCache {
 public:
  struct Limits {
    std::uint64_t bytes = 0;
    /// This many entries stay, whatever their size. Evicting what a frame needs would make it again for every frame.
    std::size_t min_entries = 0;
    std::size_t max_entries = SIZE_MAX;
  };

  explicit StackCache(const Limits& limits) : limits_(limits) {}

  /// Calls `make` unless the stack is cached or another thread is making it. Throws what `make` throws, or `Cancelled`.
  [[nodiscard]] detail::MadeStacks get(const std::string& key, const std::stop_token& stop,
                                       const std::function<detail::MadeStacks()>& make);
  [[nodiscard]] std::optional<Stack> find(const std::string& key);

 private:
  struct Entry {
    std::optional<detail::MadeStacks> result;  // unset while it is being made
    std::uint64_t bytes = 0;
    std::uint64_t last_use = 0;
  };

  [[nodiscard]] std::vector<Stack> evict();

  Limits limits_;
  std::mutex mutex_;
  std::condition_variable_any made_;
  std::map<std::string, Entry> entries_;
  std::uint64_t uses_ = 0;
};

/// Moved and straightened stacks, masks and regions. They have caches of their own, so they never push out a scan.
class DerivedStacks final : public detail::DerivedCache {
 public:
  explicit DerivedStacks(std::uint64_t memory_bytes)
      : lasting_({memory_bytes / 8, 8, 48}), regions_({256 << 20, 4, 12}) {}

  [[nodiscard]] detail::MadeStacks get(Kind kind, const std::string& key, const std::stop_token& stop,
                                       const std::function<detail::MadeStacks()>& make) override {
    return (kind == Kind::region ? regions_ : lasting_).get(key, stop, make);
  }

 private:
  StackCache lasting_;
  StackCache regions_;
};

}  // namespace lamina::viewer
