#pragma once

#include <thread>

namespace lamina::detail {

/// Grows by one in each forked child. What was made at another count belongs to a parent, whose threads are gone and
/// whose locks may be held for ever.
[[nodiscard]] int fork_count();

/// The one thread that came through the last fork.
[[nodiscard]] std::thread::id forking_thread();

}  // namespace lamina::detail
