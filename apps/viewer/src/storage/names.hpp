// Checks the names from outside that become the names of files and folders.
#pragma once

#include <string_view>

namespace lamina::viewer {

[[nodiscard]] inline bool is_lowercase_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Whether this can be the random name that the page gives to a tab or a drop.
[[nodiscard]] inline bool is_random_name(std::string_view name) {
  return !name.empty() && name.size() <= 32 && is_lowercase_hex(name);
}

}  // namespace lamina::viewer
