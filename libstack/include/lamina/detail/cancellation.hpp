#pragma once

#include <stop_token>

#include "lamina/error.hpp"

namespace lamina::detail {

[[noreturn]] inline void throw_cancelled() { throw Cancelled("the work was cancelled"); }

inline void check_not_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw_cancelled();
}

}  // namespace lamina::detail
