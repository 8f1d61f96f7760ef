#include "commands/sanity_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina::cli {

bool shows_only_background(std::span<const std::uint8_t> rgba, const Scene& scene) {
  constexpr double min_visible_difference = 2.5;
  const auto [r, g, b] = scene.background.value_or(Color{});
  for (std::size_t i = 0; i < rgba.size(); i += 4) {
    const double difference =
        scene.background
            ? std::max({std::abs(rgba[i] - 255 * r), std::abs(rgba[i + 1] - 255 * g), std::abs(rgba[i + 2] - 255 * b)})
            : rgba[i + 3];
    if (difference >= min_visible_difference) return false;
  }
  return true;
}

std::string bounds_text(const Placement& placement) {
  Vec3 low = placement.corners_mm().front();
  Vec3 high = low;
  for (const Vec3& corner : placement.corners_mm()) {
    low = {std::min(low.x, corner.x), std::min(low.y, corner.y), std::min(low.z, corner.z)};
    high = {std::max(high.x, corner.x), std::max(high.y, corner.y), std::max(high.z, corner.z)};
  }
  return fmt::format("reaches from {:.4g},{:.4g},{:.4g} to {:.4g},{:.4g},{:.4g} mm", low.x, low.y, low.z, high.x,
                     high.y, high.z);
}

}  // namespace lamina::cli
