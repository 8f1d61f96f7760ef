// Lights and shadows in `composite`.
#include <cmath>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using Lights = OnEachBackend;

constexpr Extent room{48, 48, 48};

// Opaque where it is above 0: a wall at y = 12, and before it a ball of this radius at the origin.
Stack ball_and_wall(double radius) {
  return stack_of(VoxelType::float32, room, centred(room),
                  [=](Vec3 p) { return std::max(p.y - 12, radius - length(p)); });
}

// A pixel is 4 mm wide, and the middle one is 5, 5.
Scene matt_scene(const Light& light, double ambient) {
  Scene scene = plain_scene({{0, 0}, {0, 1}}, {11, 11});
  scene.camera.height_mm = 44;
  scene.transfer_function.color = {{0, {0.6, 0.6, 0.6}}};
  scene.lighting = {.ambient = ambient, .diffuse = 1, .specular = 0};
  scene.lights = {light};
  return scene;
}

double wall_level(double ambient, double angle_deg) {
  return 255 * 0.6 * std::sqrt(ambient + 1.2 * std::cos(angle_deg * M_PI / 180));
}

TEST_P(Lights, FollowLambertsLawAndStayWithTheCameraOrThePatient) {
  const Stack wall = ball_and_wall(-1);
  for (const LightAnchor anchor : {LightAnchor::camera, LightAnchor::patient}) {
    Scene scene = matt_scene({.azimuth_deg = 30, .fixed_to = anchor}, 0.2);
    EXPECT_THAT(middle_pixel(render(wall, scene))[0], near(wall_level(0.2, 30), 1.5));
    scene.camera.orbit(40);
    EXPECT_THAT(middle_pixel(render(wall, scene))[0],
                near(wall_level(0.2, anchor == LightAnchor::camera ? 70 : 30), 1.5));
  }
}

TEST_P(Lights, AShadowFallsWhereGeometryPutsIt) {
  for (const int side : {-1, 1}) {
    Scene scene = matt_scene({.azimuth_deg = 45.0 * side, .radius_deg = 2}, 0);
    scene.shadows = true;
    const Frame frame = render(ball_and_wall(6), scene);
    EXPECT_LT(pixel(frame, 5 - 3 * side, 5)[0], 0.2 * wall_level(0, 45));
    EXPECT_THAT(pixel(frame, 5 + 3 * side, 5)[0], near(wall_level(0, 45), 8));
    EXPECT_THAT(pixel(frame, 5 - 3 * side, 1)[0], near(wall_level(0, 45), 8));
  }
}

TEST_P(Lights, APitIsDarkerThanAnOpenWall) {
  const Stack pit = stack_of(VoxelType::float32, room, centred(room),
                             [](Vec3 p) { return std::max(p.y - 12, std::min(p.y + 4, std::hypot(p.x, p.z) - 5)); });
  Scene scene = matt_scene({.intensity = 0}, 1);
  scene.shadows = true;
  const Frame frame = render(pit, scene);
  EXPECT_THAT(pixel(frame, 2, 2)[0], near(255 * 0.6, 12));
  EXPECT_LT(middle_pixel(frame)[0], 0.6 * pixel(frame, 2, 2)[0]);
}

TEST_P(Lights, ShadowsFollowVoxelsCutsMasksLabelsAndTheTransferFunction) {
  Stack stack = ball_and_wall(6);
  Scene scene = matt_scene({.azimuth_deg = -45, .radius_deg = 2}, 0);
  scene.shadows = true;
  const auto is_shadowed = [&](const Scene& now, const Layers& layers = {}) {
    return pixel(render(stack, now, {.layers = layers}), 8, 5)[0] < 0.5 * wall_level(0, 45);
  };
  const auto where = [](const std::function<double(Vec3)>& holds) {
    return stack_of(VoxelType::uint8, room, centred(room), holds);
  };
  EXPECT_TRUE(is_shadowed(scene));
  Scene changed = scene;
  changed.clip_planes = {{{0, 8, 0}, {0, 1, 0}}};
  EXPECT_FALSE(is_shadowed(changed));
  EXPECT_TRUE(is_shadowed(scene));
  const Stack mask = where([](Vec3 p) { return p.y > 8; });
  EXPECT_FALSE(is_shadowed(scene, {.mask = mask}));
  EXPECT_TRUE(is_shadowed(scene, {.mask = mask, .labels = where([](Vec3 p) { return length(p) < 6; })}));
  changed = scene;
  changed.transfer_function.opacity = {{6, 0}, {6, 1}};
  EXPECT_FALSE(is_shadowed(changed));
  EXPECT_TRUE(is_shadowed(scene));
  stack.edit().set_rescale({1, -6});
  EXPECT_FALSE(is_shadowed(scene));
}

LAMINA_ON_EACH_BACKEND(Lights);

TEST(Shadows, AreTheSameForAStackThatPassesThroughTheGpuInSlabs) {
  Scene scene = matt_scene({.azimuth_deg = -30, .elevation_deg = 45}, 0.2);
  scene.shadows = true;
  const Stack stack = ball_and_wall(6);
  const Frame frame =
      Renderer(
          {.backend = Backend::cuda, .device = detail::make_device(FakeGpu::make()), .gpu_memory_bytes = 420 << 10})
          .render(stack, scene);
  EXPECT_GT(frame.report().slabs, 1);
  EXPECT_GE(psnr_db(frame, Renderer({.backend = Backend::reference}).render(stack, scene)), 40);
}

TEST(LightScenes, NeedFormat2AndAreChecked) {
  Scene scene;
  EXPECT_THAT(to_json(scene), testing::Not(testing::ContainsRegex("denoise|dome|lights|shadows|subject")));
  scene.lights = {{10, 20, LightAnchor::patient, {1, 0.5, 0}, 2, 30}};
  scene.shadows = true;
  scene.cinematic = {.denoise = false, .dome = Color{0.5, 0.5, 0.5}};
  scene.transfer_function.subject = TransferSubject::pet;
  EXPECT_THAT(to_json(scene), testing::HasSubstr("\"format_version\": 2"));
  EXPECT_EQ(scene_from_json(to_json(scene)), scene);
  EXPECT_THAT([] { return scene_from_json(R"({"lights": [{"elevation_deg": 91}]})"); },
              throws<InvalidArgument>("lights[0].elevation_deg"));
  EXPECT_THAT([] { return scene_from_json(R"({"lights": [{}, {}, {}, {}]})"); }, throws<Unsupported>("limit is 3"));
}

TEST(FittedPresets, ScaleWithTheScansValues) {
  const auto blob = [](double scale) {
    return stack_of(VoxelType::float32, room, centred(room),
                    [=](Vec3 p) { return scale * std::exp(-dot(p, p) / 200); });
  };
  for (const char* name : {"mr-brain", "mr-angiography", "pet"}) {
    Scene scene = preset(name);
    scene.size = {12, 12};
    const Renderer renderer({.backend = Backend::cpu});
    const Frame frame = renderer.render(blob(1), scene);
    EXPECT_GT(middle_pixel(frame)[0], 80) << name;
    EXPECT_EQ(pixel(frame, 0, 0)[0], 0) << name;
    EXPECT_LE(largest_difference(frame, renderer.render(blob(4096), scene)), 1) << name;
  }
}

}  // namespace
}  // namespace lamina::test
