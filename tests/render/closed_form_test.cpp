#include <cmath>
#include <numbers>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

using ClosedForm = OnEachBackend;
using testing::ElementsAre;

constexpr std::array views{View::anterior, View::posterior, View::left, View::right, View::superior, View::inferior};
constexpr std::array scalar_types{VoxelType::uint8, VoxelType::int8, VoxelType::uint16, VoxelType::int16,
                                  VoxelType::float32};

double stopped(double opacity, double mm) { return 1 - std::pow(1 - opacity, mm); }

Geometry at_heights(const std::vector<double>& heights) {
  Geometry geometry;
  for (const double z : heights) geometry.slice_positions_mm.push_back({0, 0, z});
  return geometry;
}

TEST_P(ClosedForm, ACubeOf32MillimetresStops81PercentAtAnyStepAndVoxelSize) {
  for (const Extent extent : {Extent{32, 32, 32}, {64, 8, 5}, {1, 1, 1}}) {
    const Stack cube =
        constant_stack(VoxelType::int16, extent,
                       {.spacing_mm = {32.0 / extent.width, 32.0 / extent.height, 32.0 / extent.depth}}, 100);
    for (const std::optional<double> step : {std::optional<double>(), {0.03}, {0.7}, {5.0}, {100.0}}) {
      for (const Projection projection : {Projection::orthographic, Projection::perspective}) {
        Scene scene = plain_scene({{0, 0.05}}, {3, 3});
        scene.step_mm = step;
        scene.camera.projection = projection;
        for (const View view : {View::anterior, View::left, View::inferior}) {
          scene.camera.look_from(view);
          ASSERT_NEAR(middle_alpha(render(cube, scene)), 0.806, one_level)
              << extent.width << " voxels, step " << step.value_or(0);
        }
      }
    }
  }
}

TEST_P(ClosedForm, ARayAlongTheDiagonalIsLongerByTheRootOfThree) {
  Scene scene = plain_scene({{0, 0.05}});
  scene.camera.direction = {1, -1, 1};
  EXPECT_NEAR(middle_alpha(render(constant_stack(VoxelType::uint8, {8, 8, 8}, {}, 1), scene)),
              stopped(0.05, 8 * std::numbers::sqrt3), one_level);
}

TEST_P(ClosedForm, ALoneSliceThinnerThanTheStepShowsFromEverySide) {
  const Stack slice = constant_stack(VoxelType::uint8, {6, 4, 1}, {.spacing_mm = {1, 1, 0.5}}, 1);
  const std::array<double, 6> path_mm{4, 4, 6, 6, 0.5, 0.5};
  Scene scene = plain_scene({{0, 0.3}});
  scene.step_mm = 3;
  for (std::size_t i = 0; i < views.size(); ++i) {
    scene.camera.look_from(views[i]);
    EXPECT_NEAR(middle_alpha(render(slice, scene)), stopped(0.3, path_mm[i]), one_level) << to_string(views[i]);
  }
}

TEST_P(ClosedForm, AnEyeInsideSeesOnlyWhatIsAheadAlsoAlongTheUpVector) {
  const Stack cube = constant_stack(VoxelType::int16, {20, 20, 20}, centred({20, 20, 20}), 1);
  Scene scene = plain_scene({{0, 0.05}});
  for (const Projection projection : {Projection::orthographic, Projection::perspective}) {
    for (const double height : {-4.0, 0.0, 6.0}) {
      scene.camera = {
          .projection = projection, .direction = {0, 0, 1}, .target_mm = Vec3{0, 0, height}, .distance_mm = 0};
      EXPECT_NEAR(middle_alpha(render(cube, scene)), stopped(0.05, 10 - height), one_level);
    }
    scene.camera.target_mm = Vec3{0, 0, 11};
    EXPECT_EQ(lit_pixels(render(cube, scene)), 0);
  }
}

TEST_P(ClosedForm, TheNearerLayerComesFirst) {
  // 10 mm of red in front of 10 mm of blue, each letting through t.
  const Stack layers = stack_of(VoxelType::float32, {4, 20, 4}, centred({4, 20, 4}), [](Vec3 p) { return p.y; });
  Scene scene = plain_scene({{0, 0.1}});
  scene.transfer_function.color = {{0, {1, 0, 0}}, {0, {0, 0, 1}}};
  scene.background = Color{0, 1, 0};
  const double t = std::pow(0.9, 10);
  EXPECT_THAT(middle_pixel(render(layers, scene)),
              ElementsAre(near(255 * (1 - t)), near(255 * t * t), near(255 * t * (1 - t)), 255));
  scene.background.reset();
  EXPECT_THAT(middle_pixel(render(layers, scene)),
              ElementsAre(near(255 / (1 + t)), 0, near(255 * t / (1 + t)), near(255 * (1 - t * t))));
}

