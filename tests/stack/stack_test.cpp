#include "lamina/stack.hpp"

#include <array>
#include <cstring>

#include "lamina/detail/text.hpp"
#include "support/support.hpp"

namespace lamina {
namespace {

using test::throws;

TEST(Stack, BorrowsPointersWithoutCopying) {
  std::array<std::int16_t, 6> a{1, 2, 3, 4, 5, 6};
  std::array<std::int16_t, 6> b{-1, -2, -3, -4, -5, -6};
  const Stack stack = Stack::borrow(std::vector{a.data(), b.data(), a.data()}, {3, 2}, {}, {2, -1000});
  EXPECT_EQ(stack.voxel_type(), VoxelType::int16);
  EXPECT_EQ(stack.extent(), (Extent{3, 2, 3}));
  b[5] = 7;
  const Snapshot snapshot = stack.snapshot();
  EXPECT_EQ(snapshot.slices()[1].data, b.data());
  EXPECT_EQ(snapshot.value({2, 1, 1}), 2 * 7 - 1000);
  EXPECT_EQ(snapshot.value({0, 1, 2}), 2 * 4 - 1000);
}

TEST(Stack, ReadsBottomUpPaddedAndUnalignedRows) {
  std::array<std::byte, 32> memory{};
  const float value = 2.5F;
  std::memcpy(&memory[1 + 4], &value, sizeof value);
  const Stack stack = Stack::borrow({{.data = &memory[12], .row_stride_bytes = -11}}, VoxelType::float32, {2, 2});
  EXPECT_EQ(stack.snapshot().value({1, 1, 0}), 2.5);
  EXPECT_EQ(stack.snapshot().value({1, 0, 0}), 0);
}

TEST(Stack, TellsColourFromValues) {
  const std::array<Rgb8, 2> colors{Rgb8{1, 2, 3}, Rgb8{4, 5, 6}};
  const Snapshot snapshot = Stack::borrow(std::array{colors.data()}, {2, 1}).snapshot();
  EXPECT_EQ(snapshot.color({1, 0, 0}), (Rgb8{4, 5, 6}));
  EXPECT_THAT([&] { return snapshot.value({}); }, throws<InvalidArgument>("call color()"));
  EXPECT_THAT([&] { return snapshot.color({2, 0, 0}); }, throws<InvalidArgument>("do not lie inside"));
}

TEST(Stack, AllocatesZeroedSlicesApartOrInOneBlock) {
  for (const bool contiguous : {false, true}) {
    std::vector<std::size_t> requests;
    const auto allocator = [&](std::size_t bytes) {
      requests.push_back(bytes);
      return std::shared_ptr<void>(std::memset(std::malloc(bytes), 0xFF, bytes), std::free);
    };
    Stack stack = Stack::allocate(VoxelType::uint16, {3, 2, 2}, {}, {}, {contiguous, allocator});
    EXPECT_EQ(requests, (contiguous ? std::vector<std::size_t>{24} : std::vector<std::size_t>{12, 12}));
    stack.edit().voxels<std::uint16_t>(1)[5] = 60'000;
    EXPECT_EQ(stack.snapshot().value({2, 1, 1}), 60'000);
    EXPECT_EQ(stack.snapshot().value({2, 1, 0}), 0);
  }
}

TEST(Stack, NeverHandsOutBorrowedMemoryToWriteTo) {
  const std::uint8_t voxel = 0;
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  EXPECT_THAT([&] { return stack.edit().voxels<float>(0); }, throws<InvalidArgument>("uint8, not float32"));
  stack.edit().replace(0, {&voxel});
  EXPECT_THAT([&] { return stack.edit().bytes(0); }, throws<InvalidArgument>("borrowed"));
}

TEST(Stack, KeepsOwnersUntilTheLastSnapshotEnds) {
  auto owner = std::make_shared<std::uint8_t>(9);
  const std::weak_ptr<std::uint8_t> watch = owner;
  bool destroyed = false;
  std::optional<Stack> stack = Stack::borrow({{.data = owner.get(), .owner = owner}}, VoxelType::uint8, {1, 1});
  const auto token = stack->on_destroyed([&] { destroyed = true; });
  static_cast<void>(stack->on_destroyed([] { ADD_FAILURE() << "its token is gone"; }));
  std::optional<Snapshot> snapshot = stack->snapshot();
  owner.reset();
  stack.reset();
  EXPECT_EQ(snapshot->value({}), 9);
  EXPECT_FALSE(destroyed);
  snapshot.reset();
  EXPECT_TRUE(watch.expired());
  EXPECT_TRUE(destroyed);
}

TEST(Stack, HasAnIdentityThatIsNotItsAddress) {
  const std::uint8_t voxel = 0;
  const auto id = [&] { return Stack::borrow(std::array{&voxel}, {1, 1}).id(); };
  const StackId first = id();
  EXPECT_NE(first, id());
}

TEST(Stack, GrowsFromNothingAlongItsAxis) {
  const std::uint8_t voxel = 0;
  Stack stack = Stack::borrow({}, VoxelType::uint8, {1, 1}, {.spacing_mm = {1, 1, 2}, .origin_mm = {0, 0, 10}});
  for (int z = 0; z < 3; ++z) stack.edit().append({&voxel});
  stack.edit().append({&voxel}, Vec3{0, 0, 17});
  EXPECT_THAT([&] { stack.edit().append({&voxel}, Vec3{0, 0, 16}); }, throws<InvalidArgument>("steps back"));
  EXPECT_THAT(stack.placement().geometry().slice_positions_mm,
              testing::ElementsAre(Vec3{0, 0, 10}, Vec3{0, 0, 12}, Vec3{0, 0, 14}, Vec3{0, 0, 17}));
  EXPECT_EQ(stack.version(), 5U);
}

TEST(Stack, NamesWhatIsWrongWithItsArguments) {
  const std::array<std::uint16_t, 4> voxels{};
  const auto borrow = [](const Slice& slice, Size size) {
    return [=] { return Stack::borrow({slice}, VoxelType::uint16, size); };
  };
  EXPECT_THAT(borrow({nullptr}, {2, 2}), throws<InvalidArgument>("slice 0 is a null pointer"));
  EXPECT_THAT(borrow({voxels.data(), 2}, {2, 2}), throws<InvalidArgument>("give the stride in bytes"));
  EXPECT_THAT(borrow({voxels.data(), 0, {NAN, 0}}, {2, 2}), throws<InvalidArgument>("finite"));
  EXPECT_THAT(borrow({voxels.data()}, {0, 2}), throws<InvalidArgument>("0 x 2 x 1"));
  EXPECT_THAT(borrow({voxels.data()}, {65'537, 1}), throws<Unsupported>("limit of 65,536"));
  EXPECT_THAT([] { return Stack::allocate(VoxelType::uint8, {1, 1, 2'000'000'000}); }, throws<Unsupported>("limit"));
  EXPECT_THAT(
      [] {
        return Stack::allocate(VoxelType::uint8, {1, 1, 1}, {}, {.window = Window{0, 0}});
      },
      throws<InvalidArgument>("width 0"));
}

TEST(Text, WritesNumbersForPeople) {
  EXPECT_EQ(detail::text(4096, " ", 524'288, " ", -1'234'567, " ", 0.78125), "4096 524,288 -1,234,567 0.78125");
  EXPECT_EQ(detail::text(0x1p24, " ", 1e20), "16,777,216 1e+20");
  EXPECT_EQ(detail::bytes_text(3 << 19), "1.5 MiB");
  EXPECT_EQ(detail::quoted_text("a\nb"), "\"a?b\"");
  EXPECT_EQ(detail::quoted_text(std::string(59, 'x') + "é"), detail::text("\"", std::string(59, 'x'), "...\""));
}

}  // namespace
}  // namespace lamina
