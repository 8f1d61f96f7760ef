#pragma once

#include <string>
#include <string_view>

namespace lamina::detail {

/// What bytes that are not UTF-8 stand for.
enum class Fallback { unknown, latin1 };

/// Valid UTF-8, with a space for each control character.
[[nodiscard]] std::string printable(std::string_view bytes, Fallback fallback = Fallback::unknown);

/// Printable, and without a user name, password or query.
[[nodiscard]] std::string shown_url(const std::string& url);

/// "1 file", "2 files".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace lamina::detail
