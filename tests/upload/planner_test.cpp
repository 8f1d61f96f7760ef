#include "planner.hpp"

#include "support/support.hpp"

namespace lamina::detail {
namespace {

using test::throws;
using testing::HasSubstr;

constexpr std::uint64_t mebibyte = 1 << 20;

TEST(Planner, StagesPageableMemoryOnNoMoreThreadsThanPay) {
  EXPECT_EQ(make_plan({.cores = 2, .pageable_bytes = 250 * mebibyte}).threads, 2);
  EXPECT_EQ(make_plan({.cores = 16, .pageable_bytes = 4096}).threads, 1);
  EXPECT_EQ(make_plan({.cores = 16, .pageable_bytes = 4096}).for_pageable, Strategy::ring);
}

TEST(Planner, ReadsPinnedMemoryInPlaceOnOneThread) {
  const Plan plan = make_plan({.cores = 16, .pinned_bytes = 250 * mebibyte});
  EXPECT_EQ(plan.for_pinned, Strategy::gather);
  EXPECT_EQ(plan.threads, 1);
  EXPECT_THAT(plan.reason, HasSubstr("250 MiB of pinned memory"));
}

TEST(Planner, LeavesABusyGpuToTheCopyEnginesIfTheyCanCarryTheStack) {
  Facts facts{.options = {.gpu_is_busy = true}, .pinned_bytes = mebibyte};
  EXPECT_EQ(make_plan(facts).for_pinned, Strategy::batch);
  facts.batch_obstacle = "it is upside down";
  EXPECT_EQ(make_plan(facts).for_pinned, Strategy::gather);
  EXPECT_THAT(make_plan(facts).reason, HasSubstr("upside down"));
}

TEST(Planner, RefusesAForcedStrategyThatCannotCarryTheStack) {
  EXPECT_THAT([] { return make_plan({.options = {Strategy::gather}, .pageable_bytes = 1, .first_pageable_slice = 7}); },
              throws<Unsupported>("slice 7 is pageable"));
  EXPECT_THAT(
      [] { return make_plan({.options = {Strategy::batch}, .pinned_bytes = 1, .batch_obstacle = "it is odd"}); },
      throws<Unsupported>("it is odd"));
}

TEST(Strategy, NamesGoBothWays) {
  EXPECT_EQ(parse_strategy("auto"), Strategy::automatic);
  EXPECT_EQ(to_string(Strategy::gather), "gather");
  EXPECT_THAT([] { return parse_strategy("fast"); }, throws<InvalidArgument>("no strategy \"fast\"; use auto, ring"));
}

}  // namespace
}  // namespace lamina::detail
