#pragma once

#include <cmath>

namespace lamina::detail {

/// The largest of 1, 2 and 5 times a power of ten that is at most `limit`, which must be above 0.
[[nodiscard]] inline double round_number_below(double limit) {
  const double power = std::pow(10, std::floor(std::log10(limit)));
  return power * (limit >= 5 * power ? 5 : limit >= 2 * power ? 2 : 1);
}

}  // namespace lamina::detail
