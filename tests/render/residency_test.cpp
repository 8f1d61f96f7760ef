#include <malloc.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

Stack block_of_32(double stored = 100) { return constant_stack(VoxelType::uint8, {32, 32, 32}, {}, stored); }

constexpr std::size_t block_bytes = 32 * 32 * 32;

const Scene& thin_fog() {
  static const Scene scene = plain_scene({{50, 0}, {50, 0.02}});
  return scene;
}

bool shows_the_block(const Frame& frame) { return std::abs(middle_alpha(frame) - (1 - std::pow(0.98, 32))) < 0.005; }

class Residency : public OnEachDevice {
 protected:
  void TearDown() override {
    if (!IsSkipped()) MemoryPool(device()).set_budget(std::nullopt);
  }
  [[nodiscard]] Renderer make(Backend backend = Backend::cuda) const {
    return Renderer({.backend = backend, .device = device()});
  }
};

TEST_P(Residency, TheLeastRecentlyDrawnStackGivesWayToAVolumeButAVolumeToNothing) {
  MemoryPool(device()).set_budget(block_bytes * 7 / 2);
  const Renderer renderer = make();
  const std::array stacks{block_of_32(), block_of_32(), block_of_32()};
  for (const int i : {0, 1, 2, 0}) renderer.render(stacks[i], thin_fog()).wait();
  int collections = 0;
  const auto token = MemoryPool(device()).on_shortage([&](std::size_t /*bytes*/) { ++collections; });

  DeviceVolume volume;
  const Uploader uploader(device());
  const Stack own = block_of_32();
  uploader.upload(own, volume).wait();
  EXPECT_EQ(renderer.upload(stacks[2])->bytes_in, 0U);
  EXPECT_EQ(renderer.upload(stacks[0])->bytes_in, 0U);
  EXPECT_EQ(renderer.upload(stacks[1])->bytes_in, block_bytes);
  EXPECT_TRUE(shows_the_block(make().render(stacks[2], thin_fog())));
  EXPECT_EQ(uploader.upload(own, volume).report().bytes_in, 0U);
  EXPECT_EQ(collections, 0);
}

TEST_P(Residency, TheLeastRecentlyDrawnStackOfAnyRendererGivesWay) {
  MemoryPool(device()).set_budget(block_bytes * 5 / 2);
  const std::array renderers{make(), make()};
  const std::array stacks{block_of_32(), block_of_32(), block_of_32()};
  renderers[1].upload(stacks[1]);
  renderers[0].upload(stacks[0]);
  renderers[1].upload(stacks[2]);
  EXPECT_EQ(renderers[0].upload(stacks[0])->bytes_in, 0U);
  EXPECT_EQ(renderers[1].upload(stacks[1])->bytes_in, block_bytes);
}

TEST_P(Residency, ACollectorMayEndStacksAndFramesOfTheRendererThatRanShort) {
  MemoryPool(device()).set_budget(block_bytes * 3 / 2);
  const Renderer renderer = make();
  std::optional<Stack> small = constant_stack(VoxelType::uint8, {2, 2, 2}, {}, 0);
  std::optional<Frame> large = renderer.render(*small, plain_scene({{0, 0}}, {90, 90}));
  const auto token = MemoryPool(device()).on_shortage([&](std::size_t /*bytes*/) {
    large.reset();
    renderer.render(*small, thin_fog()).wait();
    small.reset();
  });
  EXPECT_TRUE(shows_the_block(renderer.render(block_of_32(), thin_fog())));
  EXPECT_FALSE(small);
}

TEST_P(Residency, RoundsOfChangeUploadAndRenderLeaveAllMemoryFlat) {
  const bool is_real = GetParam() == "cuda";
  const Extent size = is_real ? Extent{256, 256, 64} : Extent{16, 16, 8};
  const MemoryPool pool(device());
  const Renderer renderer = make();
  const Uploader uploader(device());
  Stack stack = constant_stack(VoxelType::int16, size, {}, 100);
  Scene scene = plain_scene({{50, 0}, {150, 0.1}}, {16, 16});
  const auto run = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      stack.edit().voxels<std::int16_t>(round % size.depth)[0] = static_cast<std::int16_t>(round);
      if (round % 10 == 0) stack.mark_all_changed();
      scene.camera.orbit(1);
      DeviceVolume fresh;
      uploader.upload(stack, fresh).wait();
      static_cast<void>(renderer.render(stack, scene).pixels());
    }
  };
  const auto heap_bytes = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  run(is_real ? 500 : 30);
  const MemoryStatistics warm = pool.statistics();
  const double warm_heap = heap_bytes();
  run(is_real ? 10'000 : 500);
  const MemoryStatistics after = pool.statistics();
  EXPECT_EQ(after.allocations, warm.allocations);
  EXPECT_EQ(after.by_purpose, warm.by_purpose);
  EXPECT_NEAR(heap_bytes(), warm_heap, is_real ? 256 << 10 : 16 << 10);
}

TEST_P(Residency, AForkedChildDrawsOnTheCpuOrGetsAClearError) {
  const Stack stack = block_of_32();
  std::optional<Renderer> automatic = make(Backend::automatic);
  const Renderer forced = make();
  const Frame frame = automatic->render(stack, thin_fog());
  EXPECT_TRUE(holds_in_child([&] {
    const auto refused = throws<DeviceUnavailable>("forked");
    const bool is_right = shows_the_block(automatic->render(stack, thin_fog())) &&
                          automatic->backend() == Backend::cpu && !automatic->upload(stack) &&
                          testing::Value([&] { return forced.render(stack, thin_fog()); }, refused) &&
                          testing::Value([&] { return frame.pixels(); }, refused);
    automatic.reset();
    return is_right;
  }));
  EXPECT_TRUE(shows_the_block(frame));
}

LAMINA_ON_EACH_DEVICE(Residency);

TEST(ForkedRenderer, DoesNotWaitForAPictureThatTheParentWasDrawing) {
  const Stack stack = block_of_32();
  const Renderer renderer({.backend = Backend::cpu});
  Scene endless = plain_scene({{50, 0}, {50, 0.02}}, {256, 256});
  endless.mode = Mode::cinematic;
  endless.cinematic.samples = max_cinematic_samples;
  const std::jthread drawing([&](const std::stop_token& stop) {
    EXPECT_THROW(static_cast<void>(renderer.render(stack, endless, {.stop = stop})), Cancelled);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_TRUE(holds_in_child([&] { return shows_the_block(renderer.render(stack, thin_fog())); }));
}

TEST(TwoGpus, EachKeepsItsOwnCopyOfOneStackUpToDate) {
  const std::array gpus{FakeGpu::make({.index = 0}), FakeGpu::make({.index = 1})};
  const std::array renderers{Renderer({.device = detail::make_device(gpus[0])}),
                             Renderer({.device = detail::make_device(gpus[1])})};
  Stack stack = block_of_32();
  EXPECT_EQ(renderers[1].upload(stack)->bytes_in, block_bytes);
  EXPECT_EQ(gpus[0]->usage().launches, 0);
  stack.mark_changed(3);
  EXPECT_EQ(renderers[0].upload(stack)->bytes_in, block_bytes);
  EXPECT_EQ(renderers[1].upload(stack)->bytes_in, 32U * 32);
  EXPECT_EQ(renderers[1].device()->info().index, 1);
}

}  // namespace
}  // namespace lamina::test
