#include <rapidcheck.h>

#include <random>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

auto reading(const std::string& json) {
  return [json] { return scene_from_json(json); };
}

TEST(SceneJson, ReadsEveryKey) {
  const Scene scene = scene_from_json(R"({
    "format_version": 1, "mode": "mip", "size": [640, 480],
    "camera": {"projection": "orthographic", "direction": [1, 0, 0], "up": [0, -1, 0], "target_mm": [1, 2, 3],
               "distance_mm": 400, "field_of_view_deg": 45, "height_mm": 250, "zoom": 2},
    "transfer_function": {"opacity": [[0, 0], [10, 0.5]], "color": [[0, "#FF0033"], [10, [0, 0.5, 1]]],
                          "opacity_distance_mm": 0.25, "gradient_opacity": [[3, 1]]},
    "window": {"width": 400, "level": 40}, "color_map": "hot", "inverted": true,
    "slab": {"thickness_mm": 5, "mode": "minip"}, "isosurface": {"value": 300, "color": "#FF0000"},
    "cinematic": {"samples": 9, "seed": 8, "bounces": 7, "exposure": 6, "gloss": 0.25},
    "crop": {"low_mm": [1, 2, 3], "high_mm": [4, 5, 6]}, "clip_planes": [{"point_mm": [7, 8, 9], "normal": [0, 1, 0]}],
    "labels": {"opacity": 0.75, "outline": true, "others_visible": false,
               "styles": [{"label": 4, "color": "#00FF00", "opacity": 0.5, "visible": false}, {"label": 2}]},
    "fusion": {"window": {"width": 6, "level": 3}, "color_map": "rainbow", "opacity": 1}, "supersampling": 3,
    "lighting": {"enabled": false, "ambient": 0.1, "diffuse": 0.3, "specular": 0.5, "specular_power": 7},
    "step_mm": 0.125, "background": "transparent"})");
  const Scene expected{Mode::mip,
                       {640, 480},
                       {Projection::orthographic, {1, 0, 0}, {0, -1, 0}, Vec3{1, 2, 3}, 400, 45, 250, 2},
                       {{{0, 0}, {10, 0.5}}, {{0, {1, 0, 0.2}}, {10, {0, 0.5, 1}}}, 0.25, {{3, 1}}},
                       Window{400, 40},
                       ColorMap::hot,
                       true,
                       {5, Mode::minip},
                       {300, {1, 0, 0}},
                       {false, 0.1, 0.3, 0.5, 7},
                       {9, 8, 7, 6, 0.25},
                       CropBox{{1, 2, 3}, {4, 5, 6}},
                       {{{7, 8, 9}, {0, 1, 0}}},
                       {0.75, true, false, {{4, Color{0, 1, 0}, 0.5, false}, {2}}},
                       {Window{6, 3}, ColorMap::rainbow, 1},
                       0.125,
                       3,
                       std::nullopt};
  EXPECT_EQ(scene, expected);
  EXPECT_EQ(scene_from_json(to_json(scene)), expected);
}

