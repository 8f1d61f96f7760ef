#include <cmath>

#include "render/pictures.hpp"

// What a host needs to lay a picture among its own.
namespace lamina::test {
namespace {

using Embedding = OnEachBackend;

TEST_P(Embedding, ARayEndsAtItsPixelsFarDepth) {
  const Stack stack = constant_stack(VoxelType::uint8, {20, 20, 20}, centred({20, 20, 20}), 100);
  Scene scene = plain_scene({{0, 0.1}}, {4, 2});
  scene.camera.distance_mm = 50;
  scene.camera.height_mm = 1;
  scene.camera.field_of_view_deg = 5;
  const std::vector<float> far{0, 39, 40.5, 45, 53.25, 70, INFINITY, NAN};
  const std::array inside_mm{0.0, 0.0, 0.5, 5.0, 13.25, 20.0, 20.0, 20.0};
  for (const Projection projection : {Projection::orthographic, Projection::perspective}) {
    scene.camera.projection = projection;
    scene.supersampling = projection == Projection::perspective ? 1 : 2;
    const Frame frame = render(stack, scene, {.far_depth_mm = far});
    for (int i = 0; i < 8; ++i)
      EXPECT_THAT(pixel(frame, i % 4, i / 4)[3], near(255 * (1 - std::pow(0.9, inside_mm[i])), 2.5)) << i;
  }
  EXPECT_THAT([&] { return render(stack, scene, {.far_depth_mm = std::span(far).first(7)}); },
              throws<InvalidArgument>("7 far depths"));
  scene.mode = Mode::cinematic;
  EXPECT_THROW(static_cast<void>(render(stack, scene, {.far_depth_mm = far})), Unsupported);
}

TEST_P(Embedding, AShiftedCameraDrawsOneTileOfALargerPicture) {
  const Stack stack =
      stack_of(VoxelType::uint8, {16, 16, 16}, centred({16, 16, 16}), [](Vec3 p) { return 128 + 9 * p.x + 5 * p.z; });
  Scene scene = grey_scene(Mode::mip);
  scene.size = {16, 16};
  scene.camera.projection = Projection::perspective;
  scene = resolved(scene, stack);
  const Frame whole = render(stack, scene);
  scene.size = {8, 8};
  scene.camera.zoom = 2;
  scene.camera.shift_right = -0.5;
  scene.camera.shift_up = 0.5;
  const Frame bottom_right = render(stack, scene_from_json(to_json(scene)));
  for (int i = 0; i < 64; ++i)
    EXPECT_THAT(pixel(bottom_right, i % 8, i / 8)[0], near(pixel(whole, 8 + i % 8, 8 + i / 8)[0])) << i;
}

LAMINA_ON_EACH_BACKEND(Embedding);

using EmbeddingOnAGpu = OnEachDevice;

TEST_P(EmbeddingOnAGpu, FarDepthsInPinnedMemoryAreReadOnlyDuringTheCall) {
  const Stack stack = constant_stack(VoxelType::uint8, {64, 64, 64}, {}, 100);
  const Renderer renderer({.backend = Backend::cuda, .device = device()});
  const std::shared_ptr<void> pinned = allocate_pinned(device(), sizeof(float));
  const std::span far(static_cast<float*>(pinned.get()), 1);
  far[0] = 0;
  const Frame earlier = renderer.render(stack, plain_scene({{0, 0.01}}, {64, 64}));
  const Frame frame = renderer.render(stack, plain_scene({{0, 0.01}}, {1, 1}), {.far_depth_mm = far});
  far[0] = INFINITY;
  EXPECT_EQ(middle_alpha(frame), 0);
}

LAMINA_ON_EACH_DEVICE(EmbeddingOnAGpu);

}  // namespace
}  // namespace lamina::test
