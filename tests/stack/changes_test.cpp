#include <rapidcheck.h>

#include "lamina/stack.hpp"
#include "support/support.hpp"

namespace lamina {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Rect whole{0, 0, 16, 8};

class Changes : public testing::Test {
 protected:
  [[nodiscard]] std::vector<Region> since(Version version) const { return stack.snapshot().changes_since(version); }

  Stack stack = Stack::allocate(VoxelType::uint8, {16, 8, 3});
};

TEST_F(Changes, ANewConsumerLacksEverythingAndACurrentOneNothing) {
  EXPECT_THAT(since(0), ElementsAre(Region{0, whole}, Region{1, whole}, Region{2, whole}));
  EXPECT_THAT(since(stack.version()), IsEmpty());
}

TEST_F(Changes, EachConsumerCatchesUpByItself) {
  stack.mark_changed(2);
  stack.mark_changed(Box{{1, 2, 0}, {3, 4, 1}});
  EXPECT_THAT(since(1), ElementsAre(Region{0, {1, 2, 3, 4}}, Region{2, whole}));
  EXPECT_THAT(since(2), ElementsAre(Region{0, {1, 2, 3, 4}}));
}

TEST_F(Changes, AConsumerFarBehindTakesTheSliceWhole) {
  for (int x = 0; x < 5; ++x) stack.mark_changed(Box{{2 * x, 0, 1}, {1, 1, 1}});
  EXPECT_THAT(since(1), ElementsAre(Region{1, whole}));
  EXPECT_EQ(since(2).size(), 4U);
}

TEST_F(Changes, ASnapshotDoesNotSeeLaterMarks) {
  const Snapshot snapshot = stack.snapshot();
  stack.mark_changed(0, 2);
  EXPECT_EQ(snapshot.version(), 1U);
  EXPECT_EQ(since(1).size(), 2U);
  EXPECT_THAT(snapshot.changes_since(1), IsEmpty());
}

TEST_F(Changes, AnEditIsOneVersionAndAnIdleOneNone) {
  static_cast<void>(stack.edit());
  EXPECT_EQ(stack.version(), 1U);
  {
    Edit edit = stack.edit();
    static_cast<void>(edit.bytes(0));
    stack.mark_changed(1);
    EXPECT_EQ(stack.version(), 1U);
  }
  EXPECT_EQ(stack.version(), 2U);
  EXPECT_THAT(since(1), ElementsAre(Region{0, whole}, Region{1, whole}));
}

TEST_F(Changes, ANewRescaleOrGeometryMovesNoVoxels) {
  stack.edit().set_rescale(1, {2, 0});
  stack.edit().set_geometry({.spacing_mm = {2, 2, 2}});
  stack.mark_changed(Box{});
  EXPECT_EQ(stack.snapshot().layout_version(), 3U);
  EXPECT_THAT(since(1), IsEmpty());
}

TEST_F(Changes, MarksOutsideTheStackAreRefusedAndChangeNothing) {
  EXPECT_THAT([&] { stack.mark_changed(3); }, test::throws<InvalidArgument>("no slice 3 in a stack of 3"));
  EXPECT_THROW(stack.mark_changed(2, 2), InvalidArgument);
  EXPECT_THROW(stack.mark_changed(Box{{15, 0, 0}, {INT32_MAX, 1, 1}}), InvalidArgument);
  EXPECT_EQ(stack.version(), 1U);
}

TEST(ChangesProperty, RegionsCoverEveryLaterMarkExactlyOnce) {
  EXPECT_TRUE(rc::check([] {
    const auto number = [](int low, int end) { return *rc::gen::resize(100, rc::gen::inRange(low, end)); };
    Stack stack = Stack::allocate(VoxelType::uint8, {12, 12, 1});
    std::vector<Version> changed_in(144, 1);
    const auto for_voxels = [](const Rect& rect, const auto& visit) {
      for (int i = 0; i < rect.area(); ++i) visit((rect.y + i / rect.width) * 12 + rect.x + i % rect.width);
    };
    for (int marks = number(0, 10); marks > 0; --marks) {
      const Rect rect{number(0, 8), number(0, 8), number(1, 6), number(1, 6)};
      stack.mark_changed(Box{{rect.x, rect.y, 0}, {rect.width, rect.height, 1}});
      for_voxels(rect, [&](int i) { changed_in[i] = stack.version(); });
    }
    for (Version seen = 0; seen <= stack.version(); ++seen) {
      std::vector<int> covered(144);
      for (const Region& region : stack.snapshot().changes_since(seen))
        for_voxels(region.rect, [&](int i) { ++covered[i]; });
      for (int i = 0; i < 144; ++i) RC_ASSERT(covered[i] == 1 || (covered[i] == 0 && changed_in[i] <= seen));
    }
  }));
}

}  // namespace
}  // namespace lamina