TEST(SceneJson, ReadsEveryKeyOfVolumesTransformsAndRadiographs) {
  const Scene scene = scene_from_json(R"({
    "format_version": 2, "mode": "xray", "channel": {"color": "#FF0000", "opacity": 0.5},
    "transform": {"rotation": [[0, -1, 0], [1, 0, 0], [0, 0, 1]], "translation_mm": [1, 2, 3]},
    "xray_pose": {"source_mm": [0, 700, 0], "detector_center_mm": [4, -300, 5],
                  "column_step_mm": [0.5, 0, 0], "row_step_mm": [0, 0, -0.25]},
    "volumes": [
      {"visible": false, "transform": {"translation_mm": [7, 8, 9]}, "transfer_function": {"opacity": [[5, 0.5]]},
       "isosurface": {"value": 30}, "window": {"width": 6, "level": 3}, "color_map": "hot"},
      {"channel": {"color": [0, 1, 0]}}, {"labels": {"outline": true}}, {"fusion": {"opacity": 1}}, {}]})");
  const Scene expected{.mode = Mode::xray,
                       .channel = ChannelStyle{{1, 0, 0}, 0.5},
                       .transform = RigidTransform{{Vec3{0, -1, 0}, Vec3{1, 0, 0}, Vec3{0, 0, 1}}, {1, 2, 3}},
                       .volumes = {{.visible = false,
                                    .transform = RigidTransform{.translation_mm = {7, 8, 9}},
                                    .transfer_function = {.opacity = {{5, 0.5}}},
                                    .isosurface = {30},
                                    .window = Window{6, 3},
                                    .color_map = ColorMap::hot},
                                   {.channel = ChannelStyle{{0, 1, 0}}},
                                   {.labels = Labels{.outline = true}},
                                   {.fusion = Fusion{.opacity = 1}},
                                   {}},
                       .xray_pose = XrayPose{{0, 700, 0}, {4, -300, 5}, {0.5, 0, 0}, {0, 0, -0.25}}};
  EXPECT_EQ(scene, expected);
  EXPECT_EQ(scene_from_json(to_json(scene)), expected);
}

TEST(SceneJson, WritesVersionTwoOnlyForWhatVersionOneLacks) {
  for (const Scene& scene :
       {Scene{.mode = Mode::xray}, Scene{.channel = ChannelStyle{}}, Scene{.transform = RigidTransform{}},
        Scene{.volumes = std::vector<VolumeStyle>(1)}, Scene{.xray_pose = pose_of({})}}) {
    EXPECT_THAT(to_json(scene), testing::HasSubstr("\"format_version\": 2"));
    EXPECT_EQ(scene_from_json(to_json(scene)), scene);
  }
  // Release 1.0 refuses a key that it does not know.
  for (const char* key : {"\"channel\"", "\"transform\"", "\"volumes\"", "\"xray_pose\""})
    EXPECT_THAT(to_json(preset("bone")), testing::Not(testing::HasSubstr(key)));
}

TEST(SceneJson, NamesAWrongValueOfAVolumeATransformOrAPose) {
  const auto pose = [](const std::string& source, const std::string& row_step) {
    return R"("xray_pose": {"detector_center_mm": [0, 0, 0], "column_step_mm": [1, 0, 0], "source_mm": )" + source +
           R"(, "row_step_mm": )" + row_step + "}";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("channel": {"opacity": 2})", "channel.opacity is 2"},
      {R"("transform": {"rotation": [[1, 0, 0], [0, 1, 0]]})", "transform.rotation must be three rows"},
      {R"("transform": {"rotation": [[2, 0, 0], [0, 1, 0], [0, 0, 1]]})", "transform.rotation is no rotation"},
      {R"("transform": {"rotation": [[-1, 0, 0], [0, 1, 0], [0, 0, 1]]})", "transform.rotation is no rotation"},
      {R"("volumes": {})", "volumes must be a list"},
      {R"("volumes": [{}, {"colour": 1}])", "volumes[1].colour"},
      {R"("volumes": [{}, {"channel": {}, "labels": {}}])", "volumes[1] has more than one"},
      {R"("volumes": [{"window": {"width": 0, "level": 0}}])", "volumes[0].window.width"},
      {R"("volumes": [{"transfer_function": {"opacity": [[0, 2]]}}])", "volumes[0].transfer_function.opacity"},
      {R"("volumes": [{"transform": {"translation_mm": [1e31, 0, 0]}}])", "volumes[0].transform.translation_mm"},
      {R"("volumes": [{"labels": {"opacity": -1}}])", "volumes[0].labels.opacity"},
      {R"("volumes": [{"fusion": {"opacity": 2}}])", "volumes[0].fusion.opacity"},
      {R"("xray_pose": {"source_mm": [0, 0, 0]})", "xray_pose must be"},
      {pose("[0, 9, 0]", "[0, 0, 0]"), "xray_pose.row_step_mm has no length"},
      {pose("[0, 9, 0]", "[1, 0, 1]"), "not perpendicular"},
      {pose("[5, 0, 5]", "[0, 0, 1]"), "source in the plane of its detector"}};
  for (const auto& [json, message] : cases) EXPECT_THAT(reading("{" + json + "}"), throws<InvalidArgument>(message));
  EXPECT_THAT([] { validate({.volumes = std::vector<VolumeStyle>(max_volumes + 1)}); },
              throws<Unsupported>("the limit is 32"));
}

