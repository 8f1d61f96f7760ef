// Draws slices that someone else allocated, and draws them again after one has changed.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <lamina/lamina.hpp>
#include <vector>

namespace {

void print_middle_pixel(const char* when, const lamina::Frame& frame) {
  const auto [width, height] = frame.size();
  const int alpha = frame.pixels()[4 * (height / 2 * width + width / 2) + 3];
  std::printf("%s: alpha %d\n", when, alpha);
}

}  // namespace

int main() {
  // The pipeline's memory: 128 slices of air, each in an allocation of its own.
  std::vector<std::vector<std::int16_t>> slices(128, std::vector<std::int16_t>(512 * 512, -1000));
  std::vector<const std::int16_t*> slice_pointers;
  slice_pointers.reserve(slices.size());
  for (const std::vector<std::int16_t>& slice : slices) slice_pointers.push_back(slice.data());
  const lamina::Geometry geometry{.spacing_mm = {0.5, 0.5, 2}};

  // From above, with everything over 0 HU stopping 40% of the light in each millimetre.
  lamina::Scene scene{
      .size = {256, 256}, .transfer_function = {.opacity = {{0, 0}, {0, 0.4}}}, .background = std::nullopt};
  scene.camera.look_from(lamina::View::superior);

  lamina::Stack stack = lamina::Stack::borrow(slice_pointers, {512, 512}, geometry);  // copies nothing
  lamina::Renderer renderer;                            // the GPU if there is one, else the CPU
  lamina::Frame frame = renderer.render(stack, scene);  // uploads what is not resident yet
  print_middle_pixel("air", frame);

  std::fill(slices[120].begin(), slices[120].end(), 1000);
  stack.mark_changed(120);                // after you wrote to slice 120
  frame = renderer.render(stack, scene);  // sends that one slice
  print_middle_pixel("2 mm of bone", frame);
}
