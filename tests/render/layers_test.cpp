#include <cmath>
#include <random>
#include <set>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using Layered = OnEachBackend;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Extent block_extent{20, 20, 20};

// Covers the block and more, with other voxels, axes and slice order.
Stack layer_of(VoxelType type, const std::function<double(Vec3)>& stored) {
  return stack_of(type, {12, 6, 12},
                  {.spacing_mm = {2, 4, 2},
                   .origin_mm = {11, -11, 10},
                   .x_axis = {0, 1, 0},
                   .y_axis = {0, 0, -1},
                   .z_axis = Vec3{-1, 0, 0}},
                  stored);
}

Stack block(double value) { return constant_stack(VoxelType::int16, block_extent, centred(block_extent), value); }

TEST_P(Layered, ACropBoxAndClipPlanesShortenTheRayAlsoInATiltedStack) {
  Geometry tilted = centred({40, 40, 20});
  tilted.z_axis = Vec3{0.2, 0.3, 1};
  const Stack stack = constant_stack(VoxelType::uint8, {40, 40, 20}, tilted, 1);
  Scene scene = plain_scene({{0, 0.1}});
  scene.camera.target_mm = Vec3{};
  scene.camera.height_mm = 9;
  scene.crop = {{-2.5, -7, -9}, {9, 4, 9}};
  EXPECT_NEAR(middle_alpha(render(stack, scene)), 1 - std::pow(0.9, 11), one_level);
  EXPECT_EQ(pixel(render(stack, scene), 1, 4)[3], 0);
  // At x = 2 this plane keeps y from -1 on.
  scene.clip_planes = {{{0, 1, 0}, {5, 5, 0}}};
  EXPECT_NEAR(pixel(render(stack, scene), 6, 4)[3] / 255.0, 1 - std::pow(0.9, 5), one_level);
}

TEST_P(Layered, AMaskHidesWhereItIsZeroAndFollowsItsChanges) {
  Stack mask = layer_of(VoxelType::uint8, [](Vec3 p) { return p.y > 4 ? 1 : 0; });
  Scene scene = plain_scene({{0, 0.1}});
  scene.step_mm = 0.02;
  const Stack stack =
      stack_of(VoxelType::int16, block_extent, centred(block_extent), [](Vec3 p) { return p.y > 2 ? 50 : 200; });
  EXPECT_NEAR(middle_alpha(render(stack, scene, {{.mask = mask}})), 1 - std::pow(0.9, 6), one_level);
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::mip), {{.mask = mask}}))[0], 50);
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::mip)))[0], 200);
  for (int z = 0; z < 12; ++z) std::fill_n(mask.edit().voxels<std::uint8_t>(z).data(), 12 * 6, 0);
  EXPECT_EQ(middle_alpha(render(stack, scene, {{.mask = mask}})), 0);
}

TEST_P(Layered, ALayerFinerThanTheStackLosesNoThinPart) {
  constexpr Extent fine{40, 40, 40};
  const Stack sheet =
      stack_of(VoxelType::uint8, fine, centred(fine, 0.1), [](Vec3 p) { return p.y > 0 && p.y < 0.1 ? 1 : 0; });
  Scene scene = grey_scene(Mode::mip);
  scene.camera.height_mm = 2;
  scene.camera.orbit(20);
  scene.labels = {.opacity = 1, .styles = {{1, Color{1, 0, 0}}}};
  EXPECT_EQ(lit_pixels(render(block(100), scene, {{.mask = sheet}})), 81);
  const Frame frame = render(block(0), scene, {{.labels = sheet}});
  for (int x = 0; x < 9; ++x) EXPECT_THAT(pixel(frame, x, 4), ElementsAre(255, 0, 0, 255));
}

TEST_P(Layered, ACutByTheMaskIsLitAsTheMasksSurface) {
  // The stack's own gradient lies across the rays, and would leave only ambient light.
  const Stack stack =
      stack_of(VoxelType::int16, block_extent, centred(block_extent), [](Vec3 p) { return 500 + 20 * p.x; });
  const Stack mask =
      stack_of(VoxelType::uint8, block_extent, centred(block_extent), [](Vec3 p) { return p.y > 0 ? 1 : 0; });
  Scene scene = grey_scene(Mode::iso);
  scene.isosurface = {100, {1, 1, 1}};
  scene.lighting = {.ambient = 0.2, .diffuse = 0.6, .specular = 0};
  scene.camera.height_mm = 9;
  scene.camera.orbit(20);
  EXPECT_THAT(middle_pixel(render(stack, scene, {{.mask = mask}}))[0], near(255 * (0.2 + 0.6 * std::cos(M_PI / 9)), 3));
}

