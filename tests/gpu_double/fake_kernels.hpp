#pragma once

#include <functional>

#include "lamina/detail/gpu.hpp"

namespace lamina::test {

/// Copies the launch's argument, and returns what runs the kernel's body for each of its threads on the host.
[[nodiscard]] std::function<void()> emulate(const detail::Launch& launch);

}  // namespace lamina::test
