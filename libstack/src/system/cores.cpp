#include "lamina/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <locale>
#include <string>
#include <thread>

#include "system/cgroup.hpp"

namespace lamina {
namespace detail {
namespace {

namespace fs = std::filesystem;

std::ifstream open_in_c_locale(const fs::path& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// An unlimited quota is "max" in cgroup v2 and -1 in v1.
std::optional<double> quota_in(const fs::path& folder) {
  double quota = 0;
  double period = 0;
  const bool read = (open_in_c_locale(folder / "cpu.max") >> quota >> period) ||
                    ((open_in_c_locale(folder / "cpu.cfs_quota_us") >> quota) &&
                     (open_in_c_locale(folder / "cpu.cfs_period_us") >> period));
  if (!read || quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

// Unlimited memory is "max" in cgroup v2 and a huge number in v1.
std::optional<double> memory_limit_in(const fs::path& folder) {
  double bytes = 0;
  const bool read = (open_in_c_locale(folder / "memory.max") >> bytes) ||
                    (open_in_c_locale(folder / "memory.limit_in_bytes") >> bytes);
  return read ? std::optional(bytes) : std::nullopt;
}

std::optional<double> tightest_limit(const fs::path& root, const char* controller,
                                     std::optional<double> (*limit_in)(const fs::path&)) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "id:controllers:path"; v2 names no controllers.
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(controller) == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / controllers;
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto limit = limit_in(mount / group)) tightest = std::min(*limit, tightest.value_or(*limit));
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const fs::path& root) { return tightest_limit(root, ",cpu,", quota_in); }

std::optional<double> cgroup_memory_limit(const fs::path& root) {
  return tightest_limit(root, ",memory,", memory_limit_in);
}

}  // namespace detail

std::uint64_t usable_memory_bytes() {
  // Each read of a pyramid asks, and finding the limit takes several files.
  static const std::optional<double> limit = detail::cgroup_memory_limit();
  const double machine = 1.0 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return static_cast<std::uint64_t>(std::min(machine, limit.value_or(machine)));
}

int usable_cores() {
  static const std::optional<double> quota = detail::cgroup_cpu_quota();
  cpu_set_t allowed;
  // The main thread's mask stands for the process: the calling thread may be pinned to one core.
  double cores = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<int>(std::thread::hardware_concurrency());
  if (quota) cores = std::min(cores, std::ceil(*quota));
  return std::max(1, static_cast<int>(cores));
}

}  // namespace lamina
