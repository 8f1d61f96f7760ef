#include "lamina/cores.hpp"

#include <sched.h>

#include "support/support.hpp"
#include "system/cgroup.hpp"

namespace lamina::detail {
namespace {

TEST(Cores, FollowTheAffinityMask) {
  cpu_set_t all;
  cpu_set_t one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
  sched_setaffinity(0, sizeof all, &all);
}

TEST(Cores, FollowTheTightestQuotaOfAVersion2Cgroup) {
  const test::TempFolder root;
  test::write_file(root / "proc/self/cgroup", "0::/pod/job\n");
  test::write_file(root / "sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  test::write_file(root / "sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  test::write_file(root / "sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 2.5);
}

TEST(Cores, FollowTheQuotaOfAVersion1Container) {
  const test::TempFolder root;
  test::write_file(root / "proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n");
  test::write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  test::write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  test::write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 2);
}

TEST(Memory, FollowsTheTightestLimitOfACgroup) {
  const test::TempFolder root;
  test::write_file(root / "proc/self/cgroup", "0::/pod/job\n3:memory:/old\n");
  test::write_file(root / "sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), std::nullopt);
  test::write_file(root / "sys/fs/cgroup/pod/memory.max", "8000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 8000);
  test::write_file(root / "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 4096);
}

}  // namespace
}  // namespace lamina::detail
