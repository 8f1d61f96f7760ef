#include <rapidcheck.h>

#include "gpu_double/devices.hpp"
#include "upload/host_stack.hpp"

namespace lamina::test {
namespace {

bool batch_can_carry(const Stack& stack) {
  const Snapshot snapshot = stack.snapshot();
  const auto size = static_cast<std::ptrdiff_t>(voxel_bytes(stack.voxel_type()));
  return size != 3 && std::all_of(snapshot.slices().begin(), snapshot.slices().end(), [&](const Slice& slice) {
           return slice.row_stride_bytes > 0 && slice.row_stride_bytes % size == 0 &&
                  reinterpret_cast<std::uintptr_t>(slice.data) % size == 0;
         });
}

class Exactness : public OnEachDevice {
 protected:
  void expect_every_strategy_carries(const HostStack& host) const {
    const Uploader keeps_the_ring(device());
    const std::vector<std::byte> voxels = voxels_of(host.stack);
    // All kept, so that no volume gets memory that already holds the right voxels.
    std::vector<DeviceVolume> volumes;
    for (const Strategy strategy : all_strategies) {
      SCOPED_TRACE(testing::Message() << to_string(strategy) << ", " << to_string(host.stack.voxel_type()));
      const auto registration = pin_for(strategy, device(), host.stack);
      DeviceVolume& volume = volumes.emplace_back();
      const auto upload = [&] { return Uploader(device(), {strategy}).upload(host.stack, volume).report(); };
      if (strategy == Strategy::batch && !batch_can_carry(host.stack)) {
        EXPECT_THAT(upload, throws<Unsupported>("batch cannot carry"));
        continue;
      }
      const UploadReport report = upload();
      EXPECT_TRUE(report.strategy == strategy || strategy == Strategy::automatic);
      EXPECT_EQ(report.bytes_in, voxels.size());
      EXPECT_TRUE(holds(volume, voxels));
    }
    EXPECT_TRUE(voxels == voxels_of(host.stack));
  }
};

TEST_P(Exactness, CarriesEveryTypeInAwkwardShapes) {
  for (const VoxelType type : all_types) {
    for (const Extent extent : {Extent{1, 1, 1}, {513, 511, 2}, {700, 1, 3}, {1, 700, 3}, {16'384, 17, 1}}) {
      SCOPED_TRACE(testing::Message() << extent.width << " x " << extent.height);
      expect_every_strategy_carries(HostStack({.type = type, .extent = extent, .content = Content::patches}));
    }
  }
}

TEST_P(Exactness, CarriesZerosNoiseAndTheExtremesSideBySide) {
  for (const VoxelType type : all_types) {
    for (const Content content : {Content::zeros, Content::noise, Content::extremes, Content::smooth}) {
      expect_every_strategy_carries(HostStack({.type = type, .extent = {160, 70, 3}, .content = content}));
    }
  }
}

TEST_P(Exactness, CarriesTheMostSlicesThatAnArrayCanHave) {
  expect_every_strategy_carries(HostStack({.extent = {3, 2, 16'384}}));
}

TEST_P(Exactness, CarriesMoreThanTheRingHolds) {
  const int depth = GetParam() == "cuda" ? 100 : 8;
  expect_every_strategy_carries(HostStack({.extent = {1024, 1000, depth}, .content = Content::patches}));
}

TEST_P(Exactness, NeitherWritesToNorReadsBeyondTheCallersPages) {
  for (const VoxelType type : all_types) {
    for (const Layout::Guard guard : {Layout::Guard::after, Layout::Guard::before}) {
      for (const bool bottom_up : {false, true}) {
        const HostStack host(
            {.type = type, .extent = {131, 37, 3}, .content = Content::smooth, .bottom_up = bottom_up, .guard = guard});
        host.make_read_only();
        expect_every_strategy_carries(host);
      }
    }
  }
}

TEST_P(Exactness, CarriesASliceThatRepeats) {
  const HostStack host({.extent = {40, 30, 2}});
  const std::vector<Slice> two = {host.stack.snapshot().slices()[0], host.stack.snapshot().slices()[1]};
  const Stack stack = Stack::borrow({two[1], two[0], two[1], two[1]}, VoxelType::int16, {40, 30});
  for (const Strategy strategy : all_strategies) {
    const auto registration = pin_for(strategy, device(), stack);
    DeviceVolume volume;
    Uploader(device(), {strategy}).upload(stack, volume).wait();
    EXPECT_TRUE(holds(volume, stack)) << to_string(strategy);
  }
}

TEST_P(Exactness, HoldsForRandomShapesStridesContentsAndChanges) {
  const Uploader keeps_the_ring(device());
  EXPECT_TRUE(rc::check([&] {
    const auto number = [](int low, int end) { return *rc::gen::resize(100, rc::gen::inRange(low, end)); };
    const auto often_zero = [&](int end) { return number(0, 2) * number(0, end); };
    const Extent extent{number(1, 200), number(1, 90), number(1, 7)};
    HostStack host({.type = all_types[number(0, 6)],
                    .extent = extent,
                    .content = static_cast<Content>(number(0, 5)),
                    .row_padding_bytes = often_zero(20),
                    .slice_padding_bytes = often_zero(5000),
                    .bottom_up = number(0, 4) == 0,
                    .guard = static_cast<Layout::Guard>(often_zero(3))},
                   number(0, 1000));
    const Strategy strategy = all_strategies[number(0, all_strategies.size())];
    RC_PRE(strategy != Strategy::batch || batch_can_carry(host.stack));
    const auto registration = pin_for(number(0, 3) == 0 ? Strategy::gather : strategy, device(), host.stack);
    const Uploader uploader(device(), {.strategy = strategy, .threads = number(0, 4)});
    DeviceVolume volume({.capacity = often_zero(9), .double_buffered = number(0, 2) == 0});
    Ticket ticket = uploader.upload(host.stack, volume);
    for (int round = 0; round < 3; ++round) {
      RC_ASSERT(static_cast<bool>(holds(volume, host.stack)));
      for (int changes = number(0, 7); changes > 0; --changes) {
        const Index first{number(0, extent.width), number(0, extent.height), number(0, extent.depth)};
        const Box box{first,
                      {number(0, extent.width - first.x) + 1, number(0, extent.height - first.y) + 1,
                       number(0, extent.depth - first.z) + 1}};
        host.rewrite(box);
        host.stack.mark_changed(box);
      }
      ticket = uploader.upload(host.stack, volume);
    }
    RC_ASSERT(static_cast<bool>(holds(volume, host.stack)));
  }));
}

LAMINA_ON_EACH_DEVICE(Exactness);

}  // namespace
}  // namespace lamina::test
