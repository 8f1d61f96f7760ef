#include <cmath>
#include <thread>

#include "lamina/detail/gpu_resources.hpp"
#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using Outputs = OnEachBackend;

constexpr Extent wall_extent{21, 21, 21};

// 0 before y = 2 mm, rising to 200 at 3, where it peaks; 100 from 4 on.
Stack wall() {
  return stack_of(VoxelType::int16, wall_extent, centred(wall_extent), [](Vec3 p) {
    return p.y < 3 ? 0 : p.y == 3 ? 200 : 100;
  });
}

Scene solid_scene() {
  Scene scene = plain_scene({{100, 0}, {100, 1}});
  scene.window = Window{255, 127.5};
  scene.camera = {.distance_mm = 30, .field_of_view_deg = 20};
  scene.step_mm = 0.05;
  return scene;
}

TEST_P(Outputs, DepthIsTheDistanceAlongEachRayAndInfiniteForTheBackground) {
  Scene scene = solid_scene();
  const double lean = 4 * 2 * std::tan(10 * M_PI / 180) / 9;
  const Frame frame = render(wall(), scene, {.depth = true});
  EXPECT_NEAR(frame.depth()[4 * 9 + 4], 32.5, 0.01);
  EXPECT_NEAR(frame.depth()[4 * 9 + 8], 32.5 * std::hypot(1, lean), 0.01);
  for (const auto& [mode, depth] : {std::pair{Mode::mip, 33.0}, {Mode::slice, 30}, {Mode::cinematic, 32.5}}) {
    scene.mode = mode;
    scene.cinematic.samples = 1;
    EXPECT_NEAR(render(wall(), scene, {.depth = true}).depth()[4 * 9 + 4], depth, 0.05) << to_string(mode);
  }
  scene.camera.target_mm = Vec3{0, 0, 100};
  EXPECT_EQ(render(wall(), scene, {.depth = true}).depth()[0], INFINITY);
  EXPECT_THAT([&] { return render(wall(), scene).depth(); }, throws<InvalidArgument>("FrameOptions::depth"));
}

TEST_P(Outputs, AreInTheGpusMemoryIfItDrewThem) {
  const Frame frame = render(wall(), solid_scene(), {.depth = true});
  ASSERT_EQ(frame.device_pixels() != nullptr, options.backend == Backend::cuda);
  if (options.backend != Backend::cuda) return;
  const auto& gpu = detail::gpu_of(options.device ? *options.device : Device::open());
  std::vector<std::uint8_t> pixels(4 * 81);
  std::vector<float> depths(81);
  const detail::Stream stream(gpu, detail::Priority::normal);
  gpu->copy({pixels.data(), frame.device_pixels(), 4 * 81}, stream.get());
  gpu->copy({depths.data(), frame.device_depth(), 4 * 81}, stream.get());
  EXPECT_EQ(pixels[4 * 40 + 3], 255);
  EXPECT_NEAR(depths[40], 32.5, 0.01);
}

TEST_P(Outputs, ARenderCanBeCancelledBeforeOrDuringItsWorkAndMadeAgain) {
  const Stack stack = wall();
  Scene endless = solid_scene();
  endless.mode = Mode::cinematic;
  endless.size = GetParam() == "cuda" ? Size{2048, 2048} : Size{16, 16};
  endless.cinematic.samples = max_cinematic_samples;
  std::stop_source source;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    source.request_stop();
  });
  EXPECT_THROW(static_cast<void>(render(stack, endless, {.stop = source.get_token()})), Cancelled);
  EXPECT_THROW(static_cast<void>(render(stack, solid_scene(), {.stop = source.get_token()})), Cancelled);
  EXPECT_EQ(middle_alpha(render(stack, solid_scene())), 1);
}

LAMINA_ON_EACH_BACKEND(Outputs);

TEST(CpuBackend, StopsInTheMiddleOfALongFrame) {
  Scene slow = plain_scene({{0, 1e-4}}, {2048, 2048});
  slow.step_mm = 0.005;
  std::stop_source source;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    source.request_stop();
  });
  EXPECT_THROW(
      static_cast<void>(Renderer({.backend = Backend::cpu}).render(wall(), slow, {.stop = source.get_token()})),
      Cancelled);
}

