#include "strings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace lamina::detail {

std::string path_message(const std::filesystem::path& path, std::string_view reason) {
  return printable(text(path.string(), " ", reason));
}

std::vector<std::string_view> split(std::string_view bytes, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin < bytes.size();) {
    const std::size_t end = std::min(bytes.find_first_of(separators, begin), bytes.size());
    if (const std::string_view part = trimmed(bytes.substr(begin, end - begin)); !part.empty()) parts.push_back(part);
    begin = end + 1;
  }
  return parts;
}

bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> listed = split(words, "|");
  return std::find(listed.begin(), listed.end(), word) != listed.end();
}

bool naturally_less(std::string_view a, std::string_view b) {
  // Pads each number to one width, so that plain comparison serves.
  const auto padded = [](std::string_view name) {
    constexpr std::size_t width = 24;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
      const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
      key.append(digits > 0 && digits < width ? width - digits : 0, '0')
          .append(name.substr(at, std::max<std::size_t>(digits, 1)));
      at += std::max<std::size_t>(digits, 1);
    }
    return std::pair(lower_case(key), name);
  };
  return padded(a) < padded(b);
}

std::string exact_text(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number + 0.0).ptr};
}

std::optional<double> parse_number(std::string_view word) {
  word = trimmed(word);
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::vector<double>> parse_numbers(std::string_view bytes, std::string_view separators) {
  std::vector<double> numbers;
  for (const std::string_view part : split(bytes, separators)) {
    const std::optional<double> number = parse_number(part);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace lamina::detail