TEST(SceneJson, NamesAWrongValueOfAModeACutOrALayer) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("slab": {"mode": "iso"})", "slab.mode"},
      {R"("slab": {"thickness_mm": -1})", "slab.thickness_mm"},
      {R"("color_map": "jet")", "color_map"},
      {R"("cinematic": {"samples": 0})", "cinematic.samples"},
      {R"("crop": {"low_mm": [0, 0, 0]})", "crop"},
      {R"("crop": {"low_mm": [0, 0, 0], "high_mm": [1, 0, 1]})", "crop.high_mm"},
      {R"("clip_planes": [{"point_mm": [0, 0, 0], "normal": [0, 0, 0]}])", "clip_planes"},
      {R"("labels": {"styles": [{"label": 3}, {"label": 3}]})", "labels.styles"},
      {R"("labels": {"styles": [{"label": 1, "colour": "#FFFFFF"}]})", "labels.styles[0].colour"},
      {R"("fusion": {"opacity": 2})", "fusion.opacity"},
      {R"("supersampling": 5)", "supersampling"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { return scene_from_json("{" + wrong.first + "}"); }, throws<InvalidArgument>(wrong.second));
  }
}

TEST(SceneJson, KeepsWhatTheTextLeavesOutAndToleratesWindowsEditors) {
  Scene expected = preset("bone");
  expected.camera.zoom = 3;
  expected.window.reset();
  EXPECT_EQ(
      scene_from_json("\xEF\xBB\xBF{\r\n// closer\r\n\"camera\": {\"zoom\": 3}, \"window\": null}\r\n", preset("bone")),
      expected);
}

TEST(SceneJson, GivesBackAnySceneExactly) {
  EXPECT_EQ(scene_from_json(to_json({}), preset("lung")), Scene{});
  EXPECT_THAT(to_json({}), testing::HasSubstr("\"format_version\": 1"));
  EXPECT_TRUE(rc::check([] {
    const auto share = [] { return *rc::gen::resize(100, rc::gen::inRange(1, 1'000'003)) / 1'000'003.0; };
    Scene scene{.camera = {.direction = {share(), -share(), share()}, .zoom = share() + 1}, .step_mm = share()};
    double value = -1e9 * share();
    for (int points = *rc::gen::inRange(0, 6); points > 0; --points) {
      scene.transfer_function.opacity.push_back({value += share(), share()});
      scene.transfer_function.color.push_back({value += share(), {share(), share(), share()}});
    }
    if (share() < 0.5) scene.background.reset();
    if (share() < 0.5) scene.window = Window{share(), value};
    if (share() < 0.5) scene.camera.target_mm = Vec3{value, share(), 0};
    RC_ASSERT(scene_from_json(to_json(scene)) == scene);
  }));
}

TEST(SceneJson, NamesTheKeyThatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"camera": {"zom": 2}})", R"(no key "camera.zom"; use projection, direction)"},
      {R"({"camera": {"zoom": "2"}})", "camera.zoom must be a number"},
      {R"({"camera": {"up": [0, 1]}})", "camera.up must be [x, y, z]"},
      {R"({"mode": "sonar"})", R"(mode: there is no mode "sonar")"},
      {R"({"size": [1.5, 2]})", "size[0] must be a whole number"},
      {R"({"step_mm": 0})", "step_mm is 0"},
      {R"({"window": {"width": 5}})", "window must be"},
      {R"({"background": "#12345G"})", "background: "},
      {R"({"transfer_function": {"opacity": [[0, 2]]}})", "transfer_function.opacity is 2"},
      {R"({"transfer_function": {"opacity": [[5, 0], [1, 1]]}})", "ascending"},
      {R"({"transfer_function": {"color": [[0, [255, 0, 0]]]}})", "transfer_function.color is 255"},
      {"{\n\"mode\": }", "line 2"},
      {R"({"step_mm": 1e999})", "not valid JSON"},
      {"", "not valid JSON"},
      {"\xFF\xFE{", "UTF-16"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "a scene must be a JSON object"}};
  for (const auto& [json, message] : cases) EXPECT_THAT(reading(json), throws<InvalidArgument>(message));
  EXPECT_THAT(reading(R"({"format_version": 3, "novelty": 1})"), throws<Unsupported>("later release"));
  EXPECT_THAT(reading(std::string(max_scene_bytes + 1, ' ')), throws<Unsupported>("4 MiB"));
}

