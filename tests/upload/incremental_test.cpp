#include "gpu_double/devices.hpp"
#include "upload/host_stack.hpp"

namespace lamina::test {
namespace {

constexpr std::uint64_t slice_bytes = 64 * 48 * 2;

class Incremental : public OnEachDevice {
 protected:
  UploadReport send(const Stack& stack) { return Uploader(device()).upload(stack, volume).report(); }

  HostStack host{{}};
  DeviceVolume volume;
};

TEST_P(Incremental, SendsNothingWhenNothingChanged) {
  EXPECT_EQ(send(host.stack).bytes_in, 6 * slice_bytes);
  host.stack.edit().set_rescale({2, -1024});
  const UploadReport report = send(host.stack);
  EXPECT_EQ(report.bytes_in, 0U);
  EXPECT_EQ(report.reason, "nothing changed");
}

TEST_P(Incremental, SendsOnlyTheChangedSlice) {
  send(host.stack);
  host.rewrite(4);
  const std::vector<std::byte> expected = voxels_of(host.stack);
  host.rewrite(1);  // not marked, so it must not travel
  host.stack.mark_changed(4);
  const UploadReport report = send(host.stack);
  EXPECT_EQ(report.slices, 1);
  EXPECT_EQ(report.bytes_in, slice_bytes);
  EXPECT_TRUE(holds(volume, expected));
}

TEST_P(Incremental, SendsOnlyTheChangedBox) {
  send(host.stack);
  const Box box{{3, 5, 2}, {21, 7, 3}};
  host.rewrite(box);
  host.stack.mark_changed(box);
  EXPECT_EQ(send(host.stack).bytes_in, 21U * 7 * 3 * 2);
  EXPECT_TRUE(holds(volume, host.stack));
}

TEST_P(Incremental, SendsANewStackThatLandsAtTheSameAddresses) {
  send(host.stack);
  host.rewrite(0);
  const Snapshot old = host.stack.snapshot();
  const Stack other = Stack::borrow({old.slices().begin(), old.slices().end()}, VoxelType::int16, {64, 48});
  EXPECT_EQ(send(other).bytes_in, 6 * slice_bytes);
  EXPECT_TRUE(holds(volume, other));
}

TEST_P(Incremental, TakesOnAnotherSizeAndType) {
  send(host.stack);
  for (const Layout& layout : {Layout{.extent = {64, 48, 2}}, Layout{.type = VoxelType::rgb8, .extent = {9, 9, 9}}}) {
    const HostStack other(layout, 2);
    send(other.stack);
    EXPECT_EQ(volume.extent(), layout.extent);
    EXPECT_TRUE(holds(volume, other.stack));
  }
}

TEST_P(Incremental, SendsOnlyAppendedSlicesAsAStackGrowsFromNothing) {
  const Uploader uploader(device());
  const HostStack source({.extent = {64, 48, 40}});
  const Snapshot slices = source.stack.snapshot();
  Stack stack = Stack::borrow({}, VoxelType::int16, {64, 48});
  EXPECT_EQ(uploader.upload(stack, volume).texture().array, nullptr);
  int moves = 0;
  int capacity = 0;
  for (const Slice& slice : slices.slices()) {
    stack.edit().append(slice);
    const Ticket ticket = uploader.upload(stack, volume);
    EXPECT_EQ(ticket.report().bytes_in, slice_bytes);
    EXPECT_EQ(ticket.texture().extent, stack.extent());
    moves += std::exchange(capacity, ticket.texture().capacity) != ticket.texture().capacity ? 1 : 0;
  }
  EXPECT_LE(moves, 5);
  EXPECT_TRUE(holds(volume, source.stack));
}

TEST_P(Incremental, StaysInItsArrayWithinItsCapacity) {
  volume = DeviceVolume({.capacity = 7});
  const Uploader uploader(device());
  const cudaArray* array = uploader.upload(host.stack, volume).texture().array;
  const Slice first = host.stack.snapshot().slices()[0];
  host.stack.edit().append(first);
  EXPECT_EQ(uploader.upload(host.stack, volume).texture().array, array);
  EXPECT_EQ(volume.device_bytes(), 7 * slice_bytes);
}

TEST_P(Incremental, KeepsVolumesOnTwoDevicesUpToDateApart) {
  const Uploader second(detail::make_device(FakeGpu::make({.index = 1})));
  DeviceVolume other;
  second.upload(host.stack, other).wait();
  for (const int z : {1, 3}) {
    host.rewrite(z);
    host.stack.mark_changed(z);
    send(host.stack);
  }
  EXPECT_EQ(second.upload(host.stack, other).report().slices, 2);
  EXPECT_TRUE(holds(other, host.stack));
  EXPECT_TRUE(holds(volume, host.stack));
  EXPECT_THAT([&] { return second.upload(host.stack, volume); }, throws<InvalidArgument>("one volume for each GPU"));
}

TEST_P(Incremental, RefusesAStackPastTheLimitAndKeepsWhatItHas) {
  send(host.stack);
  const HostStack wide({.extent = {16'385, 1, 1}});
  EXPECT_THAT([&] { send(wide.stack); }, throws<Unsupported>("limit of 16,384"));
  EXPECT_TRUE(holds(volume, host.stack));
  std::vector<std::byte> one(slice_bytes);
  EXPECT_THAT([&] { volume.download(6, 1, one); }, throws<InvalidArgument>("6 slices"));
  EXPECT_THAT([&] { volume.download(0, 2, one); }, throws<InvalidArgument>("12,288 bytes, not 6144"));
}

LAMINA_ON_EACH_DEVICE(Incremental);

}  // namespace
}  // namespace lamina::test
