// Frames of pyramids: which level and which chunks they read, and that they look as the whole level does.
#include <random>

#include "lamina/lasso.hpp"
#include "pictures.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int finest_side = 64;
constexpr int chunk_side = 8;

// Three levels of waves, each with its own phase. It gives exactly the voxels that are asked for, and notes the part.
class WavePyramid : public Pyramid {
 public:
  explicit WavePyramid(std::uint64_t cache = 1 << 30) : cache_(cache) {
    for (int level = 0; level < 3; ++level) {
      const Extent extent{finest_side >> level, finest_side >> level, finest_side >> level};
      levels_.push_back({extent, centred(extent, 1 << level), {chunk_side, chunk_side, chunk_side}});
    }
  }

  [[nodiscard]] std::span<const Level> levels() const override { return levels_; }
  [[nodiscard]] VoxelType voxel_type() const override { return VoxelType::uint8; }
  [[nodiscard]] Metadata metadata() const override { return {}; }
  [[nodiscard]] std::uint64_t cache_bytes() const override { return cache_; }
  [[nodiscard]] bool is_cached(const PyramidPart& part) const override { return part.level == cached_level; }

  [[nodiscard]] Stack read(const PyramidPart& part, int /*threads*/, const std::stop_token& /*stop*/) const override {
    last = part;
    const Level& level = levels_[part.level];
    const Placement whole(level.geometry, level.extent);
    const Level taken = level_of_part(level, part);
    std::vector<bool> is_needed(std::size_t{finest_side} * finest_side * finest_side / chunk_side);
    const auto chunk_of = [](Index voxel) {
      return (voxel.z / chunk_side * chunk_side + voxel.y / chunk_side) * chunk_side + voxel.x / chunk_side;
    };
    for (const Box& box : chunk_boxes(level, part)) is_needed[chunk_of(box.first)] = true;
    return stack_of(VoxelType::uint8, taken.extent, taken.geometry, [&](Vec3 p) {
      const double wave = 125 + 120 * std::sin(p.x / 5 + part.level) * std::cos(p.y / 7) * std::cos(p.z / 6);
      return is_needed[chunk_of(whole.voxel_at(p).value())] ? wave : 0;
    });
  }

  [[nodiscard]] Stack whole(int level) const { return read({level, {{}, levels_[level].extent}}, 0, {}); }

  mutable PyramidPart last;
  int cached_level = -1;

 private:
  std::uint64_t cache_;
  std::vector<Level> levels_;
};

// One level whose stored numbers follow a formula. As a cache would, it gives the same stack for the same box again.
class OneLevelPyramid : public Pyramid {
 public:
  OneLevelPyramid(Extent extent, const Geometry& geometry, std::function<double(Vec3)> stored)
      : level_{extent, geometry, {chunk_side, chunk_side, chunk_side}}, stored_(std::move(stored)) {}

  [[nodiscard]] std::span<const Level> levels() const override { return {&level_, 1}; }
  [[nodiscard]] VoxelType voxel_type() const override { return VoxelType::uint8; }
  [[nodiscard]] Metadata metadata() const override { return {}; }
  [[nodiscard]] std::uint64_t cache_bytes() const override { return 1 << 30; }
  [[nodiscard]] bool is_cached(const PyramidPart& /*part*/) const override { return false; }

  [[nodiscard]] Stack read(const PyramidPart& part, int /*threads*/, const std::stop_token& /*stop*/) const override {
    if (!last_ || last_->first != part.box) {
      const Level taken = level_of_part(level_, part);
      last_.emplace(part.box, stack_of(VoxelType::uint8, taken.extent, taken.geometry, stored_));
    }
    return last_->second;
  }

 private:
  Level level_;
  std::function<double(Vec3)> stored_;
  mutable std::optional<std::pair<Box, Stack>> last_;
};

Stack constant_pyramid(Extent extent, double stored) {
  return Stack::of(std::make_shared<OneLevelPyramid>(extent, centred(extent), [=](Vec3 /*point*/) { return stored; }));
}

// From above, with pixels of this size.
Scene scene_with_pixels(Mode mode, double pixel_mm) {
  Scene scene = grey_scene(mode);
  scene.size = {8, 8};
  scene.camera.look_at_plane("xy");
  scene.camera.height_mm = 8 * pixel_mm;
  return scene;
}

LevelReport level_drawn(const std::shared_ptr<WavePyramid>& pyramid, const Scene& scene,
                        const FrameOptions& options = {}) {
  return Renderer({.backend = Backend::cpu}).render(Stack::of(pyramid), scene, options).report().pyramid.value();
}

