#pragma once

#include <csignal>
#include <cstddef>
#include <functional>

// The one pool of threads behind io, upload and render. Its threads start on demand, sleep when idle, take no signals,
// are joined at exit or unload, and are started anew in a forked child. Calls may nest and come from any thread.
namespace lamina::detail {

/// What Lamina's threads block, as the host's handlers expect the host's threads: all but faults, which would then
/// bypass those handlers.
[[nodiscard]] sigset_t signals_for_the_host();

/// `usable_cores()`, or `limit` if that is positive and less.
[[nodiscard]] int thread_count(int limit);

/// Calls `member(0)` on this thread, and `member(1)` to `member(size - 1)` on pool threads that come free before
/// `member(0)` returns. So members must share their work out as they go. Returns when all that began have ended, and
/// rethrows the first exception.
void run_crew(int size, const std::function<void(int member)>& member);

/// Calls `body(0)` to `body(count - 1)`, handed out in order to `thread_count(thread_limit)` threads. After an
/// exception no more calls begin, and it is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t index)>& body, int thread_limit = 0);

/// Runs `task`, which may block but must not throw, on a pool thread that does not count against the cores.
void post(std::function<void()> task);

}  // namespace lamina::detail