TEST_P(ClosedForm, ATiltedSurfaceIsLitByTheCosineAlsoOnThickSlices) {
  const Vec3 normal = normalized({0.5, 1, 0.8});
  Scene scene = plain_scene({{0, 0}, {100, 1}});
  scene.transfer_function.color = {{0, {0.8, 0.4, 0}}};
  scene.lighting = {.ambient = 0.1, .diffuse = 0.7, .specular = 0.3, .specular_power = 4};
  const double light = 0.1 + 0.7 * normal.y;
  const double shine = 0.3 * std::pow(normal.y, 4);
  for (const Geometry& geometry :
       {centred({24, 24, 9}), Geometry{.spacing_mm = {0.5, 1, 3}, .origin_mm = {-6, -12, -12}},
        Geometry{.origin_mm = {-12, -14, 4}, .z_axis = Vec3{0, 0.5, -1}}}) {
    const Stack ramp = stack_of(VoxelType::int16, {24, 24, 9}, geometry, [&](Vec3 p) { return 200 * dot(p, normal); });
    EXPECT_THAT(
        middle_pixel(render(ramp, scene)),
        ElementsAre(near(255 * (0.8 * light + shine)), near(255 * (0.4 * light + shine)), near(255 * shine), 255));
  }
}

TEST_P(ClosedForm, AConstantRegionKeepsItsColourUnderShading) {
  Scene scene = plain_scene({{0, 0}, {500, 0.5}});
  scene.transfer_function.color = {{0, {0.6, 0.4, 0.2}}};
  scene.lighting = {};
  scene.camera.zoom = 2;
  const Frame frame = render(constant_stack(VoxelType::int16, {16, 16, 16}, {}, 333), scene);
  for (int i = 0; i < 81; ++i) ASSERT_THAT(pixel(frame, i % 9, i / 9), ElementsAre(153, 102, 51, near(255)));
}

