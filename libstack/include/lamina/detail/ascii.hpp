#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Text helpers that depend on no locale, and leave all but ASCII as it is.
namespace lamina::detail {

/// Removes white space and NULs from both ends.
[[nodiscard]] inline std::string_view trimmed(std::string_view bytes) {
  constexpr std::string_view blanks(" \t\r\n\0", 5);
  bytes.remove_prefix(std::min(bytes.find_first_not_of(blanks), bytes.size()));
  return bytes.substr(0, bytes.find_last_not_of(blanks) + 1);
}

/// Removes the UTF-8 byte order mark that Windows programs write at the start of a text file.
[[nodiscard]] inline std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

[[nodiscard]] inline std::string lower_case(std::string_view bytes) {
  std::string result(bytes);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

/// Replaces each `from`, which must not be empty.
[[nodiscard]] inline std::string replaced_all(std::string words, std::string_view from, std::string_view to) {
  for (std::size_t at = words.find(from); at != std::string::npos; at = words.find(from, at + to.size()))
    words.replace(at, from.size(), to);
  return words;
}

/// Escapes text for an element or attribute of HTML or XML. A control character becomes a space, as XML cannot hold it.
[[nodiscard]] inline std::string markup_text(std::string_view words) {
  std::string escaped;
  for (const char c : words) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      escaped.append("&#").append(std::to_string(c)).append(";");
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

}  // namespace lamina::detail
