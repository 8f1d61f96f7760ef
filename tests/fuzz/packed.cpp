// Fuzzes the packed upload codec. A few bytes choose a voxel type, an instruction set and a rectangle; the rest,
// repeated, are the voxels. They are packed, unpacked by the kernel's body and compared.
#include <hwy/targets.h>

#include <bit>

#include "fuzz.hpp"
#include "gpu_double/fake_array.hpp"
#include "packed/packer.hpp"
#include "packed/unpack_kernel.hpp"

namespace lamina::fuzz {
namespace {

namespace codec = detail::packed;

void choose_instruction_set(int choice) {
  static const std::int64_t all = hwy::SupportedTargets();
  std::int64_t left = all;
  for (int i = choice % std::popcount(static_cast<std::uint64_t>(all)); i > 0; --i) left &= left - 1;
  hwy::SetSupportedTargetsForTest(left);
}

void pack_and_unpack(const codec::Strip& strip, int most_cells, test::FakeArray& array) {
  std::vector<detail::Vector16> record(codec::max_record_bytes(most_cells) / 16);
  const std::size_t bytes = codec::pack(array.type, strip, {}, reinterpret_cast<std::byte*>(record.data()));
  require(bytes <= record.size() * 16, "a record fits its room");
  const auto narrow = [](int number) { return static_cast<std::uint16_t>(number); };
  const codec::StripDescriptor descriptor{reinterpret_cast<std::uintptr_t>(record.data()),
                                          static_cast<std::uint32_t>(bytes),
                                          strip.z,
                                          narrow(strip.rect.x),
                                          narrow(strip.rect.y),
                                          narrow(strip.rect.width),
                                          narrow(strip.rect.height)};
  using Kernel = codec::UnpackKernel<detail::SurfaceTarget>;
  const Kernel kernel{
      {{&descriptor, 1}}, {reinterpret_cast<std::uintptr_t>(&array)}, codec::cell_layout_of(array.type)};
  Kernel::Shared shared;
  std::memset(&shared, 0xCD, sizeof shared);
  for (unsigned step = 0; step < kernel.steps({0, 0, 1, 0}); ++step) {
    for (unsigned thread = 0; thread < Kernel::threads; ++thread)
      kernel.run<test::FakeAccess>({0, 0, 1, thread}, step, shared);
  }
}

}  // namespace

void packed(std::string_view input) {
  const auto next = [&](int end) { return take<std::uint16_t>(input) % end; };
  const auto type = static_cast<VoxelType>(next(static_cast<int>(VoxelType::rgb8) + 1));
  choose_instruction_set(next(64));
  const int width = 1 + next(2200);
  const Rect rect{next(40), next(3), width, 1 + next(9 + 2200 / (width + 7))};
  const std::size_t row_bytes = width * voxel_bytes(type);
  const auto stride = static_cast<std::ptrdiff_t>(row_bytes + next(20));
  const bool bottom_up = next(2) == 1;

  // With no byte to spare, so that the sanitizer sees any that is read outside.
  std::vector<std::byte> voxels((rect.height - 1) * stride + row_bytes);
  for (std::size_t at = 0; !input.empty() && at < voxels.size();)
    at += input.copy(reinterpret_cast<char*>(&voxels[at]), voxels.size() - at);
  const detail::Source source{
      {0, rect}, &voxels[bottom_up ? voxels.size() - row_bytes : 0], bottom_up ? -stride : stride};

  test::FakeArray array{type, {rect.x + width + rect.y, rect.y + rect.height, 1}};
  array.bytes.assign(array.extent.voxel_count() * array.texel_bytes(), std::byte{0xFF});
  test::FakeArray expected = array;
  for (int y = 0; y < rect.height; ++y) {
    const std::size_t run = type == VoxelType::rgb8 ? sizeof(Rgb8) : row_bytes;
    for (std::size_t i = 0; i < row_bytes / run; ++i) {
      std::memcpy(expected.at((rect.x + i) * array.texel_bytes(), rect.y + y, 0, run),
                  source.first + y * source.stride + i * run, run);
    }
  }
  const codec::StripGrid strips(source, type);
  for (int i = 0; i < strips.count(); ++i) pack_and_unpack(strips[i], strips.cells(), array);
  require(std::memcmp(array.bytes.data(), expected.bytes.data(), array.bytes.size()) == 0,
          "unpacking restores the rectangle and writes nothing else");
}

}  // namespace lamina::fuzz
