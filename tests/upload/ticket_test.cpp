#include <future>
#include <thread>

#include "gpu_double/devices.hpp"
#include "lamina/detail/gpu_resources.hpp"
#include "upload/host_stack.hpp"

namespace lamina::test {
namespace {

using namespace std::chrono_literals;

constexpr Layout large{.extent = {512, 512, 12}, .content = Content::smooth};

// Queues a read of the ticket's array on a stream, as a user's kernel would.
class Reader {
 public:
  explicit Reader(const Device& device) : device_(device), stream_(detail::gpu_of(device), detail::Priority::normal) {}

  [[nodiscard]] CudaStream stream() const { return stream_.get(); }

  void enqueue(const VolumeTexture& texture) {
    bytes_ = texture.extent.voxel_count() * 2;
    memory_ = allocate_pinned(device_, bytes_);
    detail::gpu_of(device_)->copy_from_array(memory_.get(), texture.array, texture.extent.width * 2,
                                             {{}, texture.extent}, stream());
  }

  [[nodiscard]] std::vector<std::byte> result() const {
    stream_.drain();
    const auto* first = static_cast<const std::byte*>(memory_.get());
    return {first, first + bytes_};
  }

 private:
  Device device_;
  std::size_t bytes_ = 0;
  std::shared_ptr<void> memory_;
  detail::Stream stream_;
};

using Tickets = OnEachDevice;

TEST_P(Tickets, TheSourceMayBeRewrittenOrFreedOnceTheySaySo) {
  for (const Strategy strategy : all_strategies) {
    std::optional<HostStack> host(large);
    auto registration = pin_for(strategy, device(), host->stack);
    const std::vector<std::byte> expected = voxels_of(host->stack);
    DeviceVolume volume;
    const Ticket ticket = Uploader(device(), {strategy}).upload(host->stack, volume);
    ticket.wait_source_free();
    host->rewrite(11);
    registration.reset();
    host.reset();
    EXPECT_TRUE(holds(volume, expected)) << to_string(strategy);
    EXPECT_TRUE(ticket.is_ready());
  }
}

TEST_P(Tickets, AnEditWaitsForAnUploadThatNobodyElseWaitsFor) {
  for (const Strategy strategy : all_strategies) {
    HostStack host(large);
    const auto registration = pin_for(strategy, device(), host.stack);
    const std::vector<std::byte> expected = voxels_of(host.stack);
    DeviceVolume volume;
    const Ticket ticket = Uploader(device(), {strategy}).upload(host.stack, volume);
    host.change_all();
    EXPECT_TRUE(holds(volume, expected)) << to_string(strategy);
  }
}

TEST_P(Tickets, MayBeDroppedOrOutliveAllElse) {
  std::optional<Ticket> survivor;
  Reader reader(device());
  std::vector<std::byte> expected;
  {
    HostStack host(large);
    DeviceVolume volume;
    static_cast<void>(Uploader(device()).upload(host.stack, volume));
    host.change_all();
    expected = voxels_of(host.stack);
    Ticket ticket = Uploader(device()).upload(host.stack, volume);
    survivor = std::move(ticket);
    EXPECT_THROW(ticket.wait(), InvalidArgument);  // NOLINT(bugprone-use-after-move)
    survivor->wait_source_free();
  }
  survivor->enqueue_wait(reader.stream());
  reader.enqueue(survivor->texture());
  survivor->protect_until_done(reader.stream());
  survivor.reset();
  EXPECT_TRUE(reader.result() == expected);
}

TEST_P(Tickets, AnUploadOnTheCallersStreamComesBetweenItsEarlierAndLaterWork) {
  HostStack host(large);
  const Uploader uploader(device());
  DeviceVolume volume;
  Reader reader(device());
  for (int round = 0; round < 3; ++round) {
    const std::vector<std::byte> expected = voxels_of(host.stack);
    reader.enqueue(uploader.upload(host.stack, volume, reader.stream()).texture());
    host.change_all();
    static_cast<void>(uploader.upload(host.stack, volume, reader.stream()));
    EXPECT_TRUE(reader.result() == expected);
  }
}

TEST_P(Tickets, ADoubleBufferedVolumeLeavesThePreviousTicketsArrayAlone) {
  HostStack host({});
  const Uploader uploader(device());
  DeviceVolume volume({.double_buffered = true});
  Ticket previous = uploader.upload(host.stack, volume);
  for (int z = 0; z < 4; ++z) {
    previous.wait();
    const std::vector<std::byte> expected = voxels_of(host.stack);
    host.rewrite(z);
    host.stack.mark_changed(z);
    Ticket next = uploader.upload(host.stack, volume);
    EXPECT_EQ(next.report().slices, z == 0 ? 6 : 2);
    Reader reader(device());
    reader.enqueue(previous.texture());
    EXPECT_TRUE(reader.result() == expected);
    EXPECT_TRUE(holds(volume, host.stack));
    previous = std::move(next);
  }
}

TEST_P(Tickets, ThreadsShareAnUploaderAStackAndAVolume) {
  HostStack host({.extent = {256, 256, 10}});
  const Uploader uploader(device());
  DeviceVolume shared;
  const auto work = [&] {
    DeviceVolume own;
    for (int round = 0; round < 8; ++round) {
      const Ticket first = uploader.upload(host.stack, shared);
      const Snapshot held = host.stack.snapshot();
      uploader.upload(held, own).wait();
      EXPECT_TRUE(holds(own, host.stack));
    }
  };
  {
    const std::array<std::jthread, 3> threads{std::jthread(work), std::jthread(work), std::jthread(work)};
    for (int round = 0; round < 8; ++round) host.change_all();
  }
  uploader.upload(host.stack, shared).wait();
  EXPECT_TRUE(holds(shared, host.stack));
}

LAMINA_ON_EACH_DEVICE(Tickets);

using TicketsOnAStalledGpu = OnTheDouble;

TEST_F(TicketsOnAStalledGpu, UploadReturnsAtOnceAndStagedSlicesAreFreeBeforeTheVolumeIsReady) {
  const HostStack host({});
  DeviceVolume volume;
  const Uploader uploader(device, {Strategy::ring});
  std::shared_ptr<void> stall = gpu->stall();
  const Ticket ticket = uploader.upload(host.stack, volume);
  ticket.wait_source_free();
  EXPECT_FALSE(ticket.is_ready());
  stall.reset();
  EXPECT_TRUE(eventually([&] { return ticket.is_ready(); }));
}

TEST_F(TicketsOnAStalledGpu, AnUploadLargerThanTheRingRunsWithNobodyWaiting) {
  const HostStack host({.extent = {1024, 1024, 24}, .content = Content::zeros});
  DeviceVolume volume;
  const Uploader uploader(device, {Strategy::ring});
  std::shared_ptr<void> stall = gpu->stall();
  const Ticket ticket = uploader.upload(host.stack, volume);
  EXPECT_FALSE(ticket.is_ready());
  stall.reset();
  EXPECT_TRUE(eventually([&] { return ticket.is_ready(); }));
}

TEST_F(TicketsOnAStalledGpu, SlicesThatAreReadInPlaceStayHeldAndRegistered) {
  HostStack host({});
  std::optional<Registration> registration(std::in_place, device, host.stack);
  DeviceVolume volume;
  std::shared_ptr<void> stall = gpu->stall();
  const Ticket ticket = Uploader(device).upload(host.stack, volume);
  const auto freed = std::async(std::launch::async, [&] { ticket.wait_source_free(); });
  const auto edited = std::async(std::launch::async, [&] { static_cast<void>(host.stack.edit()); });
  const auto unregistered = std::async(std::launch::async, [&] { registration.reset(); });
  for (const auto* call : {&freed, &edited, &unregistered})
    EXPECT_EQ(call->wait_for(20ms), std::future_status::timeout);
  stall.reset();
}

TEST_F(TicketsOnAStalledGpu, SlicesStayRegisteredForAnUploadThatIsStillBeingPlanned) {
  const HostStack earlier({.extent = {8, 8, 1}});
  const HostStack host({});
  std::optional<Registration> registration(std::in_place, device, host.stack);
  const Uploader uploader(device);
  DeviceVolume volume;
  std::shared_ptr<void> stall = gpu->stall();
  uploader.upload(earlier.stack, volume).wait_source_free();
  // Having found the slices pinned, this call waits to free the earlier array.
  auto sent = std::async(std::launch::async, [&] { return uploader.upload(host.stack, volume).report(); });
  std::this_thread::sleep_for(100ms);
  const auto unregistered = std::async(std::launch::async, [&] { registration.reset(); });
  const bool went_first = unregistered.wait_for(50ms) == std::future_status::ready;
  stall.reset();
  EXPECT_EQ(sent.get().strategy, went_first ? Strategy::ring : Strategy::gather);
  EXPECT_TRUE(holds(volume, host.stack));
}

TEST_F(TicketsOnAStalledGpu, SlicesWhoseRegistrationIsEndingAreStaged) {
  const HostStack host({});
  std::optional<Registration> registration(std::in_place, device, host.stack);
  const Uploader uploader(device);
  std::array<DeviceVolume, 2> volumes;
  std::shared_ptr<void> stall = gpu->stall();
  const Ticket first = uploader.upload(host.stack, volumes[0]);
  const auto unregistered = std::async(std::launch::async, [&] { registration.reset(); });
  std::this_thread::sleep_for(200ms);
  const Ticket second = uploader.upload(host.stack, volumes[1]);
  stall.reset();
  EXPECT_EQ(first.report().strategy, Strategy::gather);
  EXPECT_EQ(second.report().strategy, Strategy::ring);
  EXPECT_TRUE(holds(volumes[1], host.stack));
}

TEST_F(TicketsOnAStalledGpu, AnUploadWaitsForAProtectedReaderUnlessItHasASecondArray) {
  for (const bool double_buffered : {false, true}) {
    HostStack host({});
    const Uploader uploader(device);
    DeviceVolume volume({.double_buffered = double_buffered});
    Reader reader(device);
    std::shared_ptr<void> stall = gpu->stall(reader.stream());
    const std::vector<std::byte> expected = voxels_of(host.stack);
    {
      const Ticket first = uploader.upload(host.stack, volume);
      first.enqueue_wait(reader.stream());
      reader.enqueue(first.texture());
      first.protect_until_done(reader.stream());
    }
    host.change_all();
    const Ticket second = uploader.upload(host.stack, volume);
    if (double_buffered) second.wait();
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(second.is_ready(), double_buffered);
    stall.reset();
    EXPECT_TRUE(reader.result() == expected);
    EXPECT_TRUE(holds(volume, host.stack));
  }
}

}  // namespace
}  // namespace lamina::test
