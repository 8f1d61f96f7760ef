#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace lamina::detail {

/// Seven significant digits, with a decimal point in every locale.
[[nodiscard]] std::string number_text(double number);
/// With commas between thousands, from five digits on: "4096", "524,288".
[[nodiscard]] std::string integer_text(std::int64_t number);
/// In the unit that suits: "512 KiB", "1.5 GiB".
[[nodiscard]] std::string bytes_text(std::uint64_t bytes);
/// Someone's text in quotes, cut short if long and with no control characters, so that a message stays one line.
[[nodiscard]] std::string quoted_text(std::string_view words);

template <class Part>
std::string part_text(const Part& part) {
  if constexpr (std::is_floating_point_v<Part>) {
    return number_text(part);
  } else if constexpr (std::is_integral_v<Part>) {
    return integer_text(static_cast<std::int64_t>(part));
  } else {
    return std::string(part);
  }
}

/// Joins strings and numbers into a message.
template <class... Parts>
[[nodiscard]] std::string text(const Parts&... parts) {
  std::string joined;
  ((joined += part_text(parts)), ...);
  return joined;
}

}  // namespace lamina::detail
