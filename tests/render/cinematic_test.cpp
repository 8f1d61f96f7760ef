#include <cmath>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using PathTracing = OnEachBackend;

constexpr Extent cloud_extent{24, 24, 24};
constexpr Color mid_grey{0.5, 0.5, 0.5};

Scene cinematic(std::vector<OpacityPoint> opacity, Size size, int samples) {
  Scene scene = plain_scene(std::move(opacity), size);
  scene.mode = Mode::cinematic;
  scene.cinematic.samples = samples;
  return scene;
}

Stack floats_of(const std::function<double(Vec3)>& value) {
  return stack_of(VoxelType::float32, cloud_extent, centred(cloud_extent), value);
}

Stack ball() {
  return stack_of(VoxelType::int16, cloud_extent, centred(cloud_extent), [](Vec3 p) { return 1000 - 100 * length(p); });
}

// Opaque where it is above 0.
Stack ball_before_wall() {
  return floats_of([](Vec3 p) { return std::max(p.y - 6, 3 - length(p)); });
}

// The tone curve, in levels.
double level_of(double light) {
  const double lifted = std::pow(light, 1.2);
  return 255 * std::pow(lifted / std::sqrt(lifted * lifted + 1.1), 1 / 2.2);
}

double mean_green(const Frame& frame) {
  double sum = 0;
  for (std::size_t i = 1; i < frame.pixels().size(); i += 4) sum += frame.pixels()[i];
  return sum / (frame.size().width * frame.size().height);
}

TEST_P(PathTracing, CoversAsMuchOfAPixelAsTheMaterialStops) {
  Scene scene = cinematic({{0, 0.05}}, {1, 1}, 4096);
  scene.camera.height_mm = 1;
  const Stack block = constant_stack(VoxelType::uint8, {4, 4, 4}, {.spacing_mm = {8, 8, 8}}, 1);
  scene.cinematic.denoise = false;
  EXPECT_NEAR(middle_alpha(render(block, scene)), 0.806, 0.01);
  scene.cinematic = {.samples = 1};
  EXPECT_NEAR(middle_alpha(render(block, scene)), 0.806, 0.01);
}

