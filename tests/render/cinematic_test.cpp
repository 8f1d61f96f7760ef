#include <cmath>

#include "ray/studio.hpp"
#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using PathTracing = OnEachBackend;

constexpr Extent cloud_extent{24, 24, 24};

Scene cinematic(std::vector<OpacityPoint> opacity, Size size, int samples) {
  Scene scene = plain_scene(std::move(opacity), size);
  scene.mode = Mode::cinematic;
  scene.cinematic.samples = samples;
  return scene;
}

Stack ball() {
  return stack_of(VoxelType::int16, cloud_extent, centred(cloud_extent), [](Vec3 p) { return 1000 - 100 * length(p); });
}

TEST_P(PathTracing, CoversAsMuchOfAPixelAsTheMaterialStops) {
  Scene scene = cinematic({{0, 0.05}}, {1, 1}, 4096);
  scene.camera.height_mm = 1;
  const Stack block = constant_stack(VoxelType::uint8, {4, 4, 4}, {.spacing_mm = {8, 8, 8}}, 1);
  EXPECT_NEAR(middle_alpha(render(block, scene)), 0.806, 0.01);
}

TEST_P(PathTracing, AMattWallGivesBackItsShareOfTheLampsAndTheDome) {
  const Stack wall =
      stack_of(VoxelType::float32, cloud_extent, centred(cloud_extent), [](Vec3 p) { return 100 * p.y; });
  Scene scene = cinematic({{0, 0}, {0, 1}}, {1, 1}, 8192);
  scene.transfer_function.color = {{0, {0.8, 0.8, 0.8}}};
  scene.cinematic.gloss = 0;
  scene.camera.height_mm = 1;
  // Lambert's law, by quadrature over the sphere, for green light on a wall whose normal is (0, 0, -1).
  double light = 0;
  constexpr int rings = 200;
  for (int i = 0; i < rings * rings; ++i) {
    const int ring = i / rings;
    const double z = 2 * (ring + 0.5) / rings - 1;
    const double angle = 2 * M_PI * (i % rings + 0.5) / rings;
    const ray::Float3 d{static_cast<float>(std::sqrt(1 - z * z) * std::cos(angle)),
                        static_cast<float>(std::sqrt(1 - z * z) * std::sin(angle)), static_cast<float>(z)};
    light += 4 * std::max(0.0, -z) * ray::dome_light(d).y / (rings * rings);
    for (int index = 0; index < ray::lamp_count; ++index) {
      const ray::Lamp lamp = ray::lamp(index);
      light += std::max(0.0F, -ray::normalized(lamp.direction + d * lamp.size).z) * lamp.light.y / (rings * rings);
    }
  }
  EXPECT_THAT(middle_pixel(render(wall, scene))[1], near(255 * ray::tone(std::pow(0.8, 2.2) * light), 1.5));
}

TEST_P(PathTracing, ABallThrowsItsShadowAwayFromTheKeyLamp) {
  const Stack stack = stack_of(VoxelType::float32, cloud_extent, centred(cloud_extent),
                               [](Vec3 p) { return std::max(p.y - 6, 3 - length(p)); });
  Scene scene = cinematic({{0, 0}, {0, 1}}, {4, 4}, 256);
  scene.camera.height_mm = 16;
  scene.transfer_function.color = {{0, {0.7, 0.7, 0.7}}};
  const Frame frame = render(stack, scene);
  EXPECT_LT(pixel(frame, 3, 3)[0], 0.8 * pixel(frame, 0, 0)[0]);
}

TEST_P(PathTracing, ASeedRepeatsAPictureWhetherOrNotItIsRefinedInSteps) {
  Stack stack = ball();
  Scene scene = cinematic({{0, 0}, {300, 0.8}}, {12, 12}, 20);
  const Frame whole = render(stack, scene);
  std::optional<Frame> frame;
  for (const int samples : {1, 3, 20}) {
    scene.cinematic.samples = samples;
    frame = render(stack, scene, {.refine = frame});
    EXPECT_EQ(largest_difference(*frame, whole) == 0, samples == 20);
  }
  scene.cinematic = {.samples = 24, .seed = 1};
  EXPECT_EQ(largest_difference(render(stack, scene, {.refine = frame}), render(stack, scene)), 0);
  EXPECT_GT(largest_difference(render(stack, scene), whole), 0);
  scene.cinematic.seed = 0;
  stack.edit().set_rescale({1, -200});
  EXPECT_EQ(largest_difference(render(stack, scene, {.refine = frame}), render(stack, scene)), 0);
}

LAMINA_ON_EACH_BACKEND(PathTracing);

using FastPathTracing = OnEachBackend;

TEST_P(FastPathTracing, ConvergesToTheReferenceWithOtherPaths) {
  Scene scene = cinematic({{0, 0}, {300, 0.5}}, {8, 8}, 1024);
  scene.transfer_function.color = {{0, {0.9, 0.4, 0.3}}, {400, {1, 1, 0.9}}};
  const Frame expected = Renderer({.backend = Backend::reference}).render(ball(), scene);
  scene.cinematic.seed = 7;
  EXPECT_GE(psnr_db(render(ball(), scene), expected), 40);
}

LAMINA_ON_EACH_FAST_BACKEND(FastPathTracing);

}  // namespace
}  // namespace lamina::test
