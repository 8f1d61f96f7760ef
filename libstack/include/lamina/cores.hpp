#pragma once

namespace lamina {

/// How many threads Lamina keeps busy at most: the CPUs in the process's affinity mask, or its cgroup's CPU quota
/// rounded up if that is less. At least 1. Safe to call from any thread.
[[nodiscard]] int usable_cores();

}  // namespace lamina
