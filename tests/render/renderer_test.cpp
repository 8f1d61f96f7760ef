#include <thread>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;

const Scene mist = plain_scene({{0, 0}, {100, 0.1}});

Stack cube(int side, double value = 100) { return constant_stack(VoxelType::int16, {side, side, side}, {}, value); }

double alpha_through(double mm) { return 1 - std::pow(0.9, mm); }

using Renderers = OnEachBackend;

TEST_P(Renderers, FramesStayAsTheyWereAndOutliveTheirStackAndRenderer) {
  std::vector<Frame> frames;
  {
    const Renderer renderer(options);
    for (int side = 1; side <= 8; ++side) frames.push_back(renderer.render(cube(side), mist));
  }
  for (int side = 1; side <= 8; ++side) EXPECT_NEAR(middle_alpha(frames[side - 1]), alpha_through(side), 0.004);
}

TEST_P(Renderers, NoFrameShowsHalfAnUpdate) {
  Stack stack = cube(16, 0);
  Scene scene = mist;
  scene.camera.look_from(View::superior);
  const auto draw = [&] {
    std::vector<Frame> frames;
    frames.reserve(12);
    for (int i = 0; i < 12; ++i) frames.push_back(render(stack, scene));
    for (const Frame& frame : frames)
      EXPECT_THAT(middle_pixel(frame)[3], testing::AnyOf(0, std::lround(255 * alpha_through(16))));
  };
  std::atomic<bool> drawn = false;
  const std::jthread writer([&] {
    for (int round = 1; !drawn; ++round) {
      Edit edit = stack.edit();
      for (int z = 0; z < 16; ++z) std::fill_n(edit.voxels<std::int16_t>(z).data(), 256, round % 2 * 100);
    }
  });
  std::jthread other(draw);
  draw();
  other.join();
  drawn = true;
}

