#include "scene/automatic_transfer.hpp"

#include <algorithm>
#include <cmath>

namespace lamina::detail {
namespace {

// With values from 0 to 1.
std::vector<ColorPoint> colors_of(TransferSubject subject) {
  switch (subject) {
    case TransferSubject::mr_brain:
      return {{0, {0.7, 0.4, 0.36}}, {0.15, {0.92, 0.73, 0.65}}, {0.5, {0.97, 0.88, 0.8}}, {1, {1, 0.97, 0.9}}};
    case TransferSubject::mr_angiography:
      return {{0, {0.6, 0.08, 0.07}}, {0.35, {0.9, 0.22, 0.14}}, {1, {1, 0.85, 0.65}}};
    case TransferSubject::pet:
      return {{0, {0.3, 0.45, 0.9}},
              {0.12, {0.55, 0.3, 0.75}},
              {0.25, {0.95, 0.25, 0.1}},
              {0.5, {1, 0.75, 0.1}},
              {1, {1, 1, 0.8}}};
    case TransferSubject::any: break;
  }
  return {{0, {0.80, 0.48, 0.36}}, {0.35, {0.94, 0.76, 0.62}}, {1, {1, 0.98, 0.92}}};
}

}  // namespace

std::vector<OpacityPoint> automatic_opacity(TransferSubject subject, const ValueSummary& values) {
  if (values.is_constant()) return {{values.low, 0.02}};
  const auto to_peak = [&](double from, double share) { return std::lerp(from, values.peak, share); };
  switch (subject) {
    // A steep edge above the fluid shows the folds of the cortex.
    case TransferSubject::mr_brain:
      return {{values.threshold, 0}, {std::lerp(values.threshold, values.foreground, 0.7), 0.7}, {values.high, 0.9}};
    // Flowing blood is brighter than nearly all tissue.
    case TransferSubject::mr_angiography:
      return {{to_peak(values.foreground, 0.3), 0}, {to_peak(values.foreground, 0.5), 0.5}, {values.peak, 0.9}};
    // The body's own uptake is a faint haze around the lesions.
    case TransferSubject::pet:
      return {{to_peak(values.low, 0.01), 0},
              {to_peak(values.low, 0.04), 0.002},
              {to_peak(values.low, 0.2), 0.008},
              {to_peak(values.low, 0.4), 0.2},
              {values.peak, 0.6}};
    case TransferSubject::any: break;
  }
  return {{std::lerp(values.background, values.threshold, 0.7), 0}, {values.foreground, 0.35}, {values.high, 0.7}};
}

std::vector<ColorPoint> automatic_color(TransferSubject subject, const std::vector<OpacityPoint>& opacity) {
  const auto shows = [](const OpacityPoint& point) { return point.opacity > 0; };
  const auto first_shown = std::find_if(opacity.begin(), opacity.end(), shows);
  const double low = first_shown == opacity.begin() ? first_shown->value : std::prev(first_shown)->value;
  const double high = opacity.back().value;
  std::vector<ColorPoint> colors = colors_of(subject);
  if (high <= low) return {{low, colors.back().color}};
  for (ColorPoint& point : colors) point.value = std::lerp(low, high, point.value);
  return colors;
}

}  // namespace lamina::detail