TEST_P(ClosedForm, TheTransferFunctionResolvesTinyHugeAndExtremeValues) {
  struct Case {
    VoxelType type;
    double value;
    double half_width;
  };
  for (const auto& [type, value, half_width] : {Case{VoxelType::float32, 1e-4, 1e-5},
                                                {VoxelType::float32, 1e9, 1e6},
                                                {VoxelType::uint16, 60'000, 1},
                                                {VoxelType::int16, -32'768, 1},
                                                {VoxelType::int8, -128, 1},
                                                {VoxelType::uint8, 255, 1}}) {
    const Scene spike =
        plain_scene({{-2e9, 0}, {value - half_width, 0}, {value, 0.1}, {value + half_width, 0}, {2e9, 0}});
    EXPECT_NEAR(middle_alpha(render(constant_stack(type, {8, 8, 8}, {}, value), spike)), stopped(0.1, 8), one_level)
        << value;
  }
}

TEST_P(ClosedForm, AMaskOfZerosAndOnesIsInterpolatedSmoothly) {
  // Between the two centres the opacity rises linearly to a, and the mean of ln(1 - a s) has a closed form.
  const double a = 0.2;
  const double mean_log = -1 - (1 - a) * std::log(1 - a) / a;
  Scene scene = plain_scene({{0, 0}, {0.25, 0}, {1, a}});
  scene.step_mm = 0.05;
  for (const VoxelType type : scalar_types) {
    const Stack mask = stack_of(type, {2, 2, 2}, {.spacing_mm = {8, 8, 8}}, [](Vec3 p) { return p.y / 8; });
    EXPECT_NEAR(middle_alpha(render(mask, scene)), 1 - std::exp(6 * mean_log) * std::pow(1 - a, 4), one_level)
        << to_string(type);
  }
}

TEST_P(ClosedForm, NanIsTransparentAndSpoilsNothingElse) {
  const Stack stack =
      stack_of(VoxelType::float32, {12, 12, 12}, centred({12, 12, 12}), [](Vec3 p) { return p.x < 0 ? NAN : 5.0; });
  Scene scene = plain_scene({{0, 0.1}}, {12, 12});
  scene.camera.height_mm = 12;
  scene.lighting = {};
  scene.window = Window{10, 5};
  const Frame frame = render(stack, scene);
  EXPECT_EQ(pixel(frame, 2, 6), Pixel{});
  EXPECT_THAT(pixel(frame, 7, 6), ElementsAre(255, 255, 255, near(255 * stopped(0.1, 12))));
  scene.mode = Mode::mip;
  EXPECT_EQ(pixel(render(stack, scene), 2, 6), Pixel{});
  scene.camera.look_from(View::right);
  EXPECT_THAT(middle_pixel(render(stack, scene)), ElementsAre(near(127.5), near(127.5), near(127.5), 255));
}

TEST_P(ClosedForm, MipShowsTheLargestRescaledValueThroughTheWindow) {
  Scene scene = plain_scene({});
  scene.mode = Mode::mip;
  scene.background = Color{0, 0, 1};
  scene.camera.zoom = 0.6;
  for (const VoxelType type : scalar_types) {
    Stack stack = stack_of(type, {9, 21, 9}, centred({9, 21, 9}), [](Vec3 p) {
      return p.y > 3 && p.y < 7 ? 100 : p.y < -5 ? 10 : 40;
    });
    stack.edit().set_rescale({2, -50});
    scene.window = Window{500, 50};
    const Frame frame = render(stack, scene);
    EXPECT_THAT(middle_pixel(frame), ElementsAre(near(0.7 * 255), near(0.7 * 255), near(0.7 * 255), 255));
    EXPECT_THAT(pixel(frame, 0, 0), ElementsAre(0, 0, 255, 255));
    stack.edit().set_rescale({-5, 0});
    EXPECT_THAT(middle_pixel(render(stack, scene))[0], near(0.3 * 255));
    stack.edit().set_metadata({.inverted = true});
    EXPECT_THAT(middle_pixel(render(stack, scene))[0], near(0.7 * 255));
    stack.edit().set_metadata({});
    scene.window = Window{500, 5000};
    EXPECT_THAT(middle_pixel(render(stack, scene)), ElementsAre(0, 0, 0, 255));
  }
}

TEST_P(ClosedForm, EachSliceIsRescaledBeforeItIsBlended) {
  // Stored numbers and slopes differ from slice to slice, and every value is 120.
  Stack stack = stack_of(VoxelType::uint8, {4, 4, 6}, {}, [](Vec3 p) { return 120 / (1 + p.z); });
  for (int z = 0; z < 6; ++z) stack.edit().set_rescale(z, {1.0 + z, 0});
  Scene scene = plain_scene({{110, 0}, {120, 0.2}, {130, 0}});
  scene.camera.look_from(View::superior);
  EXPECT_NEAR(middle_alpha(render(stack, scene)), stopped(0.2, 6), one_level);
}

TEST_P(ClosedForm, UnevenSlicesLieWhereTheyAreAndAWideGapIsEmpty) {
  Scene scene = plain_scene({{0, 0.1}});
  scene.step_mm = 0.02;
  scene.camera.look_from(View::superior);
  const Stack gapped = constant_stack(VoxelType::int16, {4, 4, 6}, at_heights({0, 1, 2, 20, 22, 24}), 1);
  EXPECT_NEAR(middle_alpha(render(gapped, scene)), stopped(0.1, 3 + 6), one_level);

  // The value is the height, so the opacity's step cuts at a known place.
  const Stack uneven =
      stack_of(VoxelType::float32, {4, 4, 6}, at_heights({0, 1, 2, 5, 8, 11}), [](Vec3 p) { return p.z; });
  scene.transfer_function.opacity = {{3.5, 0}, {3.5, 0.1}};
  EXPECT_NEAR(middle_alpha(render(uneven, scene)), stopped(0.1, 12.5 - 3.5), one_level);
}

TEST_P(ClosedForm, TinyVoxelsFarFromTheOriginLoseNoPrecision) {
  const auto ball = [](double spacing, Vec3 center) {
    Geometry geometry = centred({24, 24, 24}, spacing);
    geometry.origin_mm = geometry.origin_mm + center;
    return stack_of(VoxelType::uint16, {24, 24, 24}, geometry,
                    [=](Vec3 p) { return 500 * std::clamp(10 - length(p - center) / spacing, 0.0, 2.0); });
  };
  Scene scene{.size = {32, 32}, .camera = {.direction = {0.3, 1, -0.4}}};
  const Frame plain = render(ball(1, {}), scene);
  EXPECT_GT(lit_pixels(plain), 100);
  EXPECT_LE(largest_difference(render(ball(0.002, {2000, -2000, 2000}), scene), plain), 2);
}

LAMINA_ON_EACH_BACKEND(ClosedForm);

}  // namespace
}  // namespace lamina::test
