#include <hwy/targets.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "cpu/packet_caster.hpp"
#include "render/pictures.hpp"

namespace lamina::test {
namespace {

constexpr Extent blobs_extent{29, 23, 19};
constexpr std::array grey_types{VoxelType::uint8, VoxelType::int8, VoxelType::uint16, VoxelType::int16,
                                VoxelType::float32};

// Calls `check` once for each instruction set that this CPU has, and for the scalar path.
void for_each_target(const std::function<void()>& check) {
  std::set<decltype(detail::TileKernels::cast)> seen;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    SCOPED_TRACE(hwy::TargetName(left & -left));
    if (seen.insert(detail::best_packet_kernels().cast).second) check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Blobs that reach every face, with empty space between them. The numbers use the type's top bit.
Stack blobs(VoxelType type) {
  const bool is_signed = type == VoxelType::int8 || type == VoxelType::int16;
  const double scale = voxel_bytes(type) == 1 ? 2 : 500;
  const double offset = is_signed ? -50 * scale : 0;
  Stack stack = stack_of(type, blobs_extent, {.spacing_mm = {1, 1.2, 1.7}}, [&](Vec3 p) {
    if (type == VoxelType::float32 && p.x == blobs_extent.width - 2) return std::nan("");
    return offset + scale * std::max(0.0, 100 * std::cos(p.x / 5) * std::cos(p.y / 4) * std::cos(p.z / 6));
  });
  stack.edit().set_rescale({1 / scale, -offset / scale});
  return stack;
}

std::vector<Scene> scenes() {
  Scene ramp{.size = {37, 30},
             .transfer_function = {{{20, 0}, {60, 0.1}, {90, 1}}, {{20, {1, 0, 0}}, {50, {0, 1, 0}}, {90, {0, 0, 1}}}},
             .window = Window{.width = 80, .level = 50},
             .background = std::nullopt};
  ramp.camera.orbit(35, 25);
  std::vector<Scene> all(6, ramp);
  all[1].transfer_function.opacity = {{29.5, 0}, {30, 0.9}, {30.5, 0}, {70, 0}, {70, 0.5}};
  all[2].camera = {.projection = Projection::orthographic};
  all[2].supersampling = 2;
  all[2].lighting.enabled = false;
  all[3].clip_planes = {{{14, 12, 15}, {1, 1, 0}}};
  all[3].camera.distance_mm = 5;
  all[4].mode = Mode::mip;
  all[5].mode = Mode::slice;
  all[5].slab = {7, Mode::mip};
  return all;
}

Frame draw(const Stack& stack, const Scene& scene, const RendererOptions& options = {.backend = Backend::cpu}) {
  return Renderer(options).render(stack, scene, {.depth = true});
}

int depths_apart(const Frame& a, const Frame& b) {
  int count = 0;
  for (std::size_t i = 0; i < a.depth().size(); ++i) count += std::abs(a.depth()[i] - b.depth()[i]) > 0.05F ? 1 : 0;
  return count;
}

TEST(Packets, EveryTargetAgreesWithTheReferenceWithAndWithoutSkipping) {
  for (const VoxelType type : grey_types) {
    const Stack stack = blobs(type);
    for (const Scene& scene : scenes()) {
      SCOPED_TRACE(std::string(to_string(type)) + to_json(scene));
      const Frame reference = draw(stack, scene, {.backend = Backend::reference});
      ASSERT_GT(lit_pixels(reference), 20);
      for_each_target([&] {
        const Frame frame = draw(stack, scene);
        EXPECT_GE(psnr_db(frame, reference), 50);
        EXPECT_LE(depths_apart(frame, reference), 10);
        EXPECT_LE(largest_difference(frame, draw(stack, scene, {.backend = Backend::cpu, .skip_empty_space = false})),
                  1);
      });
    }
  }
}

TEST(Packets, APlaneIsTheReferencesToOneLevelInEveryColourMap) {
  for (const VoxelType type : grey_types) {
    const Stack stack = blobs(type);
    Scene scene = scenes()[0];
    scene.mode = Mode::slice;
    scene.size = {101, 70};
    for (const ColorMap map : {ColorMap::gray, ColorMap::hot, ColorMap::viridis}) {
      scene.color_map = map;
      scene.inverted = map == ColorMap::hot;
      if (map == ColorMap::viridis) scene.background = Color{0, 0.5, 1};
      scene.camera.orbit(70, 15);
      const Frame reference = draw(stack, scene, {.backend = Backend::reference});
      ASSERT_GT(lit_pixels(reference), 200);
      for_each_target([&] {
        EXPECT_LE(largest_difference(Renderer({.backend = Backend::cpu}).render(stack, scene), reference), 1);
      });
    }
  }
}

// A copy of `stack` in which slice z has rows `stride(z)` apart, and borders on a page that cannot be read: with its
// last byte if z is even, and else with its first.
Stack fenced(const Stack& stack, const std::function<std::ptrdiff_t(int)>& stride) {
  const Snapshot snapshot = stack.snapshot();
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t row_bytes = blobs_extent.width * voxel_bytes(stack.voxel_type());
  std::vector<Slice> slices;
  for (int z = 0; z < blobs_extent.depth; ++z) {
    auto* pages = static_cast<std::byte*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + page, page, PROT_READ | PROT_WRITE);
    const std::size_t to_last_row = std::abs(stride(z)) * (blobs_extent.height - 1);
    std::byte* lowest = z % 2 == 0 ? pages + 2 * page - to_last_row - row_bytes : pages + page;
    std::byte* first = stride(z) < 0 ? lowest + to_last_row : lowest;
    const Slice& from = snapshot.slices()[z];
    for (int y = 0; y < blobs_extent.height; ++y) std::memcpy(first + y * stride(z), from.row(y), row_bytes);
    slices.push_back(
        {first, stride(z), from.rescale, std::shared_ptr<void>(pages, [=](void* p) { munmap(p, 3 * page); })});
  }
  return Stack::borrow(slices, stack.voxel_type(), {blobs_extent.width, blobs_extent.height},
                       {.spacing_mm = {1, 1.2, 1.7}});
}

TEST(Packets, ReadNoByteOutsideASliceWhateverItsStride) {
  for (const VoxelType type : grey_types) {
    const Stack stack = blobs(type);
    const auto odd = static_cast<std::ptrdiff_t>(blobs_extent.width * voxel_bytes(type) + 3);
    for (const Stack& copy : {fenced(stack, [&](int) { return odd; }), fenced(stack, [&](int) { return -odd; }),
                              fenced(stack, [&](int z) { return odd + z % 3; })}) {
      for (const Scene& scene : {scenes()[0], scenes()[4]}) {
        for_each_target([&] {
          EXPECT_GE(
              psnr_db(draw(copy, scene, {.backend = Backend::cpu, .skip_empty_space = false}), draw(stack, scene)), 50);
          EXPECT_GE(psnr_db(draw(copy, scene), draw(stack, scene)), 50);
        });
      }
    }
  }
}

}  // namespace
}  // namespace lamina::test
