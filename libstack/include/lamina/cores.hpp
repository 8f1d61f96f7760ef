#pragma once

#include <cstdint>

namespace lamina {

/// How many threads Lamina keeps busy at most: the CPUs in the process's affinity mask, or its cgroup's CPU quota
/// rounded up if that is less. At least 1. Safe to call from any thread.
[[nodiscard]] int usable_cores();

/// The machine's memory, or its cgroup's limit if that is less. Safe to call from any thread.
[[nodiscard]] std::uint64_t usable_memory_bytes();

}  // namespace lamina
