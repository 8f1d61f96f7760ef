// Figures with very many labels and channels. Text is checked by whether changing it changes the picture.
#include "lamina/figure.hpp"

#include <numeric>

#include "support/support.hpp"

namespace lamina::test {
namespace {

Drawing figure_of(const Figure& figure, const Stack& stack, const Scene& scene, const Layers& layers) {
  return FigureRenderer(Renderer({.backend = Backend::cpu}), figure, stack, scene, layers).draw(stack, layers);
}

// The bottom quarter of a figure whose first label has this name.
std::vector<std::uint8_t> legend_of(int count, const std::string& first_name, const std::string& pet_unit = "") {
  Stack map =
      Stack::allocate(VoxelType::uint16, {count, 1, 1}, {},
                      {.modality = pet_unit.empty() ? "" : "PT", .unit = pet_unit, .labels = {{1, first_name}}});
  {
    Edit edit = map.edit();
    std::iota(edit.voxels<std::uint16_t>(0).begin(), edit.voxels<std::uint16_t>(0).end(), 1);
  }
  const Scene scene{.mode = Mode::slice, .size = {600, 200}};
  const Bitmap picture = figure_of({}, map, scene, {.labels = map}).picture;
  return {picture.rgba.end() - 4 * 600 * 40, picture.rgba.end()};
}

TEST(Figure, ALegendThatLeavesLabelsOutKeepsWholeNamesAndCountsTheRest) {
  EXPECT_FALSE(legend_of(1000, "structure_A_of_the_left") == legend_of(1000, "structure_B_of_the_left"));
  EXPECT_FALSE(legend_of(1000, "") == legend_of(1001, ""));
  EXPECT_TRUE(legend_of(1000, "") == legend_of(1000, ""));
}

TEST(Figure, TheLegendHasTheSuvMaxOfAStoredOrAConvertedPet) {
  EXPECT_TRUE(legend_of(2, "lesion", "SUV") == legend_of(2, "lesion", "g/ml"));
  EXPECT_FALSE(legend_of(2, "lesion", "SUV") == legend_of(2, "lesion", "Bq/ml"));
}

TEST(Figure, AMagnifiedSliceStaysWithinTheScanAndShowsItsLabel) {
  Stack scan = Stack::allocate(VoxelType::uint8, {20, 20, 1});
  std::ranges::fill(scan.edit().voxels<std::uint8_t>(0), 200);
  Stack map = Stack::allocate(VoxelType::uint8, {20, 20, 1});
  map.edit().voxels<std::uint8_t>(0)[2 * 20 + 2] = 1;
  const Scene scene{.camera = {.zoom = 2}, .window = Window{255, 127.5}};
  const Figure figure{.panels = {{Panel::Kind::axial}}, .size = Size{40, 40}, .legend = false};
  // The panel shows the scan's top left quarter, with four pixels a voxel.
  const Bitmap picture = figure_of(figure, scan, scene, {.labels = map}).picture;
  const auto red_at = [&](int i) { return picture.rgba.at(4 * (40 * i + i)); };
  EXPECT_EQ(red_at(1), 200);
  EXPECT_NE(red_at(10), 200);
  EXPECT_EQ(red_at(20), 200);
}

struct Channels {
  // Channel i is red, with the value 5 i throughout.
  explicit Channels(int count, const std::string& last_name = "last") {
    for (int i = 0; i < count; ++i) {
      const ChannelInfo info{i, i + 1 < count ? "marker" : last_name, {255, 0, 0}, Window{255, 127.5}};
      Stack stack = Stack::allocate(VoxelType::uint8, {2, 2, 2}, {}, {.channel = info});
      for (int z = 0; z < 2; ++z) std::ranges::fill(stack.edit().voxels<std::uint8_t>(z), 5 * i);
      layers.volumes.push_back({stack});
    }
    first = layers.volumes.front().stack;
    layers.volumes.erase(layers.volumes.begin());
  }

  [[nodiscard]] Drawing draw(const Figure& figure) const {
    Scene scene{.mode = Mode::slice, .size = {600, 400}};
    scene.channel = ChannelStyle{{1, 0, 0}};
    return figure_of(figure, first.value(), scene, layers);
  }

  std::optional<Stack> first;
  Layers layers;
};

TEST(Figure, SplitsAllTheChannelsThatASceneCanHave) {
  const int count = 1 + max_volumes;
  const Bitmap picture = Channels(count).draw({.columns = 6, .size = Size{360, 360}, .split_channels = true}).picture;
  for (int i = 0; i < count; ++i)
    EXPECT_NEAR(picture.rgba.at(4 * ((i / 6 * 60 + 40) * 360 + i % 6 * 60 + 30)), 5 * i, 1) << "channel " << i;
}

TEST(Figure, WarnsOfColourBarsThatHaveNoRoomAndListsTheChannelsInstead) {
  const Figure figure{.annotations = {.color_bar = true}};
  const Drawing drawing = Channels(30, "A").draw(figure);
  EXPECT_THAT(drawing.report.warnings, testing::ElementsAre(testing::HasSubstr("colour bars are left out")));
  EXPECT_FALSE(drawing.picture.rgba == Channels(30, "B").draw(figure).picture.rgba);
  EXPECT_THAT(Channels(2).draw(figure).report.warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace lamina::test
