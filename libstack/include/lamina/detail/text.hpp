// Builds the text of error messages and warnings from words, numbers, sizes and quoted input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace lamina::detail {

/// Formats a number for a message: seven significant digits, with a decimal point in every locale. A whole number
/// in the millions or more is written in full, as by `integer_text`.
[[nodiscard]] std::string number_text(double number);
/// Formats an integer for a message, with commas between thousands from five digits on: "4096", "524,288".
[[nodiscard]] std::string integer_text(std::int64_t number);
/// Formats a size for a message, in the unit that suits: "512 KiB", "1.5 GiB".
[[nodiscard]] std::string bytes_text(std::uint64_t bytes);
/// Quotes untrusted text for a one-line message. Cuts long text short, and replaces control characters.
[[nodiscard]] std::string quoted_text(std::string_view words);

template <class Value>
std::string value_text(const Value& value) {
  if constexpr (std::is_floating_point_v<Value>) {
    return number_text(value);
  } else if constexpr (std::is_integral_v<Value>) {
    return integer_text(static_cast<std::int64_t>(value));
  } else {
    return std::string(value);
  }
}

/// Joins strings and numbers into a message for a person. It rounds numbers and groups their digits, so never use it
/// for text that a program reads.
template <class... Values>
[[nodiscard]] std::string text(const Values&... values) {
  std::string joined;
  ((joined += value_text(values)), ...);
  return joined;
}

}  // namespace lamina::detail
