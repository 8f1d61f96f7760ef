#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "caller/large_stack.hpp"
#include "cli/program.hpp"
#include "gpu_double/devices.hpp"
#include "lamina/presets.hpp"
#include "lamina/renderer.hpp"
#include "lamina_bridge.h"

namespace lamina::test {
namespace {

using testing::Each;
using testing::HasSubstr;

bool is_running(int process) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), stat);
  return !stat.empty() && stat.at(stat.rfind(')') + 2) != 'Z';
}

class Bridge : public ProgramTest {
 protected:
  static constexpr int side = 6;
  static constexpr int depth = 5;

  Bridge() {
    for (const auto& slice : voxels) slices.push_back({.data = slice.data()});
    description.slices = slices.data();
  }
  void TearDown() override { lamina_bridge_release(bridge); }

  // The grey of the brightest voxel.
  int brightest() {
    std::array<std::uint8_t, 4> pixel{};
    status = lamina_bridge_render(bridge, R"({"mode": "mip", "window": {"width": 255, "level": 127.5}})", 1, 1,
                                  pixel.data(), &report);
    return pixel[0];
  }

  void expect_same_large_picture(Backend backend) {
    const Outcome outcome = run("crowded_caller", {program, std::string(to_string(backend)), "pixels"});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    std::string label;
    std::size_t bridge_bytes = 0;
    bool is_on_gpu = false;
    std::istringstream(outcome.out) >> label >> bridge_bytes >> label >> is_on_gpu;
    EXPECT_GT(bridge_bytes, 0);
    EXPECT_LT(bridge_bytes, 8 * mebibyte);
    EXPECT_EQ(is_on_gpu, backend == Backend::cuda);

    Stack stack = Stack::allocate(VoxelType::int16, {large_stack::side, large_stack::side, large_stack::depth}, {},
                                  {.modality = "CT"});
    for (int z = 0; z < large_stack::depth; ++z)
      large_stack::fill(reinterpret_cast<std::int16_t*>(stack.edit().bytes(z).data()), z);
    Scene scene = scene_from_json(large_stack::scene, preset(default_preset(stack.metadata())));
    scene.size = {large_stack::picture_side, large_stack::picture_side};
    const Frame frame = Renderer({.backend = backend}).render(stack, scene);
    const std::string expected(frame.pixels().begin(), frame.pixels().end());
    EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 100) << "the picture shows nothing";
    EXPECT_TRUE(read_file(folder / "pixels") == expected);
  }

  std::string program = beside_tests("lamina");
  lamina_bridge_options options{sizeof options, program.c_str(), "cpu"};
  lamina_bridge* bridge = lamina_bridge_create(&options);
  std::vector<std::vector<std::uint8_t>> voxels{depth, std::vector<std::uint8_t>(side* side, 40)};
  std::vector<lamina_bridge_slice> slices;
  lamina_bridge_stack description{sizeof description, "uint8", side, side, depth};
  lamina_bridge_report report{sizeof report};
  lamina_bridge_status status = LAMINA_BRIDGE_OK;
};

TEST_F(Bridge, GivesACrowded32BitProgramThePictureOfA64BitOne) { expect_same_large_picture(Backend::cpu); }

TEST_F(Bridge, GivesACrowded32BitProgramThePictureOfA64BitOneOn_cuda) {
  if (const auto cause = why_no_gpu()) GTEST_SKIP() << *cause;
  expect_same_large_picture(Backend::cuda);
}

TEST_F(Bridge, SendsOnlyTheSlicesThatChanged) {
  ASSERT_EQ(lamina_bridge_set_stack(bridge, &description), LAMINA_BRIDGE_OK);
  EXPECT_EQ(brightest(), 40);
  EXPECT_EQ(report.slices_sent, depth);
  std::ranges::fill(voxels[2], 200);
  EXPECT_EQ(brightest(), 40);
  EXPECT_EQ(report.slices_sent, 0);
  lamina_bridge_mark_changed(bridge, 2, 1);
  EXPECT_EQ(brightest(), 200);
  EXPECT_EQ(report.slices_sent, 1);
}

TEST_F(Bridge, CarriesAnyStrideRescaleAndGeometry) {
  std::mt19937 random(8);
  const Size size{701, 557};  // More than a slot and no multiple of one, and enough for several lanes.
  for (const int stride : {size.width * 2, size.width * 2 + 6, -size.width * 2 - 2}) {
    std::vector<std::vector<std::uint8_t>> memory(7, std::vector<std::uint8_t>(std::abs(stride) * size.height));
    std::vector<Slice> own;
    slices.clear();
    for (auto& bytes : memory) {
      std::ranges::generate(bytes, std::ref(random));
      const void* first = stride > 0 ? bytes.data() : bytes.data() + bytes.size() + stride;
      const Rescale rescale{0.5 + random() % 4, -1.0 * (random() % 900)};
      own.push_back({.data = first, .row_stride_bytes = stride, .rescale = rescale});
      slices.push_back({first, stride, rescale.slope, rescale.intercept});
    }
    description = {sizeof description, "int16",   size.width, size.height, 7,          slices.data(),
                   {0.5, 0.7, 20},     {3, 4, 5}, {0, 1, 0},  {0, 0, -1},  {1, 0.2, 0}};
    ASSERT_EQ(lamina_bridge_set_stack(bridge, &description), LAMINA_BRIDGE_OK) << lamina_bridge_last_error();
    const char* look = R"({"mode": "mean", "window": {"width": 20000, "level": 0}})";
    std::vector<std::uint8_t> pixels(4 * 40 * 30);
    ASSERT_EQ(lamina_bridge_render(bridge, look, 40, 30, pixels.data(), nullptr), LAMINA_BRIDGE_OK)
        << lamina_bridge_last_error();

    const Stack stack =
        Stack::borrow(own, VoxelType::int16, size, {{0.5, 0.7, 20}, {3, 4, 5}, {0, 1, 0}, {0, 0, -1}, Vec3{1, 0.2, 0}});
    Scene scene = scene_from_json(look, preset(default_preset(stack.metadata())));
    scene.size = {40, 30};
    EXPECT_THAT(pixels, testing::ElementsAreArray(Renderer({.backend = Backend::cpu}).render(stack, scene).pixels()));
  }
}