TEST(PyramidLevels, AreTheCoarsestWhoseVoxelsAreAboutAPixel) {
  const auto pyramid = std::make_shared<WavePyramid>();
  for (const auto& [pixel_mm, level] : {std::pair(0.1, 0), {1.0, 0}, {1.6, 0}, {2.0, 1}, {3.0, 1}, {4.0, 2}, {50.0, 2}})
    EXPECT_EQ(level_drawn(pyramid, scene_with_pixels(Mode::slice, pixel_mm)).level, level) << pixel_mm;
}

TEST(PyramidLevels, ASliceOnVoxelCentresReadsJustItsVoxels) {
  const auto pyramid = std::make_shared<WavePyramid>();
  Scene scene = scene_with_pixels(Mode::slice, 1);
  scene.camera.target_mm = {10, 0, 7.5};
  level_drawn(pyramid, scene);
  EXPECT_EQ(pyramid->last.box, (Box{{38, 28, 39}, {8, 8, 1}}));
  scene.camera.target_mm = {200, 0, 0};
  level_drawn(pyramid, scene);
  EXPECT_TRUE(chunk_boxes(pyramid->levels()[0], pyramid->last).empty());
}

TEST(PyramidLevels, AnObliqueSliceLeavesOutTheChunksBesideIt) {
  const auto pyramid = std::make_shared<WavePyramid>();
  Scene scene = grey_scene(Mode::slice);
  scene.size = {100, 100};
  scene.camera.look_at_plane(Vec3{1, 1, 0});
  level_drawn(pyramid, scene);
  // The diagonal's 8 columns of chunks, and the 14 that touch it at an edge.
  EXPECT_EQ(chunk_boxes(pyramid->levels()[0], pyramid->last).size(), 22 * 8);
}

TEST(PyramidLevels, GiveWayToTheCachesBoundAndAtLastToAStride) {
  Scene scene = grey_scene(Mode::mip);
  scene.size = {64, 64};
  const LevelReport halved = level_drawn(std::make_shared<WavePyramid>(2 * 32 * 32 * 32), scene);
  EXPECT_THAT((std::array{halved.level, halved.best_level, halved.sharp_level, halved.stride}),
              ElementsAre(1, 1, 0, 1));
  const auto tiny = std::make_shared<WavePyramid>(2 * 8 * 8 * 8);
  const FrameReport report = Renderer({.backend = Backend::cpu}).render(Stack::of(tiny), scene).report();
  EXPECT_EQ(tiny->last.stride, (Index{2, 2, 2}));
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("one voxel in 2")));
}

TEST(PyramidLevels, AMovingCameraGetsWhatIsCachedOrTheCoarsest) {
  const auto pyramid = std::make_shared<WavePyramid>();
  const Scene scene = scene_with_pixels(Mode::slice, 1);
  EXPECT_EQ(level_drawn(pyramid, scene, {.may_reduce = true}).level, 2);
  EXPECT_EQ(level_drawn(pyramid, scene, {.finest_level = 1}).level, 1);
  pyramid->cached_level = 1;
  const LevelReport report = level_drawn(pyramid, scene, {.may_reduce = true});
  EXPECT_EQ(std::pair(report.level, report.best_level), std::pair(1, 0));
}

