#pragma once

#include "lamina/snapshot.hpp"

namespace lamina::detail {

/// Whether slice `z` has the two peaks of a CT in Hounsfield units: air near -1000, and soft tissue near 0.
[[nodiscard]] bool looks_like_ct(const Snapshot& snapshot, int z);

}  // namespace lamina::detail