TEST(Presets, EachCtPresetShowsItsTissueAndNotAir) {
  const Renderer renderer({.backend = Backend::cpu});
  const auto alpha = [&](std::string_view name, double hounsfield) {
    Scene scene = preset(name);
    scene.size = {1, 1};
    scene.background.reset();
    return middle_alpha(
        renderer.render(constant_stack(VoxelType::int16, {1, 1, 1}, {.spacing_mm = {40, 40, 40}}, hounsfield), scene));
  };
  for (const auto& [name, tissue, other] : {std::tuple{"bone", 700, 50},
                                            {"soft-tissue", 50, -100},
                                            {"vessels", 300, 50},
                                            {"lung", -800, 50},
                                            {"skin", 0, -800},
                                            {"muscle", 60, -100},
                                            {"clean-bone", 700, 200},
                                            {"angiography", 300, 100}}) {
    EXPECT_GT(alpha(name, tissue), 0.2) << name;
    EXPECT_EQ(alpha(name, other), 0) << name;
    EXPECT_EQ(alpha(name, -1000), 0) << name;
  }
  EXPECT_EQ(preset("auto"), Scene{});
  EXPECT_EQ(default_preset({.modality = "CT", .unit = "HU"}), "bone");
  EXPECT_EQ(default_preset({.modality = "MR"}), "auto");
  EXPECT_THAT([] { return preset("bones"); }, throws<InvalidArgument>("auto, bone, soft-tissue, vessels, lung, skin"));
}

