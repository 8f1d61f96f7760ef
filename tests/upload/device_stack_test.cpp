// Stacks whose voxels are on the GPU.
#include "lamina/device_stack.hpp"

#include <cmath>
#include <functional>

#include "gpu_double/devices.hpp"
#include "lamina/detail/device_voxels.hpp"
#include "lamina/detail/stored_numbers.hpp"
#include "upload/device_bytes.hpp"
#include "upload/host_stack.hpp"

namespace lamina::test {
namespace {

class DeviceStacks : public OnEachDevice {
 protected:
  // Through the host's copy, through a volume, and by sampling.
  template <class T>
  void expect_numbers(ElementType type, const std::vector<T>& elements, const std::vector<float>& expected) const {
    const DeviceBytes memory(device(), elements);
    const int count = static_cast<int>(elements.size());
    const Stack stack = borrow_device_stack(memory.buffer({type, {count, 1, 1}}), {.rescale = {2, 1}});
    DeviceVolume volume;
    Uploader(device()).upload(stack, volume).wait();
    EXPECT_TRUE(holds(volume, stack));
    const Snapshot snapshot = stack.snapshot();
    for (int x = 0; x < count; ++x) {
      EXPECT_EQ(snapshot.value({x, 0, 0}), 2.0 * expected[x] + 1) << to_string(type);
      EXPECT_EQ(detail::stored_numbers(snapshot, std::array{Index{x, 0, 0}}).at(0), expected[x]) << to_string(type);
    }
  }
};

TEST_P(DeviceStacks, AnyLayoutAndItsChangesReachAVolumeAndTheHostBitForBit) {
  const Uploader uploader(device());
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const VoxelType type = all_types[seed % 6];
    const Extent extent{up_to(90), up_to(12), up_to(4)};
    HostStack host({.type = type, .extent = extent}, seed);
    const PlacedLayout placed =
        PlacedLayout::random({element_type_of(type), extent, type == VoxelType::rgb8 ? 3 : 1}, random);
    std::vector<std::byte> block(placed.bytes);
    const DeviceBytes memory(device(), block);
    Stack stack = borrow_device_stack(memory.buffer(placed.layout, placed.offset), {.stream = memory.stream()});
    ASSERT_EQ(stack.voxel_type(), type);
    DeviceVolume volume;
    for (Box box{{}, extent}; const int round : {0, 1}) {
      host.rewrite(box);
      placed.scatter(voxels_of(host.stack), block);
      memory.write(block);
      stack.mark_changed(box);
      const UploadReport report = uploader.upload(stack, volume).report();
      ASSERT_EQ(report.bytes_on_wire, 0U);
      ASSERT_EQ(report.bytes_in, box.extent.voxel_count() * voxel_bytes(type));
      ASSERT_TRUE(holds(volume, host.stack)) << seed << ", " << round;
      ASSERT_TRUE(voxels_of(stack) == voxels_of(host.stack)) << seed << ", " << round;
      const Index first{up_to(extent.width) - 1, up_to(extent.height) - 1, up_to(extent.depth) - 1};
      box = {first, {up_to(extent.width - first.x), 1, 1}};
    }
  }
}

TEST_P(DeviceStacks, ReadTheTypesThatNetworksProduce) {
  expect_numbers<std::uint16_t>(ElementType::float16, {0x3C00, 0xC100, 0x0001, 0x7BFF, 0x7C00},
                                {1, -2.5F, 0x1p-24F, 65'504, INFINITY});
  expect_numbers<std::uint16_t>(ElementType::bfloat16, {0x3F80, 0xC020, 0x4382, 0, 0}, {1, -2.5F, 260, 0, 0});
  expect_numbers<std::int32_t>(ElementType::int32, {-1024, 0, 16'777'216, 70'000, 5},
                               {-1024, 0, 16'777'216, 70'000, 5});
  expect_numbers<std::int64_t>(ElementType::int64, {-3, 117, std::int64_t{1} << 40, 0, 5}, {-3, 117, 0x1p40F, 0, 5});
  expect_numbers<double>(ElementType::float64, {0.25, -1e3, 0, 0, 7}, {0.25F, -1e3F, 0, 0, 7});
  expect_numbers<std::uint8_t>(ElementType::boolean, {0, 1, 255}, {0, 1, 1});
}

TEST_P(DeviceStacks, FindEachSlicesRangeWithoutPaddingAndNan) {
  std::vector<float> voxels(40 * 70 * 3, 5);
  voxels[40 * 69 + 39] = -2;
  voxels[1] = INFINITY;
  voxels[2] = -3000;
  voxels[40 * 70 + 33] = 9;
  std::fill(voxels.begin() + 2 * 40 * 70, voxels.end(), NAN);
  const DeviceBytes memory(device(), voxels);
  const Stack stack = borrow_device_stack(memory.buffer({ElementType::float32, {40, 70, 3}}));
  using testing::FieldsAre;
  EXPECT_THAT(detail::DeviceVoxels::of(stack)->slice_ranges(-3000),
              testing::ElementsAre(FieldsAre(-2, 5), FieldsAre(5, 9), FieldsAre(INFINITY, -INFINITY)));
}

TEST_P(DeviceStacks, AreConvertedIntoABufferOnTheirGpuAndStagedForAnother) {
  const DeviceBytes memory(device(), std::vector<std::int64_t>{1, 2, 3, 4, 5});
  const Stack stack = borrow_device_stack(memory.buffer({ElementType::int64, {5, 1, 1}}), {.rescale = {10, 0}});
  for (const Device& target : {device(), detail::make_device(FakeGpu::make({.index = 7}))}) {
    const DeviceBytes result(target, std::vector<std::int16_t>(5));
    const Ticket ticket =
        Uploader(target).upload(stack, result.buffer({ElementType::int16, {5, 1, 1}}), {.rescaled = true});
    EXPECT_EQ(ticket.report().bytes_on_wire == 0, target == device());
    EXPECT_THAT(result.read<std::int16_t>(), testing::ElementsAre(10, 20, 30, 40, 50));
  }
}

TEST_P(DeviceStacks, RefuseWhatOnlyAHostStackCanDo) {
  const DeviceBytes memory(device(), std::vector<float>(3));
  const DeviceBuffer buffer = memory.buffer({ElementType::float32, {3, 1, 1}});
  Stack stack = borrow_device_stack(buffer);
  const std::array<float, 3> row{};
  EXPECT_THAT([&] { stack.edit().append({row.data()}); }, throws<InvalidArgument>("a stack on a GPU"));
  EXPECT_THAT([&] { stack.edit().replace(0, {row.data()}); }, throws<InvalidArgument>("a stack on a GPU"));
  EXPECT_THAT(
      [&] {
        return borrow_device_stack(memory.buffer({ElementType::float32, {1, 1, 1}, 3}));
      },
      throws<Unsupported>("must be uint8"));
  EXPECT_THAT([&] { set_stream(stack, reinterpret_cast<CudaStream>(2)); }, throws<InvalidArgument>("per-thread"));
  EXPECT_THAT([&] { return Uploader(device()).upload(stack, buffer); }, throws<InvalidArgument>("share memory"));
  EXPECT_EQ(device_buffer_of(stack).value().data(), buffer.data());
  const Stack on_host = Stack::allocate(VoxelType::uint8, {1, 1, 1});
  EXPECT_FALSE(device_buffer_of(on_host));
  EXPECT_THAT([&] { set_stream(on_host, nullptr); }, throws<InvalidArgument>("in host memory"));
}

LAMINA_ON_EACH_DEVICE(DeviceStacks);

using DeviceStackOrder = OnTheDouble;

// Stalls a stack's stream before a write of twos, and uploads the stack. The upload must wait, and bring the twos.
// `before` and `after` run around the upload's start.
void expect_upload_waits_for_write(FakeGpu& gpu, const Device& device, const std::function<void(const Stack&)>& before,
                                   const std::function<void(const DeviceBytes&)>& after) {
  const DeviceBytes memory(device, std::vector(4, std::byte{1}));
  const Stack stack = borrow_device_stack(memory.buffer({ElementType::uint8, {4, 1, 1}}), {.stream = memory.stream()});
  const Uploader uploader(device);
  DeviceVolume volume;
  auto gate = gpu.stall(memory.stream());
  memory.write(std::vector(4, std::byte{2}));
  if (before) before(stack);
  const Ticket ticket = uploader.upload(stack, volume);
  if (after) after(memory);
  EXPECT_FALSE(ticket.is_ready());
  gate.reset();
  EXPECT_TRUE(holds(volume, std::vector(4, std::byte{2})));
}

TEST_F(DeviceStackOrder, AReadComesAfterEarlierWritesAndBeforeLaterOnes) {
  const auto write_threes = [](const DeviceBytes& memory) { memory.write(std::vector(4, std::byte{3})); };
  expect_upload_waits_for_write(*gpu, device, nullptr, write_threes);
}

TEST_F(DeviceStackOrder, WritesOnAStreamThatWasLeftStillComeFirst) {
  const auto leave_stream = [](const Stack& stack) { set_stream(stack, nullptr); };
  expect_upload_waits_for_write(*gpu, device, leave_stream, nullptr);
}

TEST_F(DeviceStackOrder, TheHostFetchesOnlyTheSlicesThatItReadsAndThatChanged) {
  const DeviceBytes memory(device, std::vector<std::uint8_t>{1, 2, 3});
  Stack stack = borrow_device_stack(memory.buffer({ElementType::uint8, {1, 1, 3}}), {.stream = memory.stream()});
  const auto value = [&](int z) { return stack.snapshot().value({0, 0, z}); };
  EXPECT_EQ(value(0) + value(0) + value(1), 4);
  EXPECT_EQ(gpu->usage().downloads, 2);
  memory.write(std::vector(3, std::byte{9}));
  stack.mark_changed(1);
  // Slice 0 was not marked, and slice 2 is read for the first time.
  EXPECT_THAT(voxels_of(stack), testing::ElementsAre(std::byte{1}, std::byte{9}, std::byte{9}));
  EXPECT_EQ(gpu->usage().downloads, 3);
}

TEST_F(DeviceStackOrder, AStackWithNoStreamDoesNotWaitForTheDefaultOne) {
  const DeviceBytes memory(device, std::vector<std::uint8_t>{5});
  const Stack stack = borrow_device_stack(memory.buffer({ElementType::uint8, {1, 1, 1}}));
  const auto gate = gpu->stall(nullptr);
  EXPECT_EQ(stack.snapshot().value({}), 5);
}

TEST_F(DeviceStackOrder, ANearlyFullGpuConvertsFewerSlicesAtATime) {
  const DeviceBytes memory(device, std::vector<std::int64_t>(16 * 9, 3));
  const Stack stack = borrow_device_stack(memory.buffer({ElementType::int64, {4, 4, 9}}));
  MemoryPool(device).set_budget(16 * 9 * 8 + 2 * 16 * 4);
  const Snapshot snapshot = stack.snapshot();
  static_cast<void>(snapshot.slices());
  EXPECT_EQ(gpu->usage().downloads, 5);
  EXPECT_EQ(snapshot.value({3, 3, 8}), 3);
}

TEST_F(DeviceStackOrder, AFailedFetchIsRepeated) {
  const DeviceBytes memory(device, std::vector<std::int32_t>{1, 2});
  const DeviceBuffer buffer = memory.buffer({ElementType::int32, {1, 1, 2}});
  const Uploader keeps_the_ring(device);
  gpu->count_queries(false);
  int errors = 0;
  for (int calls = 0; calls < 20; ++calls) {
    const Snapshot snapshot = borrow_device_stack(buffer).snapshot();
    gpu->fail_after(calls, Failure::ordinary);
    try {
      static_cast<void>(snapshot.slices());
    } catch (const DeviceError&) {
      ++errors;
    }
    gpu->stop_failing();
    ASSERT_EQ(snapshot.value({0, 0, 1}), 2) << calls;
  }
  EXPECT_GE(errors, 8);
}

}  // namespace
}  // namespace lamina::test
