#pragma once

#include <string>
#include <string_view>

namespace lamina::detail {

/// What bytes that are not UTF-8 stand for.
enum class Fallback { unknown, latin1 };

/// Valid UTF-8, with a space for each control character.
[[nodiscard]] std::string printable(std::string_view bytes, Fallback fallback = Fallback::unknown);

}  // namespace lamina::detail