TEST_F(Bridge, ReportsADeadHelperAndThenSendsTheStackToANewOne) {
  lamina_bridge_set_stack(bridge, &description);
  brightest();
  const int first = report.helper_process_id;
  ASSERT_GT(first, 0);
  kill(first, SIGKILL);
  brightest();
  EXPECT_EQ(status, LAMINA_BRIDGE_HELPER_LOST);
  EXPECT_THAT(lamina_bridge_last_error(), HasSubstr("has ended"));
  EXPECT_EQ(brightest(), 40);
  EXPECT_EQ(report.slices_sent, depth);
  EXPECT_NE(report.helper_process_id, first);
}

TEST_F(Bridge, HasAHelperThatEndsWithItsParentAndLeavesAForkedChildItsOwn) {
  lamina_bridge_set_stack(bridge, &description);
  brightest();
  const int parents = report.helper_process_id;
  ASSERT_TRUE(holds_in_child([&] {
    const bool draws = brightest() == 40;
    write_file(folder / "helper", std::to_string(report.helper_process_id));
    return draws && report.helper_process_id != parents;
  }));
  EXPECT_TRUE(eventually([&] { return !is_running(std::stoi(read_file(folder / "helper"))); }));
  EXPECT_EQ(brightest(), 40);
  EXPECT_EQ(report.helper_process_id, parents);
  lamina_bridge_release(std::exchange(bridge, nullptr));
  EXPECT_FALSE(is_running(parents));
}

TEST_F(Bridge, WorksInAChildThatWasForkedDuringAnotherThreadsCall) {
  ASSERT_EQ(lamina_bridge_set_stack(bridge, &description), LAMINA_BRIDGE_OK);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) lamina_bridge_upload(bridge, nullptr);
  });
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(holds_in_child([&] { return brightest() == 40; }));
}

TEST_F(Bridge, HasAHelperThatKeepsNoneOfTheHostsDescriptors) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const int high = fcntl(ends[1], F_DUPFD, 100);
  ASSERT_EQ(lamina_bridge_set_stack(bridge, &description), LAMINA_BRIDGE_OK);
  close(ends[1]);
  close(high);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 0) << "the pipe has not ended";
  close(ends[0]);
}

TEST_F(Bridge, NamesWhatIsWrongAndKeepsItsStack) {
  const auto expect_refused = [](lamina_bridge_status result, const std::string& cause) {
    EXPECT_EQ(result, LAMINA_BRIDGE_REFUSED);
    EXPECT_THAT(lamina_bridge_last_error(), HasSubstr(cause));
  };
  expect_refused(lamina_bridge_upload(bridge, nullptr), "has no stack");
  lamina_bridge_set_stack(bridge, &description);
  lamina_bridge_stack wrong = description;
  wrong.voxel_type = "int64";
  expect_refused(lamina_bridge_set_stack(bridge, &wrong), "voxel type");
  wrong = description;
  wrong.spacing_mm[0] = -1;
  expect_refused(lamina_bridge_set_stack(bridge, &wrong), "spacing");
  expect_refused(lamina_bridge_mark_changed(bridge, 4, 2), "from slice 4");
  std::array<std::uint8_t, 4> pixel{};
  expect_refused(lamina_bridge_render(bridge, R"({"mood": 1})", 1, 1, pixel.data(), nullptr), "mood");
  expect_refused(lamina_bridge_render(bridge, nullptr, -1, 1, pixel.data(), nullptr), "size");
  EXPECT_THAT(pixel, Each(0));
  EXPECT_EQ(brightest(), 40);
}

TEST_F(Bridge, SaysWhenItsProgramIsMissingOrIsNoLamina) {
  for (const char* other : {"/no/such/lamina", "true"}) {
    options.program = other;
    lamina_bridge_release(std::exchange(bridge, lamina_bridge_create(&options)));
    EXPECT_EQ(lamina_bridge_set_stack(bridge, &description), LAMINA_BRIDGE_HELPER_LOST);
    EXPECT_THAT(lamina_bridge_last_error(), HasSubstr(other));
  }
}

}  // namespace
}  // namespace lamina::test
