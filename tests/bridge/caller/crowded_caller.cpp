// Usage: crowded_caller LAMINA BACKEND PIXEL_FILE
//
// A 32-bit program with 200 MiB of address space left, in ten pieces. It draws a 190 MiB stack through the bridge.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <vector>

#include "lamina/stack.hpp"
#include "lamina_bridge.h"
#include "large_stack.hpp"

namespace {

namespace large = lamina::test::large_stack;

constexpr std::size_t piece_bytes = 20 << 20;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::cerr << otherwise << "\n";
  _exit(1);
}

void* reserve(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

void leave_ten_pieces() {
  // Grows the call stack now, because there will be no room for that afterwards.
  std::array<volatile char, 1 << 18> deep{};
  deep[0] = 1;
  std::array<void*, 10> pieces{};
  for (void*& piece : pieces) piece = reserve(piece_bytes + 4096);
  for (std::size_t bytes = 1 << 30; bytes >= 4096;) {
    if (reserve(bytes) == nullptr) bytes /= 2;
  }
  for (void* piece : pieces) munmap(piece, piece_bytes);
  require(reserve(piece_bytes + 4096) == nullptr, "a larger piece is left");
}

std::size_t used_address_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * 4096;
}

}  // namespace

int main(int argc, char** argv) {
  require(sizeof(void*) == 4 && argc == 4, "usage: crowded_caller LAMINA BACKEND PIXEL_FILE, built with -m32");
  std::vector<std::uint8_t> pixels(4 * large::picture_side * large::picture_side);
  leave_ten_pieces();

  std::vector<std::vector<std::int16_t>> voxels;
  std::vector<lamina::Slice> borrowed;
  std::vector<lamina_bridge_slice> slices;
  for (int z = 0; z < large::depth; ++z) {
    large::fill(voxels.emplace_back(large::side * large::side).data(), z);
    borrowed.push_back({voxels.back().data()});
    slices.push_back({.data = voxels.back().data()});
  }
  const lamina::Stack own = lamina::Stack::borrow(borrowed, lamina::VoxelType::int16, {large::side, large::side});
  const lamina::Extent extent = own.extent();

  const std::size_t used_before = used_address_bytes();
  const lamina_bridge_options options{sizeof options, argv[1], argv[2]};
  lamina_bridge* bridge = lamina_bridge_create(&options);
  const auto check = [](lamina_bridge_status status) {
    require(status == LAMINA_BRIDGE_OK, lamina_bridge_last_error());
  };
  const lamina_bridge_stack stack{.struct_size = sizeof stack,
                                  .voxel_type = "int16",
                                  .width = extent.width,
                                  .height = extent.height,
                                  .depth = extent.depth,
                                  .slices = slices.data(),
                                  .modality = "CT"};
  check(lamina_bridge_set_stack(bridge, &stack));
  lamina_bridge_report report{sizeof report};
  check(lamina_bridge_render(bridge, large::scene, large::picture_side, large::picture_side, pixels.data(), &report));
  std::cout << "bridge_bytes " << used_address_bytes() - used_before << "\non_gpu " << report.is_on_gpu << "\n";
  std::ofstream(argv[3], std::ios::binary).write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));

  std::cout << "upload_ms";
  for (int round = 0; round < 5; ++round) {
    const auto began = std::chrono::steady_clock::now();
    check(lamina_bridge_mark_changed(bridge, 0, extent.depth));
    check(lamina_bridge_upload(bridge, nullptr));
    std::cout << " " << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
  }
  std::cout << "\n";
  lamina_bridge_release(bridge);
}