TEST_P(Renderers, RefuseWhatTheyCannotDrawRightly) {
  EXPECT_THAT(
      [&] {
        return render(cube(8), {}, {{.labels = Stack::allocate(VoxelType::rgb8, {2, 2, 2})}});
      },
      throws<Unsupported>("colour voxels"));
  EXPECT_THAT([&] { return render(cube(8), {.step_mm = 1e-6}); }, throws<Unsupported>("262,144 samples"));
  EXPECT_THAT([&] { return render(cube(8), {.size = {20'000, 1}}); }, throws<Unsupported>("16,384"));
  EXPECT_THAT([&] { return render(cube(8), {.camera = {.direction = {}}}); },
              throws<InvalidArgument>("camera.direction"));
}

TEST_P(Renderers, ExtremeCamerasAndGeometriesEndInAPicture) {
  const Stack needles = constant_stack(VoxelType::uint8, {3, 3, 3}, {.spacing_mm = {1e-4, 1e-4, 1e3}}, 100);
  const Stack strewn =
      constant_stack(VoxelType::uint8, {3, 3, 3}, {.slice_positions_mm = {{0, 0, 0}, {5e4, 5e4, 1}, {0, 0, 2}}}, 100);
  for (const Stack& stack : {cube(5), needles, strewn}) {
    for (const Camera& camera :
         {Camera{.distance_mm = 1e30}, Camera{.target_mm = Vec3{1e30, 0, 0}}, Camera{.zoom = 1e-6},
          Camera{.distance_mm = 0, .field_of_view_deg = 179, .zoom = 1e-6}, Camera{.zoom = 1e6}}) {
      Scene scene = mist;
      scene.camera = camera;
      EXPECT_EQ(render(stack, scene).pixels().size(), 4U * 81);
    }
  }
  Scene far = mist;
  far.camera.distance_mm = 1e12;
  EXPECT_NEAR(middle_alpha(render(cube(5), far)), alpha_through(5), 0.004);
}

LAMINA_ON_EACH_BACKEND(Renderers);

TEST(BackendChoice, AutoSaysWhyAndCudaDoesNotFallBack) {
  const Renderer renderer;
  EXPECT_EQ(renderer.render(cube(2), mist).report().backend, why_no_gpu() ? Backend::cpu : Backend::cuda);
  if (!why_no_gpu()) return;
  EXPECT_EQ(renderer.reason(), survey_gpus().problem);
  EXPECT_THAT([] { return Renderer({.backend = Backend::cuda}); }, throws<DeviceUnavailable>(survey_gpus().advice));
}

class GpuCache : public OnTheDouble {
 protected:
  // Room for one cube of 32, but not for two.
  GpuCache() : OnTheDouble({.memory_bytes = 120'000}) {}

  [[nodiscard]] Renderer make(Backend backend = Backend::cuda) const {
    return Renderer({.backend = backend, .device = device});
  }
};

TEST_F(GpuCache, TheNextRenderSendsOnlyTheChangedSliceAndAllocatesNothing) {
  const Renderer renderer = make();
  Stack stack = cube(32);
  const auto sent = [&] { return renderer.render(stack, mist).report().upload.value().bytes_in; };
  EXPECT_EQ(sent(), 32U * 32 * 32 * 2);
  const int allocations = gpu->usage().allocations;
  EXPECT_EQ(sent(), 0U);
  stack.mark_changed(20);
  EXPECT_EQ(sent(), 32U * 32 * 2);
  EXPECT_EQ(gpu->usage().allocations, allocations);
}

TEST_F(GpuCache, DropsAStacksMemoryWhenTheStackEnds) {
  const Renderer renderer = make();
  const Frame frame = renderer.render(cube(32), mist);
  MemoryPool(device).trim();
  EXPECT_LT(gpu->usage().device_bytes, 1000U);
  EXPECT_NEAR(middle_alpha(frame), alpha_through(32), 0.004);
}

TEST_F(GpuCache, EvictsOneStackForAnotherAndRefillsIt) {
  const Renderer renderer = make();
  const std::array stacks{cube(32, 100), cube(32, 0)};
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(middle_alpha(renderer.render(stacks[i % 2], mist)), i % 2 == 0 ? alpha_through(32) : 0, 0.004);
}

TEST_F(GpuCache, SlicesTooLargeForTheGpuAreAnErrorOrGoToTheCpu) {
  const Stack large = constant_stack(VoxelType::int16, {200, 40, 40}, {}, 100);
  EXPECT_THAT([&] { return make().render(large, mist); }, throws<OutOfDeviceMemory>("two slabs"));
  const Frame frame = make(Backend::automatic).render(large, mist);
  EXPECT_EQ(frame.report().backend, Backend::cpu);
  EXPECT_THAT(frame.report().reason, HasSubstr("full"));
  EXPECT_NEAR(middle_alpha(frame), alpha_through(40), 0.004);
  const Stack wide = constant_stack(VoxelType::uint8, {16'385, 1, 1}, {}, 100);
  EXPECT_THAT(make(Backend::automatic).render(wide, mist).report().reason, HasSubstr("16,384"));
}

TEST_F(GpuCache, AFailureAtAnyCallOfAStreamedFrameIsAnErrorAndTheNextIsRight) {
  const Renderer renderer = make();
  const Stack large = cube(40);
  for (int calls = 0;; calls += 3) {
    gpu->fail_after(calls, Failure::ordinary);
    try {
      static_cast<void>(renderer.render(large, mist).pixels());
      if (gpu->stop_failing()) break;
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("told to fail"), HasSubstr("earlier upload")));
    }
    ASSERT_NEAR(middle_alpha(renderer.render(large, mist)), alpha_through(40), 0.004) << "after " << calls << " calls";
  }
}

TEST_F(GpuCache, AFailureAtAnyCallIsAnErrorAndTheNextFrameIsRight) {
  const Renderer renderer = make();
  for (int calls = 0;; ++calls) {
    Stack stack = cube(8, 0);
    renderer.render(stack, plain_scene({{-5, 0}, {-4, 1}, {-3, 0}})).wait();
    for (int z = 0; z < 8; ++z) std::fill_n(stack.edit().voxels<std::int16_t>(z).data(), 64, 100);
    gpu->fail_after(calls, Failure::ordinary);
    try {
      static_cast<void>(renderer.render(stack, mist).pixels());
      if (gpu->stop_failing()) break;
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), HasSubstr("told to fail"));
    }
    ASSERT_NEAR(middle_alpha(renderer.render(stack, mist)), alpha_through(8), 0.004) << "after " << calls << " calls";
  }
}

}  // namespace
}  // namespace lamina::test
