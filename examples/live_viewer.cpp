// Serves the viewer on a stack that fills slice by slice, as during an acquisition. It ends with its standard input.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <thread>

#include "lamina/viewer.hpp"

int main() {
  constexpr int side = 64;
  lamina::Stack stack = lamina::Stack::allocate(lamina::VoxelType::int16, {side, side, side});
  const lamina::Viewer viewer(stack);
  std::cout << viewer.url() << std::endl;

  for (int z = 0; z < side; ++z) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    lamina::Edit edit = stack.edit();  // no picture shows half of a slice
    const auto voxels = edit.voxels<std::int16_t>(z);
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) voxels[y * side + x] = std::hypot(x - 31.5, y - 31.5, z - 31.5) < 24 ? 1000 : 0;
    }
  }
  std::cin.get();
}
