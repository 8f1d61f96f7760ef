#include <cmath>
#include <numbers>

#include "lamina/presets.hpp"
#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using Modes = OnEachBackend;
using testing::ElementsAre;

constexpr Extent cube_extent{21, 21, 21};

// 100 + 2x + 3y + z, from -10.5 to 10.5 mm.
Stack ramp() {
  return stack_of(VoxelType::int16, cube_extent, centred(cube_extent),
                  [](Vec3 p) { return 100 + 2 * p.x + 3 * p.y + p.z; });
}

TEST_P(Modes, ProjectionsGiveTheLargestLeastAndMeanValue) {
  const Stack stack = ramp();
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::mip)))[0], 130);
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::minip)))[0], 70);
  EXPECT_THAT(middle_pixel(render(stack, grey_scene(Mode::mean))), ElementsAre(100, 100, 100, 255));
  // Linear interpolation keeps a voxel's area, so one of 210 among 21 adds 10.
  const Stack spike =
      stack_of(VoxelType::uint8, cube_extent, centred(cube_extent), [](Vec3 p) { return p.y == 3 ? 230 : 20; });
  EXPECT_THAT(middle_pixel(render(spike, grey_scene(Mode::mean)))[0], near(30));
}

TEST_P(Modes, ASheetOfOneVoxelHasItsFullValueFromAnyAngleAndInASlabThinnerThanTheStep) {
  constexpr Extent extent{41, 9, 41};
  for (const auto& [mode, around, within] : {std::tuple{Mode::mip, 0, 250}, std::tuple{Mode::minip, 250, 0}}) {
    const Stack sheet = stack_of(VoxelType::int16, extent, centred(extent),
                                 [around = around, within = within](Vec3 p) { return p.y == 1 ? within : around; });
    Scene scene = grey_scene(mode);
    scene.camera.height_mm = 9;
    for (const double angle : {0, 20, 25}) {
      scene.camera.orbit(angle, angle / 2);
      const Frame frame = render(sheet, scene);
      for (int i = 0; i < 81; ++i) ASSERT_THAT(pixel(frame, i % 9, i / 9)[0], near(within)) << angle << " " << i;
    }
    scene = grey_scene(Mode::slice);
    scene.slab = {0.1, mode};
    scene.camera.target_mm = Vec3{0, 1.02, 0};
    EXPECT_THAT(middle_pixel(render(sheet, scene))[0], near(within));
  }
}

TEST_P(Modes, AllLeaveNanOut) {
  constexpr Extent extent{9, 9, 9};
  const Stack stack =
      stack_of(VoxelType::float32, extent, centred(extent), [](Vec3 p) { return p.x < 0 || p.y < -2 ? NAN : 100; });
  for (const Mode mode : {Mode::minip, Mode::mean, Mode::slice, Mode::iso, Mode::cinematic}) {
    Scene scene = grey_scene(mode);
    scene.camera.height_mm = 9;
    scene.transfer_function.opacity = {{50, 0}, {50, 1}};
    scene.cinematic.samples = 2;
    const Frame frame = render(stack, scene);
    EXPECT_EQ(pixel(frame, 1, 4)[3], 0) << to_string(mode);
    EXPECT_EQ(pixel(frame, 7, 4)[3], 255) << to_string(mode);
    if (!uses_window(mode)) continue;
    EXPECT_EQ(pixel(frame, 7, 4)[0], 100) << to_string(mode);
  }
}

TEST_P(Modes, ASliceThroughVoxelCentresShowsThemBetweenPlanesOfNanOrInfinity) {
  constexpr Extent extent{9, 9, 9};
  Geometry geometry = centred(extent);
  geometry.spacing_mm = {0.7, 0.7, 0.7};
  geometry.origin_mm = {-2.8, -2.8, -2.8};
  for (const float around : {NAN, INFINITY}) {
    for (const Vec3 axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
      const Stack stack = stack_of(VoxelType::float32, extent, geometry,
                                   [&](Vec3 p) { return std::abs(dot(p, axis) - 0.7) < 0.1 ? 100 : around; });
      Scene scene = grey_scene(Mode::slice);
      scene.camera = {.projection = Projection::orthographic, .direction = axis, .up = {axis.z, axis.x, axis.y}};
      scene.camera.target_mm = axis * 0.7;
      EXPECT_THAT(middle_pixel(render(stack, scene)), ElementsAre(100, 100, 100, 255))
          << around << " " << axis.y + 2 * axis.z;
    }
  }
}

TEST_P(Modes, TheAutomaticSurfaceOfZerosAndOnesIsHalfway) {
  constexpr Extent extent{9, 9, 9};
  const Stack stack = stack_of(VoxelType::uint8, extent, centred(extent), [](Vec3 p) { return p.y == 0 ? 1 : 0; });
  const Scene scene{.mode = Mode::iso, .size = {9, 9}, .camera = {.distance_mm = 30}};
  EXPECT_NEAR(render(stack, scene, {.depth = true}).depth()[40], 29.5, 0.2);
}

