#pragma once

#include <string_view>

namespace lamina::bridge {

/// The one argument with which a bridge starts its helper.
[[nodiscard]] std::string_view helper_flag();

/// Serves the bridge that started this process, until that or its process ends. Returns an exit code.
[[nodiscard]] int serve();

}  // namespace lamina::bridge
