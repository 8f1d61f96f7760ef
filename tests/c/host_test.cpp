#include <dlfcn.h>

#include <filesystem>
#include <thread>

#include "c/owned.hpp"
#include "gpu_double/devices.hpp"

namespace lamina::test {
namespace {

auto thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

class PlugInHost : public testing::TestWithParam<std::string> {};

TEST_P(PlugInHost, KeepsAVolumeResidentAcrossThreadsThatComeAndGoAndUnloadsAHundredTimes) {
  if (GetParam() == "cuda" && why_no_gpu()) GTEST_SKIP() << *why_no_gpu();
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("liblamina_c_double.so");
  std::ptrdiff_t threads_when_warm = 0;
  for (int round = 0; round < 100; ++round) {
    void* plug_in = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(plug_in, nullptr) << dlerror();
    const auto upload = reinterpret_cast<int64_t (*)(int32_t)>(dlsym(plug_in, "lamina_test_upload"));
    const auto render = reinterpret_cast<int64_t (*)()>(dlsym(plug_in, "lamina_test_render"));
    std::jthread([&] { EXPECT_EQ(upload(GetParam() == "cuda" ? 1 : 0), Cube::bytes); }).join();
    {
      std::array<std::jthread, 3> others;
      for (std::jthread& thread : others) thread = std::jthread([&] { EXPECT_EQ(render(), 0); });
    }
    ASSERT_EQ(dlclose(plug_in), 0);
    ASSERT_EQ(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr, LAMINA_STAYS_LOADED);
    if (round == 10) threads_when_warm = thread_count();
  }
  EXPECT_TRUE(eventually([&] { return thread_count() <= threads_when_warm + 3; }));
}

LAMINA_ON_EACH_DEVICE(PlugInHost);

}  // namespace
}  // namespace lamina::test
