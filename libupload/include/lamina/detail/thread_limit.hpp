#pragma once

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina::detail {

/// Throws `InvalidArgument` if an option `threads` is negative.
inline void check_thread_limit(int threads) {
  if (threads < 0) throw InvalidArgument(text("threads is ", threads, "; give a count, or 0 for all usable cores"));
}

}  // namespace lamina::detail
