#include "lamina/save.hpp"

#include <rapidcheck.h>

#include "fixture.hpp"
#include "lamina/label_maps.hpp"

namespace lamina::test {
namespace {

using Saving = IoTest;

constexpr std::array endings{".nii", ".NII.gz", ".nrrd", ".seg.nrrd", ".mha", ".tif"};

TEST(Saved, VolumesComeBackByteForByteAndInPlace) {
  const auto property = [] {
    const auto type = static_cast<VoxelType>(*rc::gen::resize(100, rc::gen::inRange(0, 6)));
    const Extent extent{*rc::gen::inRange(1, 6), *rc::gen::inRange(1, 6), *rc::gen::inRange(1, 4)};
    const std::string ending = *rc::gen::elementOf(endings);
    const double angle = *rc::gen::resize(100, rc::gen::inRange(0, 7));
    const Vec3 x{std::cos(angle), 0, std::sin(angle)};
    const Geometry geometry{.spacing_mm = {0.3, 0.004, 7},
                            .origin_mm = {-5, 6, 70},
                            .x_axis = x,
                            .z_axis = cross(x, {0, 1, 0}) * (ending == ".tif" ? 1 : *rc::gen::element(1, -1))};
    std::vector<Stack> frames;
    for (int frame = *rc::gen::inRange(0, type == VoxelType::rgb8 ? 1 : 3); frame >= 0; --frame)
      frames.push_back(stack_with(type, extent, geometry, [&](int i) { return (i * 7 + frame) % 120; }));
    const TempFolder place;
    RC_ASSERT(save(place / ("v" + ending), frames).size() ==
              (ending == ".tif" ? 1U : 0U) + (frames.size() > 1 ? 1 : 0));
    const Snapshot back = load(place / ("v" + ending), {.frame = static_cast<int>(frames.size()) - 1}).stack.snapshot();
    const Snapshot own = frames.back().snapshot();
    RC_ASSERT(back.extent() == extent && back.voxel_type() == type);
    for (int z = 0; z < extent.depth; ++z)
      RC_ASSERT(std::memcmp(back.slices()[z].data, own.slices()[z].data,
                            extent.width * extent.height * voxel_bytes(type)) == 0);
    RC_ASSERT(length(back.placement().spacing_mm() - geometry.spacing_mm) < 1e-5);
    for (int i = 0; i < 8 && ending != ".tif"; ++i)
      RC_ASSERT(length(back.placement().corners_mm()[i] - own.placement().corners_mm()[i]) < 1e-4);
  };
  EXPECT_TRUE(rc::check(property));
}

TEST_F(Saving, AppliesTheRescaleInTheSmallestTypeThatLosesNothing) {
  for (const auto& [rescale, type] : {std::pair{Rescale{1, -1024}, VoxelType::int16},
                                      {{300, 0}, VoxelType::uint16},
                                      {{0.5, 0}, VoxelType::float32},
                                      {{1000, 0}, VoxelType::float32}}) {
    Stack stack = stack_with(VoxelType::uint8, {1, 1, 2}, {}, [](int i) { return 100 + 100 * i; });
    stack.edit().set_rescale(1, rescale);
    static_cast<void>(save(folder() / "v.nrrd", stack));
    const Stack back = load(folder() / "v.nrrd").stack;
    EXPECT_THAT(values_of(back), ElementsAre(100, rescale.apply(200)));
    EXPECT_EQ(back.voxel_type(), type);
  }
}

TEST_F(Saving, ResamplesUnevenSlicesAndKeepsLabelsWhole) {
  Stack stack =
      stack_with(VoxelType::uint8, {1, 1, 4}, {.slice_positions_mm = {{0, 0, 0}, {0, 0, 1}, {0, 0, 4}, {0, 0, 7}}},
                 [](int i) { return 10 + 30 * i; });
  EXPECT_THAT(save(folder() / "v.mha", stack),
              ElementsAre(HasSubstr("resampled to 1 x 1 x 8 voxels, with slices 1 mm apart")));
  EXPECT_THAT(values_of(load(folder() / "v.mha").stack), ElementsAre(10, 40, 50, 60, 70, 80, 90, 100));
  const std::vector<LabelInfo> labels{{40, "Liver", Rgb8{1, 2, 3}}};
  stack.edit().set_metadata({.labels = labels});
  static_cast<void>(save(folder() / "v.seg.nrrd", stack));
  const Stack back = load(folder() / "v.seg.nrrd").stack;
  EXPECT_THAT(values_of(back), ElementsAre(10, 40, 40, 70, 70, 70, 100, 100));
  EXPECT_EQ(back.metadata().labels, labels);
}

TEST_F(Saving, WritesTheFieldsOfASlicerSegmentation) {
  Stack stack = stack_with(VoxelType::uint8, {100, 50, 40}, {}, [](int i) { return i == 7 ? 1 : i == 9000 ? 5 : 0; });
  stack.edit().set_metadata({.labels = {{1, "left lobe", Rgb8{255, 0, 51}}, {5, ""}}});
  EXPECT_THAT(save(folder() / "v.seg.nrrd", stack), testing::IsEmpty());
  const std::string file = read_file(folder() / "v.seg.nrrd");
  EXPECT_LT(file.size(), 10'000U);
  for (const char* line : {"encoding: gzip", "Segment0_ID:=Segment_1", "Segment0_Name:=left lobe", "Segment0_Layer:=0",
                           "Segment0_Color:=1 0 0.2", "Segment1_LabelValue:=5", "Segment1_Extent:=0 99 0 49 0 39",
                           "Segmentation_MasterRepresentation:=Binary labelmap"})
    EXPECT_THAT(file, HasSubstr(std::string("\n") + line + "\n"));
  const Stack back = load(folder() / "v.seg.nrrd").stack;
  EXPECT_EQ(values_of(back), values_of(stack));
  EXPECT_THAT(back.metadata().labels,
              ElementsAre(LabelInfo{1, "left lobe", Rgb8{255, 0, 51}}, LabelInfo{5, "label 5", color_of({5})}));
}

TEST_F(Saving, RefusesToFillAGapThatDwarfsTheScan) {
  const Stack stack = Stack::allocate(VoxelType::uint8, {12, 10, 4},
                                      {.slice_positions_mm = {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}, {0, 0, 1e6}}});
  EXPECT_THAT([&] { return save(folder() / "v.nrrd", stack); }, throws<Unsupported>("limit of 64 times its own"));
  EXPECT_TRUE(is_empty(folder()));
}

TEST_F(Saving, LosesNoFrameThatLiesElsewhere) {
  const std::array frames{stack_with(VoxelType::uint8, {1, 1, 1}, {}, [](int) { return 1; }),
                          stack_with(VoxelType::uint8, {1, 1, 1}, {.origin_mm = {2, 0, 0}}, [](int) { return 9; })};
  EXPECT_THAT(save(folder() / "v.nii", frames), ElementsAre(HasSubstr("different places"), HasSubstr("much time")));
  EXPECT_THAT(values_of(load(folder() / "v.nii", {.frame = 1}).stack), ElementsAre(1, 1, 9));
}

TEST_F(Saving, WarnsThatAnAssumedSpacingAndOrientationAreWrittenAsIfKnown) {
  const Stack stack =
      Stack::allocate(VoxelType::uint8, {2, 2, 2}, {}, {.has_spacing = false, .has_orientation = false});
  EXPECT_THAT(save(folder() / "v.nii", stack), ElementsAre(HasSubstr("voxel size"), HasSubstr("patient orientation")));
}

TEST_F(Saving, DoesNotMirrorATiff) {
  const Stack stack = stack_with(VoxelType::uint8, {1, 1, 3}, {.z_axis = Vec3{0, 0, -1}}, [](int i) { return i; });
  EXPECT_THAT(save(folder() / "v.tif", stack), ElementsAre(HasSubstr("reversed")));
  EXPECT_THAT(values_of(load(folder() / "v.tif").stack), ElementsAre(2, 1, 0));
}

TEST_F(Saving, LeavesAnEarlierFileAsItWasIfItFails) {
  const std::filesystem::path path = write("v.nii", "earlier");
  std::stop_source source;
  const SaveOptions options{.stop = source.get_token(), .progress = [&](const Progress& now) {
                              if (now.done == 2) source.request_stop();
                            }};
  EXPECT_THROW(static_cast<void>(save(path, Stack::allocate(VoxelType::uint8, {2, 2, 9}), options)), Cancelled);
  EXPECT_THAT(
      [&] {
        return save(path, Stack::allocate(VoxelType::uint8, {40'000, 1, 1}));
      },
      throws<Unsupported>("32,767"));
  EXPECT_THAT(
      [&] {
        return save(folder() / "v.dcm", Stack::allocate(VoxelType::uint8, {1, 1, 1}));
      },
      throws<InvalidArgument>(".nrrd"));
  EXPECT_EQ(read_file(path), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder()), {}), 1);
}

}  // namespace
}  // namespace lamina::test
