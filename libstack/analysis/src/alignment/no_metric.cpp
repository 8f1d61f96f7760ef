// Replaces itk_metric.cpp in a build without ITK.

#include "alignment/metric.hpp"
#include "lamina/error.hpp"

namespace lamina::detail::alignment {

void check_has_metric() {
  throw Unsupported(
      "this Lamina aligns no stacks; install ITK 5 (libinsighttoolkit5-dev or libitk-devel), and build it again");
}

Metric mattes_metric(const LevelImage& /*sampled*/, const LevelImage& /*interpolated*/,
                     std::span<const Vec3> /*samples_mm*/, int /*bins*/) {
  check_has_metric();
  return {};
}

}  // namespace lamina::detail::alignment
