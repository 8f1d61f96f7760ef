#include "render/slab_scenes.hpp"

namespace lamina::test {
namespace {

class Streaming : public OnEachDevice {
 protected:
  void TearDown() override {
    if (!IsSkipped()) MemoryPool(device()).set_budget(std::nullopt);
  }
  [[nodiscard]] Renderer make(std::optional<std::size_t> bytes, Backend backend = Backend::cuda) const {
    MemoryPool(device()).set_budget(std::nullopt);
    return Renderer({.backend = backend, .device = device(), .gpu_memory_bytes = bytes});
  }
  // The stack whole, with the GPU's memory given back.
  [[nodiscard]] Frame resident(const Stack& stack, const Scene& scene, const FrameOptions& options = {}) const {
    Frame frame = make(std::nullopt).render(stack, scene, options);
    EXPECT_EQ(frame.report().slabs, 0);
    return frame;
  }

  static constexpr std::size_t budget = 160 << 10;
};

TEST_P(Streaming, GivesTheResidentPictureWithinTheBudget) {
  for (const auto& [type, is_uneven] :
       {std::pair(VoxelType::int16, false), {VoxelType::uint16, true}, {VoxelType::rgb8, false}}) {
    const Stack stack = swirl(type, is_uneven);
    for (const Scene& scene : slab_scenes()) {
      // A long step reads over 30 of the thin slices at once, and two slabs of that many are the least that can work.
      const std::size_t allowed =
          (is_uneven && scene.step_mm ? budget * 3 / 2 : budget) * detail::texel_bytes(type) / 2;
      if (type == VoxelType::rgb8 && scene.camera.direction.y == 0) continue;
      const Frame whole = resident(stack, scene);
      const Renderer renderer = make(allowed);
      std::int64_t held = 0;
      const auto watch = MemoryPool(device()).on_change([&](const MemoryChange& change) {
        if (change.purpose > MemoryPurpose::tables) return;
        EXPECT_LE(held += change.live_bytes + change.cached_bytes, static_cast<std::int64_t>(allowed));
      });
      const Frame parts = renderer.render(stack, scene);
      EXPECT_GE(parts.report().slabs, 2);
      expect_alike(parts, whole, scene);
    }
  }
}

TEST_P(Streaming, KeepsLayersAndDepthAcrossSlabsAndBands) {
  const Stack stack = swirl(VoxelType::int16, false);
  const auto coarse = [](const std::function<double(Vec3)>& value) {
    return stack_of(VoxelType::uint8, {10, 9, 22}, centred({10, 9, 22}, 4), value);
  };
  const FrameOptions options{
      {coarse([](Vec3 p) { return p.y + 0.3 * p.z > -5; }), coarse([](Vec3 p) { return length(p) < 10; }),
       coarse([](Vec3 p) { return p.x > 8 ? 100 : 0; })},
      true};
  for (const Mode mode : {Mode::composite, Mode::mip}) {
    Scene scene = slab_scenes()[7];
    scene.mode = mode;
    scene.size = {60, 64};
    const Frame whole = resident(stack, scene, options);
    const Frame parts = make(260 << 10).render(stack, scene, options);
    expect_alike(parts, whole, scene);
    int apart = 0;
    for (std::size_t i = 0; i < whole.depth().size(); ++i)
      apart += std::abs(parts.depth()[i] - whole.depth()[i]) > 0.01F ? 1 : 0;
    EXPECT_LE(apart, 5);
  }
}

TEST_P(Streaming, SendsNoSlabThatIsEmptyCutAwayOrOutOfView) {
  const Stack stack =
      stack_of(VoxelType::int16, swirl_extent, centred(swirl_extent), [](Vec3 p) { return p.z > 25 ? 100 : 0; });
  const Renderer renderer = make(budget);
  const auto slices_sent = [&](const Scene& scene) {
    return renderer.render(stack, scene).report().upload.value_or(UploadReport{}).slices;
  };
  Scene scene = plain_scene({{-1, 0.01}});
  const int all = slices_sent(scene);
  EXPECT_GT(all, swirl_extent.depth);
  EXPECT_LT(slices_sent(plain_scene({{50, 0}, {60, 1}})), all / 2);
  EXPECT_EQ(slices_sent(plain_scene({{500, 0}, {600, 1}})), 0);
  scene.crop = {{-9, -9, -40}, {9, 9, -35}};
  EXPECT_LT(slices_sent(scene), all / 2);
  scene.crop.reset();
  scene.camera.zoom = 20;
  EXPECT_LT(slices_sent(scene), all / 2);
  EXPECT_NEAR(middle_alpha(renderer.render(stack, scene)), 1 - std::pow(0.99, swirl_extent.height), one_level);
}

TEST_P(Streaming, PassesMoreSlicesThanATextureCanHave) {
  const Stack stack = constant_stack(VoxelType::uint8, {2, 2, 20'000}, {.spacing_mm = {1, 1, 0.001}}, 100);
  Scene scene = plain_scene({{0, 0.1}}, {3, 3});
  scene.camera.look_from(View::superior);
  scene.step_mm = 0.05;
  const Frame frame = make(std::nullopt).render(stack, scene);
  EXPECT_EQ(frame.report().slabs, 2);
  EXPECT_NEAR(middle_alpha(frame), 1 - std::pow(0.9, 20), one_level);
}

TEST_P(Streaming, AMovingCameraGetsAReducedCopyOrTheWholeOfACropThatFits) {
  const Stack fog = constant_stack(VoxelType::int16, swirl_extent, centred(swirl_extent), 100);
  const Renderer renderer = make(budget, Backend::automatic);
  Scene scene = plain_scene({{50, 0}, {50, 0.02}});
  const Frame reduced = renderer.render(fog, scene, {.may_reduce = true});
  EXPECT_EQ(reduced.report().reduction, 2);
  EXPECT_NEAR(middle_alpha(reduced), 1 - std::pow(0.98, swirl_extent.height), one_level);
  EXPECT_EQ(renderer.render(fog, scene, {.may_reduce = true}).report().upload->bytes_in, 0U);
  scene.mode = Mode::cinematic;
  scene.cinematic.samples = 1;
  EXPECT_THAT(renderer.render(fog, scene).report().warnings,
              testing::ElementsAre(testing::HasSubstr("one voxel in 2")));
  scene.mode = Mode::slice;
  const FrameReport slice = renderer.render(fog, scene, {.may_reduce = true}).report();
  EXPECT_EQ(std::pair(slice.backend, slice.reduction), std::pair(Backend::cpu, 1));

  for (const bool is_uneven : {false, true}) {
    const Stack stack = swirl(VoxelType::int16, is_uneven);
    scene = slab_scenes()[15];
    scene.crop = {{-8, -9, -10}, {7, 4, 2}};
    scene.camera.zoom = 4;
    const Frame whole = resident(stack, scene);
    const Frame cropped = make(budget).render(stack, scene, {.may_reduce = true});
    EXPECT_EQ(std::pair(cropped.report().reduction, cropped.report().slabs), std::pair(1, 0));
    // Its samples lie elsewhere along each ray.
    EXPECT_GE(psnr_db(cropped, whole), 45);
  }
}

LAMINA_ON_EACH_DEVICE(Streaming);

}  // namespace
}  // namespace lamina::test