TEST(PyramidStack, HasTheVoxelsOfLevelZeroAndCannotBeChanged) {
  const auto pyramid = std::make_shared<WavePyramid>();
  const Snapshot whole = pyramid->whole(0).snapshot();
  Stack stack = Stack::of(pyramid);
  EXPECT_EQ(stack.snapshot().value({3, 40, 17}), whole.value({3, 40, 17}));
  EXPECT_EQ(pyramid->last.box.extent.voxel_count(), 1);
  EXPECT_EQ(stack.snapshot().slice(17).row(40)[3], whole.slice(17).row(40)[3]);
  EXPECT_EQ(overview_of(stack, 40'000).extent().width, 32);
  EXPECT_EQ(overview_of(stack, 600).extent(), (Extent{8, 8, 8}));
  EXPECT_THROW(stack.edit().set_rescale({2, 0}), InvalidArgument);
}

TEST(PyramidStack, CanBeCutByALassoEvenIfWiderThanASlice) {
  const Lasso triangle{{{-9, -9, 0}, {9, -9, 0}, {0, 9, 0}}, {0, 0, 1}};
  const Snapshot mask = lasso_mask(constant_pyramid({100'000, 2, 1}, 1), triangle).snapshot();
  ASSERT_EQ(mask.extent(), (Extent{50'000, 1, 1}));
  EXPECT_EQ(mask.value({25'000, 0, 0}), 0);
  EXPECT_EQ(mask.value({25'010, 0, 0}), 1);
}

class Pyramids : public OnEachBackend {};
LAMINA_ON_EACH_FAST_BACKEND(Pyramids);

TEST_P(Pyramids, AnyViewLooksAsThatOfItsWholeLevel) {
  const auto pyramid = std::make_shared<WavePyramid>();
  const std::array wholes{pyramid->whole(0), pyramid->whole(1), pyramid->whole(2)};
  std::mt19937 random(19);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto point = [&](double reach) {
    return Vec3{between(-reach, reach), between(-reach, reach), between(-reach, reach)};
  };
  for (int round = 0; round < 24; ++round) {
    const Mode mode = std::array{Mode::slice, Mode::mip, Mode::composite}.at(round % 3);
    Scene scene = mode == Mode::composite ? plain_scene({{140, 0}, {250, 0.2}}) : grey_scene(mode);
    scene.size = {14, 10};
    scene.lighting.enabled = true;
    scene.camera = {round % 2 == 0 ? Projection::orthographic : Projection::perspective,
                    point(1),
                    {0, 0, 1},
                    point(20),
                    between(5, 120)};
    scene.camera.height_mm = between(5, 50);
    scene.camera.shift_right = between(-0.3, 0.3);
    scene.camera.shift_up = between(-0.3, 0.3);
    scene.slab = {round % 6 == 0 ? 5.0 : 0.0, Mode::mip};
    if (round % 4 == 1) scene.clip_planes = {{point(10), point(1)}};
    if (round % 5 == 2) scene.transform = {{{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}}, point(9)};
    const Frame frame = render(Stack::of(pyramid), scene);
    // The samples along a ray lie elsewhere in a part, as they are counted from its middle.
    EXPECT_GT(psnr_db(frame, render(wholes.at(frame.report().pyramid.value().level), scene)), 36) << to_json(scene);
  }
}

TEST_P(Pyramids, ShowEachEditOfTheirMetadataAndAreNotUploadedAgain) {
  Stack stack = constant_pyramid({8, 8, 2}, 55);
  const Scene scene = scene_with_pixels(Mode::mip, 1);
  stack.edit().set_metadata({.inverted = true});
  EXPECT_THAT(middle_pixel(render(stack, scene))[0], near(200));
  stack.edit().set_metadata({.window = Window{10, 5}});
  EXPECT_THAT(middle_pixel(render(stack, scene))[0], near(55));
  EXPECT_EQ(render(stack, scene).report().upload.value_or(UploadReport{}).bytes_in, 0U);
}

TEST_P(Pyramids, ALabelThatFillsThePictureHasNoOutlineAtItsEdge) {
  const Extent extent{32, 32, 1};
  Scene scene = scene_with_pixels(Mode::slice, 1);
  scene.volumes = {{.labels = Labels{.outline = true}}};
  const Frame frame = render(constant_stack(VoxelType::uint8, extent, centred(extent), 0), scene,
                             {.layers = {.volumes = {{constant_pyramid(extent, 1)}}}});
  for (int i = 0; i < 8; ++i) EXPECT_THAT(pixel(frame, i, i), ElementsAre(0, 0, 0, 255)) << i;
}

TEST_P(Pyramids, AFlatLabelOnThickSlicesIsLitEvenlyUpToThePicturesEdge) {
  const Extent extent{96, 96, 8};
  const Geometry geometry{.spacing_mm = {1, 1, 8}};
  const auto label = [](Vec3 p) { return p.z > 12 && p.z < 44 ? 1 : 0; };
  Scene scene = scene_with_pixels(Mode::composite, 1);
  scene.lighting.enabled = true;
  scene.transfer_function = {{{0, 0}}, {{0, {1, 1, 1}}}};
  const Stack empty = constant_stack(VoxelType::uint8, extent, geometry, 0);
  const Stack pyramid = Stack::of(std::make_shared<OneLevelPyramid>(extent, geometry, label));
  const Frame frame = render(empty, scene, {.layers = {.labels = pyramid}});
  const Pixel middle = middle_pixel(frame);
  EXPECT_GT(middle[0] + middle[1] + middle[2], 100);
  for (int i = 0; i < 8; ++i)
    EXPECT_THAT(pixel(frame, i, i),
                ElementsAre(near(middle[0], 3), near(middle[1], 3), near(middle[2], 3), near(255, 2)))
        << i;
}

}  // namespace
}  // namespace lamina::test