TEST(AutomaticScene, PartsTheSubjectFromItsBackgroundAndIgnoresPaddingAndOutliers) {
  Stack stack = stack_of(VoxelType::float32, {20, 20, 20}, centred({20, 20, 20}), [](Vec3 p) {
    if (p == Vec3{0.5, 0.5, 0.5}) return double{INFINITY};
    return p.x < -7 ? -32'768 : length(p) < 6 ? 900 + 10 * p.y : 100 + p.z;
  });
  stack.edit().set_metadata({.padding_value = -32'768});
  const Scene scene = resolved({}, stack);
  const OpacityPoint foot = scene.transfer_function.opacity.front();
  EXPECT_EQ(foot.opacity, 0);
  EXPECT_GT(foot.value, 110);
  EXPECT_LT(foot.value, 840);
  EXPECT_NEAR(scene.window->level - scene.window->width / 2, 90.5, 1);
  EXPECT_NEAR(scene.window->level + scene.window->width / 2, 955, 1);
}

TEST(AutomaticScene, ChoosesEachVolumesStyleFromItsOwnValues) {
  const auto ramp = [](double slope) {
    return stack_of(VoxelType::float32, {8, 8, 8}, {}, [=](Vec3 p) { return slope * (p.x + p.z); });
  };
  const Scene scene = resolved({.mode = Mode::mip}, ramp(1), {.volumes = {{ramp(100)}}});
  ASSERT_EQ(scene.volumes.size(), 1U);
  EXPECT_NEAR(scene.volumes[0].window.value().width, 100 * scene.window.value().width, 1);
  EXPECT_FALSE(scene.volumes[0].transfer_function.opacity.empty());
  EXPECT_EQ(scene_from_json(to_json(scene)), scene);
}

TEST(AutomaticScene, FindsOneVoxelInAnEmptyVolume) {
  Stack stack = Stack::allocate(VoxelType::uint8, {200, 200, 50});
  stack.edit().voxels<std::uint8_t>(31)[12'345] = 7;
  EXPECT_EQ(resolved({}, stack).window, (Window{7, 3.5}));
}

TEST(AutomaticScene, ShowsEveryLabelOfALabelMap) {
  const Stack stack = stack_of(VoxelType::uint8, {32, 32, 32}, centred({32, 32, 32}), [](Vec3 p) {
    return length(p - Vec3{8, 0, 0}) < 7 ? 90 : length(p + Vec3{8, 0, 0}) < 7 ? 1 : 0;
  });
  const Scene scene{.size = {32, 32},
                    .camera = {.projection = Projection::orthographic, .height_mm = 32},
                    .background = std::nullopt};
  const Frame frame = Renderer({.backend = Backend::cpu}).render(stack, scene);
  EXPECT_GT(pixel(frame, 8, 16)[3], 250);
  EXPECT_GT(pixel(frame, 24, 16)[3], 250);
  EXPECT_EQ(pixel(frame, 16, 2)[3], 0);
}

TEST(AutomaticScene, ShowsASmallBrightObjectAndNotTheNoiseAroundIt) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(100, 10);
  // The bead is 0.05% of the volume.
  const Stack stack = stack_of(VoxelType::uint16, {40, 40, 40}, centred({40, 40, 40}),
                               [&](Vec3 p) { return noise(random) + (length(p) < 2 ? 200 : 0); });
  const OpacityPoint foot = resolved({}, stack).transfer_function.opacity.front();
  EXPECT_GT(foot.value, 100 + 5 * 10);
  EXPECT_LT(foot.value, 300 - 5 * 10);
}

TEST(AutomaticScene, IsWhatTheRendererDrawsAlsoForAConstantVolume) {
  const Renderer renderer({.backend = Backend::cpu});
  for (const double slope : {0.0, 1e-6, 1e6}) {
    const Stack stack = stack_of(VoxelType::float32, {12, 12, 12}, {}, [&](Vec3 p) { return slope * (p.x + p.z); });
    for (const Mode mode : {Mode::composite, Mode::mip}) {
      const Scene scene{.mode = mode, .size = {16, 16}};
      const Frame frame = renderer.render(stack, scene);
      EXPECT_GT(lit_pixels(frame), 50);
      EXPECT_EQ(largest_difference(frame, renderer.render(stack, scene_from_json(to_json(resolved(scene, stack))))), 0);
    }
  }
}

TEST(AutomaticScene, StaysValidForAnExtremeCameraAndExtremeValues) {
  Stack stack = stack_of(VoxelType::uint8, {4, 4, 4}, {}, [](Vec3 p) { return p.x; });
  EXPECT_NO_THROW(validate(resolved({.camera = {.target_mm = Vec3{1e30, 0, 0}}}, stack)));
  stack.edit().set_rescale({.slope = 1e-35});
  EXPECT_NO_THROW(validate(resolved({}, stack, {.fused = stack})));
}

TEST(AutomaticScene, RefusesSlicesThatAreStrewnOverBillionsOfPixels) {
  const Stack stack =
      Stack::allocate(VoxelType::uint8, {4, 3, 3},
                      {.spacing_mm = {1, 1e-30, 1}, .slice_positions_mm = {{0, 0, 0}, {0, 0.5, 1}, {0, 1, 4}}});
  EXPECT_THAT(
      [&] {
        return Renderer({.backend = Backend::cpu}).render(stack, {.size = {3, 2}});
      },
      throws<Unsupported>("to the side of each other"));
}

TEST(SceneJson, RefusesAKeyThatIsGivenTwice) {
  EXPECT_THAT([] { return scene_from_json(R"({"mode": "mip", "slab": {"mode": "mip"}, "mode": "iso"})"); },
              throws<InvalidArgument>("\"mode\" twice"));
}

}  // namespace
}  // namespace lamina::test