TEST(CpuBackend, ALongFrameDoesNotHoldUpAnotherOfTheSameStack) {
  const Stack stack = wall();
  const Renderer renderer({.backend = Backend::cpu});
  Scene endless = solid_scene();
  endless.mode = Mode::cinematic;
  endless.size = {1024, 1024};
  endless.cinematic.samples = max_cinematic_samples;
  const std::jthread other([&](const std::stop_token& stop) {
    EXPECT_THROW(static_cast<void>(renderer.render(stack, endless, {.stop = stop})), Cancelled);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(middle_alpha(renderer.render(stack, plain_scene({{0, 0}}))), 0);
  EXPECT_EQ(middle_alpha(renderer.render(stack, solid_scene())), 1);
}

TEST(CpuBackend, NeedsUnderATenthOfTheVoxelsMemory) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "a sanitizer's own memory would be counted";
#endif
  for (const VoxelType type : {VoxelType::uint8, VoxelType::int16}) {
    const Stack one = constant_stack(type, {512, 512, 1}, {}, 1);
    const Stack stack = Stack::borrow(std::vector(500, one.snapshot().slices()[0]), type, {512, 512});
    const auto draw = [&] { return Renderer({.backend = Backend::cpu}).render(stack, solid_scene()); };
    EXPECT_LT(peak_growth_bytes(draw), stack.extent().voxel_count() * voxel_bytes(type) / 10);
  }
}

using LargePictures = OnEachBackend;

TEST_P(LargePictures, AreJoinedFromBandsWithNoSeam) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "34 million pixels take too long under a sanitizer";
#endif
  const Size size{16'384, GetParam() == "cuda" ? 16'384 : 2051};
  // A thin column that runs the picture's whole height, and grows brighter towards its top.
  const Stack column = stack_of(VoxelType::float32, {1, 1, 256}, {}, [](Vec3 p) { return p.z; });
  Scene scene = grey_scene(Mode::slice);
  scene.size = size;
  scene.camera.height_mm = 255;
  const Frame frame = render(column, scene);
  EXPECT_EQ(frame.device_pixels(), nullptr);
  for (int y = 0; y < size.height; ++y) {
    ASSERT_THAT(pixel(frame, 8192, y)[0], near(255 * (1 - (y + 0.5) / size.height), 0.51)) << y;
  }
}

INSTANTIATE_TEST_SUITE_P(, LargePictures, testing::Values("cpu", "cuda"), parameter_name);

TEST(Pick, GivesThePlaceAndValuesUnderAPixel) {
  Scene scene = solid_scene();
  scene.camera = {.projection = Projection::orthographic, .height_mm = 9};
  const Layers layers{
      .labels = constant_stack(VoxelType::uint8, wall_extent, centred(wall_extent), 6),
      .fused = stack_of(VoxelType::float32, wall_extent, centred(wall_extent), [](Vec3 p) { return p.x; })};
  scene.labels.opacity = scene.fusion.opacity = 0;
  const Pick found = pick(wall(), scene, 7, 2, layers).value();
  EXPECT_NEAR(length(found.position_mm - Vec3{3, 2.5, 2}), 0, 0.001);
  EXPECT_NEAR(found.value, 100, 0.1);
  EXPECT_EQ(found.label, 6);
  EXPECT_NEAR(found.fused_value.value(), 3, 0.001);
  scene.transfer_function.opacity = {{0, 0}};
  EXPECT_FALSE(pick(wall(), scene, 7, 2));
  EXPECT_THAT([&] { return pick(wall(), scene, 9, 0); }, throws<InvalidArgument>("no pixel 9, 0"));
}

TEST(Pick, OfAProjectionGivesWhatThePixelShowsWhateverTheWindow) {
  const Layers layers{
      .labels = stack_of(VoxelType::uint8, wall_extent, centred(wall_extent), [](Vec3 p) { return p.y == -7 ? 6 : 0; }),
      .fused = stack_of(VoxelType::float32, wall_extent, centred(wall_extent), [](Vec3 p) { return p.y; })};
  Scene scene = grey_scene(Mode::mip);
  for (const Window window : {Window{20, 10}, Window{20, 900}}) {
    scene.window = window;
    const Pick found = pick(wall(), scene, 4, 4, layers).value();
    EXPECT_NEAR(found.position_mm.y, 3, 0.001);
    EXPECT_NEAR(found.value, 200, 0.1);
    EXPECT_EQ(found.label, 6);
    EXPECT_NEAR(found.fused_value.value(), 10, 0.001);
  }
  scene.mode = Mode::mean;
  EXPECT_NEAR(pick(wall(), scene, 4, 4).value().value, (200 + 7 * 100) / 21.0, 0.1);
}

TEST(ExplainPixel, ListsEachStepWithItsShareOfThePixel) {
  Scene scene = plain_scene({{100, 0}, {100, 0.1}});
  scene.step_mm = 0.25;
  const std::vector<RaySample> samples = explain_pixel(wall(), scene, 4, 4);
  EXPECT_NEAR(samples.size(), 21 / 0.25, 1);
  double total = 0;
  for (const RaySample& sample : samples) {
    total += sample.weight;
    if (sample.position_mm.y > 2) continue;
    EXPECT_EQ(sample.value, 0);
    EXPECT_EQ(sample.weight, 0);
  }
  EXPECT_NEAR(total, 1 - std::pow(0.9, 8), 1e-4);
  EXPECT_EQ(samples.back().color, (Color{1, 1, 1}));
  scene.camera.target_mm = Vec3{100, 0, 0};
  scene.camera.height_mm = 9;
  EXPECT_TRUE(explain_pixel(wall(), scene, 4, 4).empty());
}

}  // namespace
}  // namespace lamina::test
