// A channel's gamma, and the colours and ranges that its metadata gives it.
#include "pictures.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;

// Its left half has the first value.
Stack channel_of(double left, double right, const ChannelInfo& info) {
  Stack stack =
      stack_of(VoxelType::uint16, {8, 8, 8}, centred({8, 8, 8}), [=](Vec3 p) { return p.x < 0 ? left : right; });
  stack.edit().set_metadata({.has_orientation = false, .channel = info});
  return stack;
}

Scene small_opening_scene(const Stack& stack) {
  Scene scene = opening_scene(stack.metadata());
  scene.size = {8, 8};
  return scene;
}

class Channels : public OnEachBackend {};
LAMINA_ON_EACH_BACKEND(Channels);

TEST_P(Channels, GammaRaisesThePlaceInTheWindowInEveryMode) {
  const Stack stack = channel_of(0, 25, {0, "", {255, 255, 255}, Window{100, 50}});
  Scene scene = small_opening_scene(stack);
  scene.channel->gamma = 0.5;
  for (const Mode mode : {Mode::mip, Mode::slice, Mode::mean}) {
    scene.mode = mode;
    const Frame frame = render(stack, scene);
    EXPECT_THAT(std::pair(pixel(frame, 1, 4)[0], pixel(frame, 6, 4)[0]), testing::Pair(0, near(127.5)));
  }
  scene.mode = Mode::composite;
  scene.channel->opacity = 0.4;
  scene.transfer_function = {{{0, 1}}, {}, 1};
  EXPECT_THAT(pixel(render(stack, scene), 6, 4)[0], near(255 * (1 - std::pow(1 - 0.4 * 0.25, 8))));
}

TEST_P(Channels, TakeTheirColoursAndRangesFromTheirMetadata) {
  const Stack red = channel_of(0, 50, {0, "", {255, 0, 0}, Window{100, 50}});
  const Stack cyan = channel_of(300, 0, {1, "", {0, 255, 255}, Window{400, 200}});
  const Frame frame = render(red, small_opening_scene(red), {.layers = {.volumes = {{cyan}}}});
  EXPECT_THAT(pixel(frame, 1, 4), ElementsAre(0, near(191), near(191), 255));
  EXPECT_THAT(pixel(frame, 6, 4), ElementsAre(near(127.5), 0, 0, 255));
}

TEST_P(Channels, AMipFromAboveIsTheMaximumOfTheSlices) {
  for (const int depth : {1, 2, 5, 6}) {
    Stack stack = stack_of(VoxelType::uint8, {8, 8, depth}, {.spacing_mm = {1, 1, 3}},
                           [&](Vec3 p) { return static_cast<int>(p.x) % depth == std::lround(p.z / 3) ? 200 : 0; });
    stack.edit().set_metadata({.has_orientation = false, .channel = {{0, "", {255, 255, 255}, Window{255, 127.5}}}});
    Scene scene = small_opening_scene(stack);
    scene.camera.height_mm = 8;
    const Frame frame = render(stack, scene);
    for (int x = 0; x < 8; ++x) EXPECT_THAT(pixel(frame, x, 4)[0], near(200)) << depth << " " << x;
  }
}

TEST_P(Channels, AMipAlongTiltedSlicesFindsTheBrightOneEverywhere) {
  // Samples between the first three slices would lose to the dimmer ones behind them.
  const std::array values{0, 200, 0, 0, 170, 170, 170};
  Stack stack = stack_of(VoxelType::uint8, {16, 16, 7}, {.x_axis = {0.8, 0, 0.6}, .z_axis = Vec3{0, 0, 1}},
                         [&](Vec3 p) { return values.at(std::lround(p.z - 0.75 * p.x)); });
  stack.edit().set_metadata({.has_orientation = false, .channel = {{0, "", {255, 255, 255}, Window{255, 127.5}}}});
  Scene scene = small_opening_scene(stack);
  scene.camera.look_from(View::inferior);
  scene.camera.height_mm = 8;
  // A sample is then at most a hundredth of a slice from the peak.
  scene.step_mm = 0.02;
  const Frame frame = render(stack, scene);
  for (int x = 0; x < 8; ++x) EXPECT_THAT(pixel(frame, x, 4)[0], near(199, 2)) << x;
}

TEST(ChannelRanges, AStatedOneGivesWayIfThePictureWouldBeBlackOrAllSaturated) {
  const auto top_for = [](double left, double right, double stated_top) {
    const Stack stack = channel_of(left, right, {.window = Window{stated_top, stated_top / 2}});
    const Window window = resolved(small_opening_scene(stack), stack).window.value();
    return window.level + window.width / 2;
  };
  EXPECT_EQ(top_for(100, 4000, 2000), 2000);
  EXPECT_EQ(top_for(100, 40'000, 65'535), 65'535);
  EXPECT_EQ(top_for(100, 4000, 65'535), 4000);
  EXPECT_EQ(top_for(3000, 4000, 2000), 4000);
}

}  // namespace
}  // namespace lamina::test
