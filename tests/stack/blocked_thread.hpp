#pragma once

#include <sys/types.h>

#include <atomic>
#include <string>

#include "support/support.hpp"

namespace lamina::test {

/// Waits until a thread of this process is blocked, and returns false if it never is. `thread` is 0 until that thread
/// stores its `gettid()` there.
[[nodiscard]] inline bool becomes_blocked(const std::atomic<pid_t>& thread) {
  // A single sighting could be a brief wait inside the allocator.
  constexpr int sightings_needed = 10;
  int sightings = 0;
  return eventually([&] {
    if (thread == 0) return false;
    const std::string status = read_file("/proc/self/task/" + std::to_string(thread) + "/status");
    sightings = status.find("State:\tS") == std::string::npos ? 0 : sightings + 1;
    return sightings >= sightings_needed;
  });
}

}  // namespace lamina::test
