#include "options/parsing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina::cli {
namespace {

using detail::quoted_text;
using detail::trimmed;

std::vector<std::string_view> parts_of(std::string_view text, std::string_view form) {
  std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != split(form, ',').size())
    throw InvalidArgument(fmt::format("{} is not of the form {}", quoted_text(text), form));
  return parts;
}

// Removes a trailing unit from `text`, and returns that unit's length in millimetres.
std::optional<double> strip_unit(std::string_view& text) {
  constexpr std::pair<std::string_view, double> units[]{
      {"mm", 1}, {"um", 1e-3}, {"\u00B5m", 1e-3}, {"\u03BCm", 1e-3}, {"nm", 1e-6}};
  for (const auto& [unit, mm] : units) {
    if (!text.ends_with(unit)) continue;
    text = trimmed(text.substr(0, text.size() - unit.size()));
    return mm;
  }
  return std::nullopt;
}

// Parses "WxH" or "WxHxD", with as many numbers as `example` has.
std::vector<int> parse_sides(std::string_view text, std::string_view example) {
  const std::string lowered = detail::lower_case(text);
  std::vector<int> sides;
  for (const std::string_view digits : split(lowered, 'x')) {
    int side = 0;
    const bool is_whole = std::from_chars(digits.begin(), digits.end(), side).ptr == digits.end();
    sides.push_back(is_whole ? side : 0);
  }
  if (sides.size() != split(example, 'x').size() || std::ranges::min(sides) < 1)
    throw InvalidArgument(fmt::format("{} is not a size, such as {}", quoted_text(text), example));
  return sides;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(separator, begin);
    parts.push_back(trimmed(text.substr(begin, end - begin)));
  }
  return parts;
}

double parse_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number)) {
    throw InvalidArgument(fmt::format("{} is not a number, such as -1.5", quoted_text(text)));
  }
  return number;
}

int parse_integer(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InvalidArgument(fmt::format("{} is not a whole number, such as 12", quoted_text(text)));
  }
  return number;
}

std::vector<double> parse_numbers(std::string_view text, std::string_view form) {
  const std::vector<std::string_view> parts = parts_of(text, form);
  std::vector<double> numbers(parts.size());
  std::transform(parts.begin(), parts.end(), numbers.begin(), parse_number);
  return numbers;
}

std::vector<double> parse_lengths(std::string_view text, std::string_view form) {
  const double last_unit_mm = strip_unit(text).value_or(1);
  std::vector<double> lengths;
  for (std::string_view part : parts_of(text, form)) {
    const double unit_mm = strip_unit(part).value_or(last_unit_mm);
    lengths.push_back(parse_number(part) * unit_mm);
  }
  return lengths;
}

double parse_length(std::string_view text) {
  const double unit_mm = strip_unit(text).value_or(1);
  return parse_number(text) * unit_mm;
}

double parse_positive_length(std::string_view text) {
  const double length_mm = parse_length(text);
  if (length_mm <= 0) throw InvalidArgument("the length must be above 0");
  return length_mm;
}

Vec3 parse_spacing(std::string_view words) {
  const std::vector<double> sides = parse_lengths(words, words.find(',') == std::string_view::npos ? "X" : "X,Y,Z");
  const Vec3 spacing{sides.front(), sides[sides.size() / 2], sides.back()};
  if (spacing.x <= 0 || spacing.y <= 0 || spacing.z <= 0) throw InvalidArgument("each distance must be above 0");
  return spacing;
}

std::size_t parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const std::string unit = detail::lower_case(trimmed(text.substr(digits)));
  int power = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    if (digits > 0 && (unit == letter || unit == letter + "b" || unit == letter + "ib")) {
      const double bytes = std::ldexp(parse_number(text.substr(0, digits)), 10 * power);
      if (bytes >= 1 && bytes < 0x1p60) return static_cast<std::size_t>(bytes);
    }
    ++power;
  }
  throw InvalidArgument(fmt::format("{} is not an amount of memory, such as 256M or 6G", quoted_text(text)));
}

Window parse_window(std::string_view text, std::string_view range_flag) {
  const std::vector<double> numbers = parse_numbers(text, "WIDTH,LEVEL");
  if (numbers[0] <= 0)
    throw InvalidArgument(detail::text("WIDTH is ", numbers[0], ", and must be above 0; for MIN,MAX use ", range_flag));
  return {numbers[0], numbers[1]};
}

Window parse_range(std::string_view text) {
  const std::vector<double> range = parse_numbers(text, "MIN,MAX");
  if (range[0] >= range[1])
    throw InvalidArgument(detail::text("MIN is ", range[0], ", and must be below MAX, ", range[1]));
  return {range[1] - range[0], (range[0] + range[1]) / 2};
}

Size parse_size(std::string_view text) {
  const std::vector<int> sides = parse_sides(text, "1920x1080");
  return {sides[0], sides[1]};
}

Extent parse_extent(std::string_view text) {
  const std::vector<int> sides = parse_sides(text, "512x512x100");
  return {sides[0], sides[1], sides[2]};
}

int parse_index(std::string_view text) {
  constexpr int max_index = 1'000'000;
  const int index = parse_integer(text);
  if (index < 0 || index > max_index) throw InvalidArgument(detail::text(index, " is not from 0 to ", max_index));
  return index;
}

Box parse_box(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 4) throw InvalidArgument(detail::quoted_text(text) + " is not of the form X,Y,Z,WxHxD");
  return {{parse_integer(parts[0]), parse_integer(parts[1]), parse_integer(parts[2])}, parse_extent(parts[3])};
}

}  // namespace lamina::cli
