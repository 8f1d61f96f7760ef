#pragma once

#include "lamina/transfer_function.hpp"
#include "scene/value_summary.hpp"

// The transfer functions that are fitted to a stack's values.
namespace lamina::detail {

[[nodiscard]] std::vector<OpacityPoint> automatic_opacity(TransferSubject subject, const ValueSummary& values);

/// Over the values that `opacity`, which is not empty, shows.
[[nodiscard]] std::vector<ColorPoint> automatic_color(TransferSubject subject,
                                                      const std::vector<OpacityPoint>& opacity);

}  // namespace lamina::detail