TEST_P(PathTracing, AMattWallGivesBackItsShareOfTheLampsAndTheDome) {
  Scene scene = cinematic({{0, 0}, {0, 1}}, {1, 1}, 8192);
  scene.transfer_function.color = {{0, {0.8, 0.8, 0.8}}};
  scene.cinematic.gloss = 0;
  scene.camera.height_mm = 1;
  // Lambert's law, by quadrature over the sphere, for green light on a wall that faces the camera. Directions are
  // along its right, up and back.
  double light = 0;
  constexpr int rings = 200;
  for (int i = 0; i < rings * rings; ++i) {
    const int ring = i / rings;
    const double z = 2 * (ring + 0.5) / rings - 1;
    const double angle = 2 * M_PI * (i % rings + 0.5) / rings;
    const Vec3 d{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
    light += 4 * std::max(0.0, z) * std::lerp(0.045, 0.25, std::pow(0.5 + 0.5 * d.y, 2));
    for (const Light& lamp : studio_lights()) {
      const double azimuth = lamp.azimuth_deg * M_PI / 180;
      const double height = lamp.elevation_deg * M_PI / 180;
      const Vec3 centre{std::sin(azimuth) * std::cos(height), std::sin(height), std::cos(azimuth) * std::cos(height)};
      light += std::max(0.0, normalized(centre + d * std::sin(lamp.radius_deg * M_PI / 180)).z) * 2 * lamp.intensity *
               std::pow(lamp.color.g, 2.2);
    }
  }
  EXPECT_THAT(middle_pixel(render(floats_of([](Vec3 p) { return 100 * p.y; }), scene))[1],
              near(level_of(std::pow(0.8, 2.2) * light / (rings * rings)), 1.5));
}

// White material loses no light, so in even light it is as bright as that light, whatever its shape.
TEST_P(PathTracing, AUniformlyLitWhiteVolumeKeepsItsBrightnessThroughTheDenoiser) {
  for (const double opacity : {0.05, 1.0}) {
    Scene scene = cinematic({{0, 0}, {100, opacity}}, {20, 20}, 8);
    scene.camera.height_mm = 12;
    scene.lights = {{.intensity = 0}};
    scene.cinematic.dome = mid_grey;
    scene.cinematic.bounces = 16;
    EXPECT_NEAR(mean_green(render(ball(), scene)), level_of(std::pow(0.5, 2.2)), 2) << opacity;
  }
}

TEST_P(PathTracing, ABallThrowsItsShadowAwayFromTheKeyLight) {
  Scene scene = cinematic({{0, 0}, {0, 1}}, {4, 4}, 256);
  scene.camera.height_mm = 16;
  scene.transfer_function.color = {{0, {0.7, 0.7, 0.7}}};
  const Frame frame = render(ball_before_wall(), scene);
  EXPECT_LT(pixel(frame, 3, 3)[0], 0.8 * pixel(frame, 0, 0)[0]);
  scene.lights = {{.azimuth_deg = 45, .elevation_deg = -35, .color = {1, 0, 0}}};
  const Frame moved = render(ball_before_wall(), scene);
  EXPECT_LT(pixel(moved, 0, 0)[0], 0.8 * pixel(moved, 3, 3)[0]);
  EXPECT_LT(pixel(moved, 3, 3)[1], 0.6 * pixel(moved, 3, 3)[0]);
}

TEST_P(PathTracing, ASeedRepeatsAPictureWhetherOrNotItIsRefinedInSteps) {
  Stack stack = ball();
  Scene scene = cinematic({{0, 0}, {300, 0.8}}, {12, 12}, 20);
  const Frame whole = render(stack, scene);
  std::optional<Frame> frame;
  for (const int samples : {1, 3, 8, 11, 20}) {
    scene.cinematic = {.samples = samples, .denoise = samples != 3};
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

Scene red_ball_scene(Size size, int samples) {
  Scene scene = cinematic({{0, 0}, {300, 0.5}}, size, samples);
  scene.transfer_function.color = {{0, {0.9, 0.4, 0.3}}, {400, {1, 1, 0.9}}};
  return scene;
}

Scene unfiltered(Scene scene, int samples) {
  scene.cinematic = {.samples = samples, .seed = 5, .denoise = false};
  return scene;
}

TEST_P(FastPathTracing, ConvergesToTheReferenceWithOtherPaths) {
  Scene scene = red_ball_scene({8, 8}, 1024);
  const Frame expected = Renderer({.backend = Backend::reference}).render(ball(), unfiltered(scene, 1024));
  EXPECT_GE(psnr_db(render(ball(), scene), expected), 40);
}

TEST_P(FastPathTracing, ConvergesToTheReferenceWithAMaskLabelsAndAFusedVolume) {
  const Stack half = stack_of(VoxelType::uint8, cloud_extent, centred(cloud_extent), [](Vec3 p) { return p.y > -3; });
  const Stack spot = stack_of(VoxelType::uint8, cloud_extent, centred(cloud_extent), [](Vec3 p) {
    return length(p - Vec3{5, -6, 0}) < 4;
  });
  Scene scene = red_ball_scene({6, 6}, 512);
  scene.fusion.window = {100, 50};
  const Stack glow = floats_of([](Vec3 p) { return 150 - 30 * length(p - Vec3{-5, -6, 0}); });
  for (const Layers& layers : {Layers{.mask = half}, Layers{.mask = half, .labels = spot, .fused = glow}}) {
    const Frame expected =
        Renderer({.backend = Backend::reference}).render(ball(), unfiltered(scene, 512), {.layers = layers});
    EXPECT_GE(psnr_db(render(ball(), scene, {.layers = layers}), expected), 36);
  }
}

TEST_P(FastPathTracing, TheDenoiserIsWorthFourTimesThePaths) {
  const Scene scene = red_ball_scene({32, 32}, 4);
  const Frame converged = render(ball(), unfiltered(scene, 128));
  EXPECT_GT(psnr_db(render(ball(), scene), converged), psnr_db(render(ball(), unfiltered(scene, 16)), converged));
}

TEST_P(FastPathTracing, TheDenoiserNeitherErasesNorInventsAVesselOfOneVoxel) {
  const auto has_vessel = [](Vec3 p) { return p.x == 0.5 && p.y == 0.5; };
  Scene scene = cinematic({{0, 0}, {1, 1}}, {24, 24}, 2);
  scene.camera.height_mm = 24;
  scene.transfer_function.color = {{1, {0.9, 0.1, 0.1}}, {1, {0.8, 0.8, 0.8}}};
  const Frame alone = render(floats_of([&](Vec3 p) { return has_vessel(p) ? 0.99 : 0; }), scene);
  const Frame on_wall = render(floats_of([&](Vec3 p) { return has_vessel(p) ? 0.99 : p.y > 6 ? 1000 : 0; }), scene);
  for (int y = 2; y < 22; ++y) {
    for (int x = 0; x < 24; ++x) {
      if (std::abs(x - 12) == 1) continue;
      const auto [red, green, blue, alpha] = pixel(on_wall, x, y);
      EXPECT_EQ(red > 1.4 * green, x == 12) << x << ", " << y;
      EXPECT_TRUE(x == 12 ? pixel(alone, x, y)[3] > 100 : pixel(alone, x, y)[3] == 0) << x << ", " << y;
    }
  }
}

TEST_P(FastPathTracing, TheDenoiserKeepsEveryVesselWhenAPixelIsManyVoxelsWide) {
  // Four wires, each at another place within its pixel of 6 voxels.
  const Stack wires = floats_of([](Vec3 p) { return p.y == 0.5 && std::fmod(p.x + 11.5, 7) == 1 ? 1 : 0; });
  Scene scene = cinematic({{0.5, 0}, {0.5, 1}}, {4, 4}, 2);
  scene.camera.height_mm = 24;
  const Frame frame = render(wires, scene);
  for (int x = 0; x < 4; ++x) EXPECT_THAT(pixel(frame, x, 1)[3], near(255.0 / 6, 255.0 / 13)) << x;
}

TEST_P(FastPathTracing, AStillOfManySamplesLeavesNoGhostInTheFrameAfterIt) {
  const Stack stack = ball_before_wall();
  Scene scene = cinematic({{0, 0}, {0, 1}}, {24, 24}, 64);
  scene.camera.height_mm = 18;
  const Frame still = render(stack, scene);
  scene.cinematic.samples = 2;
  for (const double roll : {12, 168}) {
    scene.camera.orbit(0, 0, roll);
    const Frame converged = render(stack, unfiltered(scene, 64));
    EXPECT_GT(psnr_db(render(stack, scene, {.previous = still}), converged),
              psnr_db(render(stack, scene), converged) - 1.5);
  }
}

TEST_P(FastPathTracing, EarlierFramesTakeNoiseOutOfAnOrbit) {
  const Stack stack = ball_before_wall();
  Scene scene = cinematic({{0, 0}, {0, 1}}, {32, 32}, 1);
  scene.camera.height_mm = 18;
  std::optional<Frame> frame;
  for (int step = 0; step < 8; ++step) {
    scene.camera.orbit(0.5);
    frame = render(stack, scene, {.previous = frame});
  }
  const Frame converged = render(stack, unfiltered(scene, 256));
  EXPECT_GT(psnr_db(frame.value(), converged), psnr_db(render(stack, scene), converged) + 1);
  scene.cinematic.samples = 4;
  EXPECT_EQ(largest_difference(render(stack, scene, {.refine = frame}), render(stack, scene)), 0);
}

TEST_P(FastPathTracing, ACutOrAnEditLeavesNoGhostOfEarlierFrames) {
  Stack stack = ball_before_wall();
  const Scene scene = cinematic({{0, 0}, {0, 1}}, {12, 12}, 1);
  const Frame before = render(stack, scene);
  const auto uses_history = [&](const Scene& now) {
    return largest_difference(render(stack, now, {.previous = before}), render(stack, now)) > 0;
  };
  Scene changed = scene;
  changed.size = {10, 14};
  EXPECT_TRUE(uses_history(changed));
  changed.clip_planes = {{{0, 4, 0}, {0, 1, 0}}};
  EXPECT_FALSE(uses_history(changed));
  changed = scene;
  changed.lights = {{.azimuth_deg = 40}};
  EXPECT_FALSE(uses_history(changed));
  stack.edit().set_rescale({1, -1});
  EXPECT_FALSE(uses_history(scene));
}

LAMINA_ON_EACH_FAST_BACKEND(FastPathTracing);

TEST(PathTracingInBands, LeavesNoSeam) {
  Scene scene = red_ball_scene({80, 80}, 2);
  scene.camera.height_mm = 14;
  const Stack stack = ball();
  const auto drawn_with = [&](std::optional<std::uint64_t> bytes) {
    return Renderer(
               {.backend = Backend::cuda, .device = detail::make_device(FakeGpu::make()), .gpu_memory_bytes = bytes})
        .render(stack, scene);
  };
  const Frame banded = drawn_with(1 << 20);
  EXPECT_EQ(banded.device_pixels(), nullptr);
  EXPECT_EQ(largest_difference(banded, drawn_with({})), 0);
}

}  // namespace
}  // namespace lamina::test