TEST_P(Layered, LabelsThatTouchHaveNoOtherBetweenThem) {
  const Stack labels = layer_of(VoxelType::uint16, [](Vec3 p) { return p.x < 0 ? 1 : 5; });
  for (const Mode mode : {Mode::slice, Mode::mip, Mode::composite}) {
    Scene scene = plain_scene({{0, 0}}, {64, 1});
    scene.mode = mode;
    scene.camera.height_mm = 0.1;
    scene.labels = {.opacity = 1, .styles = {{1, Color{1, 0, 0}}, {3, Color{0, 1, 0}}, {5, Color{0, 0, 1}}}};
    const Frame frame = render(block(0), scene, {{.labels = labels}});
    for (int x = 0; x < 64; ++x)
      ASSERT_THAT(pixel(frame, x, 0), ElementsAre(x < 32 ? 255 : 0, 0, x < 32 ? 0 : 255, 255));
  }
}

TEST_P(Layered, EachLabelHasItsOwnOpacityAndVisibility) {
  const Stack labels = layer_of(VoxelType::float32, [](Vec3 p) {
    return std::abs(p.y) < 4 ? 40'000 : p.y > 0 ? 2 : 2.5;
  });
  Scene scene = plain_scene({{0, 0}});
  scene.step_mm = 0.02;
  scene.labels = {.opacity = 0.2, .styles = {{.label = 40'000, .opacity = 0.5}}};
  const auto alpha = [&] { return middle_alpha(render(block(0), scene, {{.labels = labels}})); };
  EXPECT_NEAR(alpha(), 1 - std::pow(0.9, 8) * std::pow(0.8, 6), one_level);
  scene.labels.others_visible = false;
  EXPECT_NEAR(alpha(), 1 - std::pow(0.9, 8), one_level);
  scene.labels.styles[0].visible = false;
  EXPECT_EQ(alpha(), 0);
}

TEST_P(Layered, ALabelHasItsFilesColourUnlessAStyleGivesAnother) {
  Stack labels = block(2);
  labels.edit().set_metadata({.labels = {{2, "Liver", Rgb8{10, 20, 30}}}});
  Scene scene = grey_scene(Mode::slice);
  scene.labels = {.opacity = 1};
  EXPECT_THAT(middle_pixel(render(block(0), scene, {{.labels = labels}})), ElementsAre(10, 20, 30, 255));
  scene.labels.styles = {{.label = 2, .opacity = 0.5}};
  EXPECT_THAT(middle_pixel(render(block(0), scene, {{.labels = labels}})), ElementsAre(5, 10, 15, 255));
  scene.labels.styles = {{2, Color{1, 0, 0}}};
  EXPECT_THAT(middle_pixel(render(block(0), scene, {{.labels = labels}})), ElementsAre(255, 0, 0, 255));
}

TEST_P(Layered, OnASliceALabelIsFilledOrOutlined) {
  const Stack labels = layer_of(VoxelType::uint8, [](Vec3 p) { return std::abs(p.x) < 4 ? 7 : 0; });
  Scene scene = grey_scene(Mode::slice);
  scene.size = {20, 1};
  scene.camera.height_mm = 1;
  scene.labels = {.opacity = 0.2, .styles = {{7, Color{1, 0, 0}}}};
  const auto reds = [&] {
    const Frame frame = render(block(100), scene, {{.labels = labels}});
    return std::array{pixel(frame, 5, 0)[0], pixel(frame, 6, 0)[0], pixel(frame, 10, 0)[0]};
  };
  EXPECT_THAT(reds(), ElementsAre(100, 80 + 51, 80 + 51));
  scene.labels.outline = true;
  EXPECT_THAT(reds(), ElementsAre(100, 255, 100));
}

TEST_P(Layered, AFusedStackIsInterpolatedInItsOwnPlaceAndBlended) {
  Stack pet = layer_of(VoxelType::int16, [](Vec3 p) { return 50 + 5 * p.x; });
  pet.edit().set_rescale({0.01, 0});
  Scene scene = grey_scene(Mode::slice);
  scene.camera.height_mm = 9;
  scene.fusion = {Window{1, 0.5}, ColorMap::hot, 0.4};
  // At x = 2 it is 0.6: full red and 80% green.
  EXPECT_THAT(pixel(render(block(100), scene, {{.fused = pet}}), 6, 4),
              ElementsAre(60 + 102, near(60 + 81.6), 60, 255));
  scene = plain_scene({{0, 0}});
  scene.fusion = {Window{1, 0.5}, ColorMap::hot, 0.4};
  EXPECT_THAT(middle_pixel(render(block(100), scene, {{.fused = pet}})),
              ElementsAre(255, near(127.5), 0, near(255 * (1 - std::pow(1 - 0.4 / 8, 20)))));
}

TEST_P(Layered, WarnOfAnotherFrameOfReferenceOrPlace) {
  Stack ct = block(0);
  Stack pet = block(1);
  const auto warnings = [&] { return render(ct, grey_scene(Mode::slice), {{.fused = pet}}).report().warnings; };
  ct.edit().set_metadata({.frame_of_reference = "1.2.3"});
  EXPECT_THAT(warnings(), ElementsAre());
  pet.edit().set_metadata({.frame_of_reference = "1.2.4"});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("another frame of reference")));
  pet.edit().set_geometry({.origin_mm = {0, 0, 500}});
  EXPECT_THAT(warnings(), testing::Contains(HasSubstr("wholly outside")));
}

TEST_P(Layered, AStackMayBeItsOwnLayer) {
  const Stack stack = stack_of(VoxelType::uint8, block_extent, centred(block_extent), [](Vec3 p) {
    return p.y > 5 ? 200 : p.y < -5 ? 1 : 0;
  });
  Scene scene = plain_scene({{100, 0}, {100, 0.1}});
  scene.step_mm = 0.02;
  scene.labels = {.opacity = 0.1, .others_visible = false, .styles = {{1}}};
  EXPECT_NEAR(middle_alpha(render(stack, scene, {{stack, stack}})), 1 - std::pow(0.9, 10), one_level);
}

LAMINA_ON_EACH_BACKEND(Layered);

enum Feature : std::uint8_t { tilt, uneven, rescaled, cropped, masked, labelled, fused, feature_count };

// A field that is linear, and so the same on any geometry, which all cover the block_extent from -6 to 6.
Stack linear_field(VoxelType type, unsigned features) {
  const auto has = [&](Feature feature) { return (features >> feature & 1U) != 0; };
  Geometry geometry;
  for (int z = 0; z < 10; ++z) {
    const double height = 2 * z - 9 + (has(uneven) ? z % 2 : 0);
    geometry.slice_positions_mm.push_back({-13.0 + (has(tilt) ? z : 4), -8, height});
  }
  const auto intercept = [&](double height) { return has(rescaled) ? height : 0; };
  Stack stack =
      stack_of(type, {23, 17, 10}, geometry, [&](Vec3 p) { return 62 + 2 * p.x + p.y + 2 * p.z - intercept(p.z); });
  for (int z = 0; z < 10; ++z) stack.edit().set_rescale(z, {1, intercept(geometry.slice_positions_mm[z].z)});
  return stack;
}

using Features = OnEachBackend;

TEST_P(Features, WorkInPairs) {
  const Renderer reference({.backend = Backend::reference});
  const Stack mask = layer_of(VoxelType::uint8, [](Vec3 p) { return p.x + p.y < 3 ? 1 : 0; });
  const Stack labels = layer_of(VoxelType::int16, [](Vec3 p) { return length(p - Vec3{2, 0, 2}) < 4 ? 2 : 0; });
  const Stack pet = layer_of(VoxelType::float32, [](Vec3 p) { return 6 - length(p + Vec3{3, 0, 2}); });
  std::set<std::array<int, 4>> pairs;
  std::mt19937 random(4);
  unsigned features = 0;
  for (int i = 0; i < 2 * 7 * 6; ++i) {
    features = i % 2 == 0 ? random() : ~features;
    const auto has = [&](int feature) { return (features >> feature & 1U) != 0; };
    for (int a = 0; a < feature_count * feature_count; ++a) {
      if (a / feature_count < a % feature_count)
        pairs.insert({a / feature_count, a % feature_count, has(a / feature_count), has(a % feature_count)});
    }
    const auto type = static_cast<VoxelType>(i / 14);
    Scene scene{.mode = static_cast<Mode>(i / 2 % 7),
                .size = {20, 20},
                .camera = {.direction = {0.3, 1, -0.4}, .target_mm = Vec3{}, .distance_mm = 40, .height_mm = 22},
                .transfer_function = {{{50, 0}, {120, 0.4}}, {{40, {1, 0, 0}}, {110, {0.5, 1, 1}}}},
                .window = Window{100, 60},
                .slab = {3},
                .isosurface = {66.3},
                .cinematic = {.samples = 64},
                .fusion = {Window{6, 3}},
                .step_mm = 0.5};
    if (has(cropped)) scene.crop = {{-3, -6, -6}, {6, 6, 6}};
    const auto when = [&](Feature feature, const Stack& layer) {
      return has(feature) ? std::optional(layer) : std::nullopt;
    };
    const FrameOptions layers{{when(masked, mask), when(labelled, labels), when(fused, pet)}};
    SCOPED_TRACE(testing::Message() << to_string(scene.mode) << ' ' << to_string(type) << ' ' << features % 128);
    const Stack stack = linear_field(type, features);
    const Frame frame = render(stack, scene, layers);
    const double least_db = scene.mode == Mode::cinematic ? 30 : 40;
    EXPECT_GT(lit_pixels(frame), 10);
    EXPECT_GE(psnr_db(frame, reference.render(stack, scene, layers)), least_db);
    if (!has(cropped) || type == VoxelType::rgb8) continue;
    // Each geometry has its own centre, and so its own samples, which may fall either side of a layer's voxel.
    EXPECT_GE(psnr_db(frame, reference.render(linear_field(VoxelType::float32, 0), scene, layers)), 30);
  }
  EXPECT_EQ(pairs.size(), 4U * feature_count * (feature_count - 1) / 2);
}

LAMINA_ON_EACH_FAST_BACKEND(Features);

}  // namespace
}  // namespace lamina::test
