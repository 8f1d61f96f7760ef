#include "packed/packer.hpp"

#include <hwy/targets.h>
#include <rapidcheck.h>

#include <set>

#include "gpu_double/devices.hpp"
#include "upload/host_stack.hpp"

namespace lamina::test {
namespace {

namespace packed = detail::packed;
using Bytes = std::vector<std::uint8_t>;

// Calls `check` once for each instruction set that this CPU has, and for plain C++.
void for_each_target(const std::function<void()>& check) {
  std::set<std::string_view> seen;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    if (!seen.insert(packed::current_packer().name).second) continue;
    SCOPED_TRACE(packed::current_packer().name);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

detail::Source source_of(const Stack& stack, const Rect& rect, int z = 0) {
  const Slice slice = stack.snapshot().slices()[z];
  return {{z, rect}, slice.row(rect.y) + rect.x * voxel_bytes(stack.voxel_type()), slice.row_stride_bytes};
}

// All the rectangle's records, each packed into just the room that it is promised.
Bytes records_of(const Stack& stack, const Rect& rect) {
  const detail::Source source = source_of(stack, rect);
  const packed::StripGrid strips(source, stack.voxel_type());
  Bytes all;
  for (int i = 0; i < strips.count(); ++i) {
    Bytes record(packed::max_record_bytes(strips.cells()), 0xEE);
    const packed::Strip next = i + 1 < strips.count() ? strips[i + 1] : packed::Strip{};
    record.resize(packed::pack(stack.voxel_type(), strips[i], next, reinterpret_cast<std::byte*>(record.data())));
    all.insert(all.end(), record.begin(), record.end());
  }
  return all;
}

TEST(Packer, WritesTheFormatAsItIsDescribed) {
  // One group of four cells: constant; -2 with a 3 in row 6, column 1; a 1 at the top left; and a 256 at the end.
  std::vector<std::int16_t> voxels(32 * 8);
  for (int i = 0; i < 32 * 8; ++i) voxels[i] = std::array<std::int16_t, 4>{1000, -2, 0, 0}[i % 32 / 8];
  voxels[6 * 32 + 9] = 3;
  voxels[16] = 1;
  voxels.back() = 256;

  Bytes expected{0xE8, 0x03, 0xFE, 0xFF, 0, 0, 0, 0, /* planes: */ 0, 3, 1, 9, /* padding: */ 0, 0, 0, 0};
  expected.resize(16 + (3 + 1 + 9) * 8);
  expected[16 + 1] = expected[16 + 2 * 8 + 1] = 1 << 6;  // 3 - -2 is 101 in binary
  expected[16 + 3 * 8] = 1;
  expected.back() = 1 << 7;
  const Stack stack = Stack::borrow(std::array{voxels.data()}, {32, 8});
  for_each_target([&] { EXPECT_EQ(records_of(stack, {0, 0, 32, 8}), expected); });
}

TEST(Packer, RunsOnSimdAndInPlainCode) {
  std::set<int> widths;
  for_each_target([&] { widths.insert(packed::current_packer().vector_bytes); });
#ifdef __x86_64__
  // Later releases of Highway start from SSE2, and so compile no plain code.
  EXPECT_TRUE(widths.contains(HWY_STATIC_TARGET == HWY_SCALAR || HWY_STATIC_TARGET == HWY_EMU128 ? 0 : 16));
  EXPECT_EQ(widths.contains(32), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(widths.contains(64), __builtin_cpu_supports("avx512bw") != 0);
#endif
#ifdef __aarch64__
  EXPECT_TRUE(widths.contains(16));
#endif
  EXPECT_EQ(packed::current_packer().vector_bytes, *widths.rbegin());
}

TEST(Packer, EveryInstructionSetWritesTheSameBytesAndReadsNoOthers) {
  EXPECT_TRUE(rc::check([&] {
    const auto number = [](int low, int end) { return *rc::gen::resize(100, rc::gen::inRange(low, end)); };
    const Extent extent{number(1, number(0, 8) == 0 ? 2500 : 200), number(1, 50), 1};
    const HostStack host({.type = all_types[number(0, 6)],
                          .extent = extent,
                          .content = static_cast<Content>(number(0, 5)),
                          .row_padding_bytes = number(0, 2) * number(0, 20),
                          .bottom_up = number(0, 2) == 0,
                          .guard = static_cast<Layout::Guard>(number(1, 3))},
                         number(0, 1000));
    const int x = number(0, 2) * number(0, extent.width);
    const int y = number(0, 2) * number(0, extent.height);
    std::set<Bytes> results;
    for_each_target([&] { results.insert(records_of(host.stack, {x, y, extent.width - x, extent.height - y})); });
    RC_ASSERT(results.size() == 1U);
  }));
}

// The format, one bit at a time. As it is the same on every processor, so are the bytes of each packer that agrees.
TEST(Packer, PutsEachBitWhereTheFormatSays) {
  EXPECT_TRUE(rc::check([&] {
    std::vector<std::uint16_t> voxels(32 * 8);
    Bytes expected(16);
    for (int cell = 0; cell < 4; ++cell) {
      const int planes = *rc::gen::resize(100, rc::gen::inRange(1, 16));
      const int least = *rc::gen::resize(100, rc::gen::inRange(0, 30'000));
      expected[2 * cell] = least & 255;
      expected[2 * cell + 1] = least >> 8;
      expected[8 + cell] = planes;
      const std::size_t first = expected.size();
      expected.resize(first + 8 * planes);
      for (int i = 0; i < 64; ++i) {
        const int above = i == 0   ? 0
                          : i == 1 ? (1 << planes) - 1
                                   : *rc::gen::resize(100, rc::gen::inRange(0, 1 << planes));
        voxels[i / 8 * 32 + cell * 8 + i % 8] = least + above;
        for (int plane = 0; plane < planes; ++plane)
          expected[first + 8 * plane + i % 8] |= (above >> plane & 1) << i / 8;
      }
    }
    const Stack stack = Stack::borrow(std::array{voxels.data()}, {32, 8});
    for_each_target([&] { RC_ASSERT(records_of(stack, {0, 0, 32, 8}) == expected); });
  }));
}

TEST(Packer, AddsThreeBytesToACellOfNoiseAndLeavesThreeOfAConstantOne) {
  for (const VoxelType type : all_types) {
    const std::size_t cells = 128 * 64 * voxel_bytes(type) / 128;
    const auto size = [&](Content content) {
      const HostStack host({.type = type, .extent = {128, 64, 1}, .content = content});
      return records_of(host.stack, {0, 0, 128, 64}).size();
    };
    // Each record's header is padded to 16 bytes.
    EXPECT_NEAR(size(Content::noise), 131 * cells, 16) << to_string(type);
    EXPECT_NEAR(size(Content::zeros), 3 * cells, 16) << to_string(type);
  }
}

TEST(Packer, ASampleTellsHowWellAStackPacks) {
  // Every cell of the first has the range 15, and so 4 planes of 16.
  std::vector<std::uint16_t> voxels(256 * 64);
  for (std::size_t i = 0; i < voxels.size(); ++i) voxels[i] = 500 + i % 2 * 15;
  const Stack striped = Stack::borrow(std::array{voxels.data()}, {256, 64});
  const HostStack noise({.type = VoxelType::uint16, .extent = {256, 64, 1}});
  const std::array sources{source_of(striped, {0, 0, 256, 64}), source_of(noise.stack, {0, 0, 256, 64})};
  const auto ratio = [&](int first, int count) {
    return packed::estimate_ratio(VoxelType::uint16, std::span(sources).subspan(first, count));
  };
  EXPECT_NEAR(ratio(0, 1), 0.25 + 3.0 / 128, 0.01);
  EXPECT_NEAR(ratio(1, 1), 1 + 3.0 / 128, 0.01);
  EXPECT_NEAR(ratio(0, 2), 0.625 + 3.0 / 128, 0.06);
}

using Unpacker = OnEachDevice;

TEST_P(Unpacker, RestoresWhatEveryInstructionSetPacked) {
  const Uploader uploader(device(), {Strategy::packed});
  DeviceVolume volume;
  unsigned seed = 0;
  for_each_target([&] {
    for (const VoxelType type : all_types) {
      const HostStack host({.type = type, .extent = {333, 90, 2}, .content = Content::patches}, ++seed);
      uploader.upload(host.stack, volume).wait();
      EXPECT_TRUE(holds(volume, host.stack)) << to_string(type);
    }
  });
}

LAMINA_ON_EACH_DEVICE(Unpacker);

}  // namespace
}  // namespace lamina::test
