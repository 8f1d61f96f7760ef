#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "blocked_thread.hpp"
#include "lamina/snapshots.hpp"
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
  std::atomic<pid_t> writer_id = 0;
  std::jthread writer([&] {
    writer_id = gettid();
    stack.edit().voxels<std::uint8_t>(0)[0] = 1;
  });
  EXPECT_TRUE(test::becomes_blocked(writer_id));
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
  const std::atomic<pid_t> writer_id = gettid();
  const std::jthread reader([&] {
    EXPECT_TRUE(test::becomes_blocked(writer_id));
    EXPECT_EQ(given->value({}), 0);
    given.reset();
  });
  stack.edit().voxels<std::uint8_t>(0)[0] = 1;
}

TEST(StackThreads, ReadersOfTwoStacksInOppositeOrdersNeverDeadlockBesideAWriterOfEach) {
  const Stack a = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  const Stack b = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  const auto write = [](const std::stop_token& stop, Stack stack) {
    while (!stop.stop_requested()) ++stack.edit().voxels<std::uint8_t>(0)[0];
  };
  const auto read = [](const Stack& first, const Stack& second) {
    for (int i = 0; i < 2000; ++i) {
      const std::vector<Snapshot> taken = snapshots_of(std::array{first, second, first});
      ASSERT_EQ(taken[0].id(), first.id());
      ASSERT_EQ(taken[1].id(), second.id());
      ASSERT_EQ(taken[2].version(), taken[0].version());
    }
  };
  // They are joined from last to first, so the writers run until both readers have ended.
  const std::array threads{std::jthread(write, a), std::jthread(write, b), std::jthread(read, a, b),
                           std::jthread(read, b, a)};
}

}  // namespace
}  // namespace lamina