TEST_P(Modes, PaddingSpoilsNeitherTheMeanNorTheMinimum) {
  Stack stack = stack_of(VoxelType::int16, cube_extent, centred(cube_extent),
                         [](Vec3 p) { return std::abs(p.y) > 6 ? -2000 : 80; });
  stack.edit().set_metadata({.padding_value = -2000});
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::mean)))[0], 80);
  EXPECT_EQ(middle_pixel(render(stack, grey_scene(Mode::minip)))[0], 80);
}

TEST_P(Modes, ASliceShowsTheValuesInItsPlaneFromAnyDirection) {
  const Stack stack = ramp();
  Scene scene = grey_scene(Mode::slice);
  scene.camera = {.target_mm = Vec3{1, -2, 3.5}, .height_mm = 9};
  // For each: the direction, up, and what the ramp gains from one pixel to the next on the right and above.
  const double root = std::numbers::sqrt2;
  const std::vector<std::tuple<Vec3, Vec3, double, double>> planes{{{0, 0, 1}, {0, -1, 0}, 2, -3},
                                                                   {{0, 1, 0}, {0, 0, 1}, 2, 1},
                                                                   {{-1, 0, 0}, {0, 0, 1}, 3, 1},
                                                                   {{-1, 1, 0}, {0, 0, 1}, 5 / root, 1}};
  for (const auto& [direction, up, right, above] : planes) {
    scene.camera.direction = direction;
    scene.camera.up = up;
    const Frame frame = render(stack, scene);
    EXPECT_THAT(pixel(frame, 4, 4)[0], near(99.5, 0.5));
    EXPECT_THAT(pixel(frame, 8, 1)[0], near(99.5 + 4 * right + 3 * above));
  }
  scene.camera.target_mm = Vec3{-20, 20, 0};
  EXPECT_EQ(middle_pixel(render(stack, scene))[3], 0);
}

TEST_P(Modes, ASlabProjectsItsOwnThicknessOnly) {
  Scene scene = grey_scene(Mode::slice);
  scene.camera.target_mm = Vec3{0, 2, 0};
  scene.step_mm = 0.1;
  for (const auto& [mode, value] : {std::pair{Mode::mip, 106 + 9}, {Mode::minip, 106 - 9}, {Mode::mean, 106}}) {
    scene.slab = {6, mode};
    EXPECT_EQ(middle_pixel(render(ramp(), scene))[0], value) << to_string(mode);
  }
}

TEST_P(Modes, TheWindowTakesAColourMapAndRunsBackwardsWhenAsked) {
  Stack stack = constant_stack(VoxelType::uint8, {2, 2, 2}, {}, 102);
  Scene scene = grey_scene(Mode::slice);
  scene.color_map = ColorMap::hot;
  EXPECT_THAT(middle_pixel(render(stack, scene)), ElementsAre(255, 51, 0, 255));
  scene.color_map = ColorMap::gray;
  stack.edit().set_metadata({.window = Window{8, 104}, .inverted = true});
  EXPECT_EQ(middle_pixel(render(stack, scene))[0], 153);
  scene.inverted = false;
  scene.window.reset();
  EXPECT_EQ(middle_pixel(render(stack, scene))[0], 64);
}

TEST_P(Modes, AnIsosurfaceIsWhereItsValueIsAndLitByTheCosine) {
  const Stack ball =
      stack_of(VoxelType::float32, cube_extent, centred(cube_extent), [](Vec3 p) { return 100 - length(p); });
  Scene scene = plain_scene({}, {21, 21});
  scene.mode = Mode::iso;
  scene.isosurface = {92, {1, 0.5, 0}};
  scene.lighting = {.ambient = 0, .diffuse = 1, .specular = 0};
  scene.camera.distance_mm = 50;
  scene.camera.height_mm = 21;
  const Frame frame = render(ball, scene, {.depth = true});
  for (const int x : {0, 3, 6}) {
    const double nearer = std::sqrt(64 - x * x);
    EXPECT_NEAR(frame.depth()[10 * 21 + 10 + x], 50 - nearer, 0.05);
    EXPECT_THAT(pixel(frame, 10 + x, 10), ElementsAre(near(255 * nearer / 8, 2), near(127.5 * nearer / 8, 2), 0, 255));
  }
  EXPECT_EQ(pixel(frame, 19, 10)[3], 0);
  // The face of a cut is flat, whatever the gradient inside.
  scene.clip_planes = {{{}, {0, 1, 0}}};
  EXPECT_THAT(pixel(render(ball, scene), 15, 10), ElementsAre(255, near(127.5), 0, 255));
}

