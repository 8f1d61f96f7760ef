#include "lamina/detail/workers.hpp"

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "lamina/cores.hpp"
#include "support/support.hpp"

namespace lamina::detail {
namespace {

// Whether two workers run at the same time.
bool workers_overlap() {
  std::atomic<int> present = 0;
  bool met = false;
  run_on_workers(2, [&](int worker) {
    ++present;
    if (worker == 0) met = test::eventually([&] { return present == 2; });
  });
  return met;
}

TEST(Workers, VisitEveryIndexOnceAlsoWhenNestedAndFromSeveralThreads) {
  std::vector<std::atomic<int>> visits(40 * 50);
  const auto visit_all = [&] {
    parallel_for(40, [&](std::size_t i) { parallel_for(50, [&](std::size_t j) { ++visits[i * 50 + j]; }); });
  };
  std::jthread other(visit_all);
  visit_all();
  other.join();
  for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 2);
}

TEST(Workers, PassOnAnExceptionAndGoOnWorking) {
  const auto fail_at_seven = [](std::size_t i) {
    if (i == 7) throw std::runtime_error("seven");
  };
  EXPECT_THAT([&] { parallel_for(1000, fail_at_seven); }, test::throws<std::runtime_error>("seven"));
  std::atomic<std::size_t> sum = 0;
  parallel_for(100, [&](std::size_t i) { sum += i; });
  EXPECT_EQ(sum, 4950U);
}

TEST(Workers, KeepToALimitOfOneThread) {
  std::set<std::thread::id> threads;
  parallel_for(
      100, [&](std::size_t /*i*/) { threads.insert(std::this_thread::get_id()); }, 1);
  EXPECT_THAT(threads, testing::ElementsAre(std::this_thread::get_id()));
}

TEST(Workers, AreNotUsedUpByATaskThatBlocks) {
  if (usable_cores() < 2) GTEST_SKIP() << "needs two cores";
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int i = 0; i < usable_cores(); ++i) post([released] { released.wait(); });
  EXPECT_TRUE(workers_overlap());
  release.set_value();
}

TEST(Workers, StartAnewInAForkedChild) {
  if (usable_cores() < 2) GTEST_SKIP() << "needs two cores";
  ASSERT_TRUE(workers_overlap());
  EXPECT_TRUE(test::holds_in_child(workers_overlap));
}

}  // namespace
}  // namespace lamina::detail
