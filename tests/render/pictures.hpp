#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "gpu_double/devices.hpp"
#include "lamina/lamina.hpp"

namespace lamina::test {

using Pixel = std::array<int, 4>;

inline constexpr double one_level = 1.0 / 255;

/// A stack whose stored numbers are `stored(centre in mm)`, rounded to the type. Colours are shades of orange.
[[nodiscard]] Stack stack_of(VoxelType type, Extent extent, const Geometry& geometry,
                             const std::function<double(Vec3)>& stored);
[[nodiscard]] Stack constant_stack(VoxelType type, Extent extent, const Geometry& geometry, double stored);
/// A geometry of cubic voxels that has the volume's centre at the origin.
[[nodiscard]] Geometry centred(Extent extent, double spacing_mm = 1);

/// White, unshaded, orthographic and on a transparent background, so that alpha is the light that was stopped.
[[nodiscard]] Scene plain_scene(std::vector<OpacityPoint> opacity, Size size = {9, 9});

/// Orthographic and on a transparent background, with a window that shows the values 0 to 255 as those greys.
[[nodiscard]] Scene grey_scene(Mode mode);

inline auto near(double level, double margin = 1) {
  return testing::AllOf(testing::Ge(level - margin), testing::Le(level + margin));
}

[[nodiscard]] Pixel pixel(const Frame& frame, int x, int y);
[[nodiscard]] Pixel middle_pixel(const Frame& frame);
/// From 0 to 1.
[[nodiscard]] double middle_alpha(const Frame& frame);
[[nodiscard]] int lit_pixels(const Frame& frame);
/// Over premultiplied colour and alpha, as the colour of a nearly clear pixel means little.
[[nodiscard]] double psnr_db(const Frame& a, const Frame& b);
[[nodiscard]] int largest_difference(const Frame& a, const Frame& b);

/// A suite that runs on the reference, the CPU, the GPU's double and the real GPU.
class OnEachBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] Frame render(const Stack& stack, const Scene& scene, const FrameOptions& extras = {}) const {
    return renderer_->render(stack, scene, extras);
  }

  RendererOptions options;

 private:
  std::optional<Renderer> renderer_;
};

}  // namespace lamina::test

#define LAMINA_ON_EACH_BACKEND(Suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("reference", "cpu", "double", "cuda"), \
                           ::lamina::test::parameter_name)
#define LAMINA_ON_EACH_FAST_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "double", "cuda"), ::lamina::test::parameter_name)
