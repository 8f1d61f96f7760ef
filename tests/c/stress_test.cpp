// Several threads render, edit, copy and close a few stacks at random. Every version of a stack has one value
// throughout, so a result that mixes versions, or shows freed memory, has more than one.
#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

#include "c/owned.hpp"
#include "gpu_double/devices.hpp"
#include "handles.hpp"

namespace lamina::test {
namespace {

#define LAMINA_ASSERT_OK(call) ASSERT_EQ(call, LAMINA_OK) << lamina_last_error()

using SharedStack = std::shared_ptr<lamina_stack>;
using CEdit = Owned<lamina_edit, lamina_edit_release>;
using CSnapshot = Owned<lamina_snapshot, lamina_snapshot_release>;

constexpr int cube_side = 8;
constexpr int value_step = 20;

// Lamina owns the slice. Its voxels are zeroed when it is released, so that a later read shows.
lamina_slice slice_filled_with(std::uint8_t value) {
  using Voxels = std::vector<std::uint8_t>;
  auto* voxels = new Voxels(cube_side * cube_side, value);
  const auto release = [](void* owner) {
    const std::unique_ptr<Voxels> freed(static_cast<Voxels*>(owner));
    std::ranges::fill(*freed, 0);
  };
  return {.struct_size = sizeof(lamina_slice), .data = voxels->data(), .release = release, .owner = voxels};
}

SharedStack cube_filled_with(std::uint8_t value) {
  std::array<lamina_slice, cube_side> slices{};
  std::ranges::generate(slices, [&] { return slice_filled_with(value); });
  const lamina_stack_info info{sizeof info, LAMINA_UINT8, cube_side, cube_side, cube_side};
  lamina_stack* stack = nullptr;
  EXPECT_EQ(lamina_stack_borrow(&info, slices.data(), nullptr, &stack), LAMINA_OK);
  return {stack, lamina_stack_release};
}

class Stress : public OnEachDevice {
 protected:
  using Random = std::mt19937;

  static std::uint8_t any_value(Random& random) { return static_cast<std::uint8_t>(value_step * (1 + random() % 12)); }

  SharedStack any_stack(Random& random) {
    const std::lock_guard lock(mutex_);
    return stacks_[random() % stacks_.size()];
  }

  // The old stack is released on whichever thread uses it last.
  void close_and_open(Random& random) {
    SharedStack stack = cube_filled_with(any_value(random));
    const std::lock_guard lock(mutex_);
    stacks_[random() % stacks_.size()].swap(stack);
  }

  static void rewrite(lamina_edit* edit, std::uint8_t value) {
    for (int z = 0; z < cube_side; ++z) {
      const lamina_slice slice = slice_filled_with(value);
      LAMINA_ASSERT_OK(lamina_edit_replace(edit, z, &slice));
      std::this_thread::yield();
    }
  }

  void edit(Random& random) {
    const SharedStack stack = any_stack(random);
    CEdit edit;
    LAMINA_ASSERT_OK(lamina_stack_edit(stack.get(), &edit));
    rewrite(edit, any_value(random));
  }

  void copy(Random& random) {
    CSnapshot snapshot;
    LAMINA_ASSERT_OK(lamina_stack_snapshot(any_stack(random).get(), &snapshot));
    std::vector<std::uint8_t> voxels;
    for (int z = 0; z < cube_side; ++z) {
      lamina_slice slice{sizeof slice};
      LAMINA_ASSERT_OK(lamina_snapshot_get_slice(snapshot, z, &slice, nullptr));
      std::this_thread::yield();
      std::copy_n(static_cast<const std::uint8_t*>(slice.data), cube_side * cube_side, std::back_inserter(voxels));
    }
    EXPECT_THAT(voxels, testing::Each(testing::AllOf(voxels.front(), testing::Gt(0))));
  }

  void render(Random& random, lamina_renderer* renderer) {
    const SharedStack stack = any_stack(random);
    std::array<SharedStack, 3> layers;
    for (SharedStack& layer : layers) layer = random() % 2 == 0 ? any_stack(random) : nullptr;
    const auto& [mask, labels, fused] = layers;
    const lamina_frame_options options{sizeof options, mask.get(), labels.get(), fused.get()};
    CScene scene;
    // From the front, so that each row of the picture shows another slice.
    LAMINA_ASSERT_OK(lamina_scene_from_json(nullptr, R"({"mode": "slice", "size": [1, 8],
        "camera": {"projection": "orthographic", "height_mm": 7}, "window": {"width": 255, "level": 127.5},
        "fusion": {"window": {"width": 255, "level": 127.5}}})",
                                            &scene));
    CFrame frame;
    LAMINA_ASSERT_OK(lamina_render(renderer, stack.get(), scene, &options, &frame));
    const void* plane = nullptr;
    LAMINA_ASSERT_OK(lamina_frame_get_host_plane(frame, LAMINA_PLANE_PIXELS, &plane));
    const std::span pixels(static_cast<const std::uint8_t*>(plane), 4 * cube_side);
    for (std::size_t i = 4; i < pixels.size(); ++i) EXPECT_NEAR(pixels[i], pixels[i % 4], 1);
    if (labels || fused) return;
    EXPECT_GT(pixels[0], 0);
    EXPECT_EQ(pixels[0] % value_step, 0);
  }

 private:
  std::mutex mutex_;
  std::array<SharedStack, 3> stacks_{cube_filled_with(value_step), cube_filled_with(value_step),
                                     cube_filled_with(value_step)};
};

TEST_P(Stress, RendersEditsCopiesAndClosesInAnyRolesEndAndSeeWholeVersions) {
  lamina_device gpu{device()};
  std::array<CRenderer, 2> renderers;
  for (const int backend : {LAMINA_BACKEND_CPU, LAMINA_BACKEND_CUDA}) {
    const lamina_renderer_options options{.struct_size = sizeof options, .backend = backend, .device = &gpu};
    LAMINA_ASSERT_OK(lamina_renderer_create(&options, &renderers[backend == LAMINA_BACKEND_CPU ? 0 : 1]));
  }
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    threads.emplace_back([&, seed] {
      Random random(seed);
      for (int step = 0; step < 300 && !HasFailure(); ++step) {
        const auto action = random() % 20;
        if (action < 9) {
          render(random, renderers[random() % 2]);
        } else if (action < 17) {
          edit(random);
        } else if (action < 19) {
          copy(random);
        } else {
          close_and_open(random);
        }
      }
    });
  }
}

LAMINA_ON_EACH_DEVICE(Stress);

}  // namespace
}  // namespace lamina::test
