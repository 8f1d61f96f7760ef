#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "blocked_thread.hpp"
#include "lamina/stack.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

TEST(ForkedStack, DoesNotWaitForTheParentsReadersAndWriters) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  std::optional<Snapshot> read = stack.snapshot().detached();
  std::atomic<pid_t> writer_id = 0;
  const std::jthread writer([&] {
    writer_id = gettid();
    stack.edit().voxels<std::uint8_t>(0)[0] = 1;
  });
  // Before it blocks, the writer holds the stack's mutex, and a child that is forked then refuses the stack.
  EXPECT_TRUE(becomes_blocked(writer_id));
  EXPECT_TRUE(holds_in_child([&] {
    const bool is_unchanged = stack.snapshot().value({}) == 0;
    stack.edit().voxels<std::uint8_t>(0)[0] = 2;
    return is_unchanged && stack.snapshot().value({}) == 2;
  }));
  read.reset();
}

TEST(ForkedStack, SaysSoIfAnotherThreadWasHalfwayThroughAnEdit) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  std::promise<void> editing;
  std::promise<void> forked;
  const std::jthread writer([&] {
    const Edit edit = stack.edit();
    editing.set_value();
    forked.get_future().wait();
  });
  editing.get_future().wait();
  EXPECT_TRUE(
      holds_in_child([&] { return testing::Value([&] { return stack.snapshot(); }, throws<Unsupported>("forked")); }));
  forked.set_value();
}

TEST(ForkedStack, KeepsTheEditOfTheThreadThatForked) {
  Stack stack = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  std::optional<Edit> edit = stack.edit();
  EXPECT_TRUE(holds_in_child([&] {
    edit->voxels<std::uint8_t>(0)[0] = 3;
    edit.reset();
    return stack.snapshot().value({}) == 3;
  }));
}

}  // namespace
}  // namespace lamina::test