TEST_P(Modes, ColourVoxelsKeepTheirColour) {
  std::vector<Rgb8> front(16, {0, 0, 40});
  std::vector<Rgb8> back(16, {200, 100, 0});
  const Stack stack = Stack::borrow(std::array{front.data(), front.data(), back.data(), back.data()}, {4, 4});
  Scene scene = plain_scene({{80, 0}, {80, 1}});
  scene.camera.look_from(View::inferior);
  scene.step_mm = 0.1;
  const auto in = [&](Mode mode) {
    scene.mode = mode;
    return middle_pixel(render(stack, scene));
  };
  EXPECT_THAT(in(Mode::mip), ElementsAre(200, 100, 0, 255));
  EXPECT_THAT(in(Mode::minip), ElementsAre(0, 0, 40, 255));
  EXPECT_THAT(in(Mode::mean), ElementsAre(100, 50, 20, 255));
  EXPECT_THAT(in(Mode::slice), ElementsAre(100, 50, 20, 255));
  // Brightness runs from 5 to 112.5, and so reaches 80 at 69.8% of the way.
  EXPECT_THAT(in(Mode::composite), ElementsAre(near(139.5), near(69.8), near(12.1), 255));
}

TEST_P(Modes, ASpikeOfOneValueIsNotLostBetweenSamples) {
  // The value gains 100 a millimetre, so the spike is a layer of 0.01 mm, which at 99% for each 0.01 mm stops 99%.
  const Stack stack = stack_of(VoxelType::int16, cube_extent, centred(cube_extent), [](Vec3 p) { return 100 * p.y; });
  Scene scene = plain_scene({{333, 0}, {333, 0.99}, {334, 0.99}, {334, 0}}, {16, 16});
  scene.transfer_function.opacity_distance_mm = 0.01;
  scene.camera.height_mm = 16;
  for (const double step : {0.3, 2.0}) {
    scene.step_mm = step;
    const Frame frame = render(stack, scene);
    for (int i = 0; i < 256; ++i) ASSERT_THAT(pixel(frame, i % 16, i / 16)[3], near(0.99 * 255)) << step;
  }
}

TEST_P(Modes, ASteepTransferFunctionLeavesNoRings) {
  // A slope meets the samples at every phase, and still each ray must find the same colour: that at the step's foot.
  const Stack stack =
      stack_of(VoxelType::float32, cube_extent, centred(cube_extent), [](Vec3 p) { return 100 * p.y + 7 * p.x; });
  Scene scene = plain_scene({{0, 0}, {0, 1}}, {64, 1});
  scene.transfer_function.color = {{0, {1, 0, 0}}, {5, {1, 0, 0}}, {10, {0, 0, 1}}};
  scene.camera.height_mm = 0.3;
  const Frame frame = render(stack, scene);
  for (int x = 0; x < 64; ++x) ASSERT_THAT(pixel(frame, x, 0), ElementsAre(255, 0, 0, 255));
}

TEST_P(Modes, GradientOpacityScalesTheDensityAlsoOnThickSlices) {
  // 3 and 4 a millimetre across the ray make a gradient of 5, and so half the density.
  const Stack stack =
      stack_of(VoxelType::float32, {9, 20, 5}, {.spacing_mm = {0.5, 1, 4}}, [](Vec3 p) { return 3 * p.x + 4 * p.z; });
  Scene scene = plain_scene({{0, 0.1}});
  scene.transfer_function.gradient_opacity = {{0, 0}, {10, 1}};
  EXPECT_NEAR(middle_alpha(render(stack, scene)), 1 - std::pow(0.9, 20 / 2), 1.0 / 255);
  EXPECT_EQ(middle_alpha(render(constant_stack(VoxelType::uint8, cube_extent, {}, 9), scene)), 0);
}

TEST_P(Modes, SupersamplingCountsTheShareOfAPixelThatIsCovered) {
  Scene scene = plain_scene({{0, 1}}, {1, 1});
  scene.camera.height_mm = 2;
  scene.camera.target_mm = Vec3{11, 0, 0};
  scene.supersampling = 4;
  EXPECT_THAT(middle_pixel(render(ramp(), scene)), ElementsAre(255, 255, 255, near(255.0 / 4)));
}

LAMINA_ON_EACH_BACKEND(Modes);

TEST(Orbit, MovesTheEyeToThePicturesRightAndTopAndRollsClockwise) {
  const auto after = [](double azimuth, double elevation, double roll) {
    Camera camera;
    camera.orbit(azimuth, elevation, roll);
    return axes_of(camera);
  };
  EXPECT_NEAR(after(90, 0, 0).forward.x, -1, 1e-12);  // from the patient's left
  EXPECT_NEAR(after(0, 90, 0).forward.z, -1, 1e-12);  // from above
  EXPECT_NEAR(after(0, 0, 90).right.z, 1, 1e-12);     // the head on the right
}

TEST(DefaultScene, LeavesEachModeOfACtItsOwnWindow) {
  const Stack ct = Stack::allocate(VoxelType::int16, {2, 2, 2}, {}, {.modality = "CT"});
  Scene scene = default_scene(ct.metadata());
  for (const auto& [mode, window] : {std::pair(Mode::mip, Window{1600, 700}),
                                     {Mode::slice, {400, 40}},
                                     {Mode::mean, {1100, -450}},
                                     {Mode::minip, {1100, -450}}}) {
    scene.mode = mode;
    EXPECT_EQ(resolved(scene, ct).window, window);
    // `auto` goes by the values, and shows a constant volume mid-grey.
    EXPECT_EQ(resolved({.mode = mode}, ct).window.value().level, 0);
  }
}

}  // namespace
}  // namespace lamina::test
