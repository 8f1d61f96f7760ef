#include "pictures/tiff/description_values.hpp"

#include <algorithm>
#include <cmath>

#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {

double described_number(std::string_view value, std::string_view key, double otherwise) {
  if (trimmed(value).empty()) return otherwise;
  const std::optional<double> number = parse_number(value);
  if (!number)
    throw FileError(
        text("has ", quoted_text(value), " as its \"", key, "\"; write a number there, with a point for decimals"));
  return *number;
}

std::int64_t described_count(std::string_view value, std::string_view key, std::int64_t least) {
  const auto lowest = static_cast<double>(least);
  return std::llround(std::clamp(described_number(value, key, lowest), lowest, 2.0 * max_frames));
}

}  // namespace lamina::detail
