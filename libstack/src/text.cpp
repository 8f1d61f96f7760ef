#include "lamina/detail/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "lamina/detail/printable.hpp"

namespace lamina::detail {

std::string number_text(double number) {
  // Counts and limits are often held as doubles, so that their products cannot overflow.
  if (std::abs(number) >= 1e6 && std::abs(number) < 1e15 && number == std::floor(number))
    return integer_text(static_cast<std::int64_t>(number));
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 7).ptr};
}

std::string integer_text(std::int64_t number) {
  std::string digits = std::to_string(number);
  if (number > -10'000 && number < 10'000) return digits;
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string bytes_text(std::uint64_t bytes) {
  static constexpr std::array units{" bytes", " KiB", " MiB", " GiB", " TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return number_text(std::round(amount * 10) / 10) + units[unit];
}

std::string quoted_text(std::string_view words) {
  std::size_t end = std::min<std::size_t>(words.size(), 60);
  const auto continues_character = [&](std::size_t i) {
    return (static_cast<unsigned char>(words[i]) & 0xC0U) == 0x80;
  };
  while (end > 0 && end < words.size() && continues_character(end)) --end;
  std::string shown(words.substr(0, end));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text("\"", printable(shown), end < words.size() ? "...\"" : "\"");
}

}  // namespace lamina::detail
