#include <atomic>
#include <thread>

#include "lamina/stack.hpp"
#include "support/support.hpp"

namespace lamina {
namespace {

using test::throws;

TEST(StackThreads, ReadersNeverSeeHalfAnEditAndNeitherSideStarves) {
  Stack stack = Stack::allocate(VoxelType::uint16, {1, 1, 8});
  std::atomic<int> reads = 0;
  std::atomic<bool> done = false;
  const auto read = [&] {
    for (; !done; ++reads) {
      const Snapshot snapshot = stack.snapshot();
      for (int z = 0; z < 8; ++z) ASSERT_EQ(snapshot.value({0, 0, z}), (snapshot.version() - 1) % 65'536);
    }
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (int edits = 1; edits <= 300 || reads < 300; ++edits) {
    Edit edit = stack.edit();
    for (int z = 0; z < 8; ++z) edit.voxels<std::uint16_t>(z)[0] = static_cast<std::uint16_t>(edits);
  }
  done = true;
}

TEST(StackThreads, AnEditWaitsForASnapshotWhoseThreadMayTakeAnother) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  std::optional<Snapshot> snapshot = stack.snapshot();
  std::jthread writer([&] { stack.edit().voxels<std::uint8_t>(0)[0] = 1; });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(stack.snapshot().value({}), 0);
  snapshot.reset();
  writer.join();
  EXPECT_EQ(stack.snapshot().value({}), 1);
}

TEST(StackThreads, WaitingForOneselfIsAnErrorAndNotAHang) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  {
    const Snapshot snapshot = stack.snapshot();
    EXPECT_THAT([&] { return stack.edit(); }, throws<InvalidArgument>("already holds"));
  }
  const Edit edit = stack.edit();
  EXPECT_THAT([&] { return stack.edit(); }, throws<InvalidArgument>("already holds"));
  EXPECT_THAT([&] { return stack.snapshot(); }, throws<InvalidArgument>("holds an edit"));
}

TEST(StackThreads, AThreadMayWaitForASnapshotThatItGaveAway) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  std::optional<Snapshot> given = stack.snapshot().detached();
  const std::jthread reader([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_EQ(given->value({}), 0);
    given.reset();
  });
  stack.edit().voxels<std::uint8_t>(0)[0] = 1;
}

}  // namespace
}  // namespace lamina
