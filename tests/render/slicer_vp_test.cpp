#include "lamina/slicer_vp.hpp"

#include "support/support.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;

const std::vector<std::string> sample{
    "1", "1", "0.9", "0.1", "0.3", "12", "6 -1000 0 100 0 400 0.75", "4 0 0.25 80 1", "8 100 1 0 0 4e+02 1 0.5 0.25"};

std::string vp(int changed_line = 0, const std::string& to = "", const std::string& line_end = "\n") {
  std::string text;
  for (int i = 0; i < 9; ++i) text += (i + 1 == changed_line ? to : sample[i]) + line_end;
  return text;
}

TEST(SlicerVp, ReadsEachLineAndKeepsTheRestOfTheScene) {
  const Scene scene = scene_from_slicer_vp(vp(), {.size = {30, 20}, .transfer_function = {.opacity_distance_mm = 7}});
  EXPECT_EQ(scene.lighting, (Lighting{.ambient = 0.1, .diffuse = 0.9, .specular = 0.3, .specular_power = 12}));
  EXPECT_EQ(scene.transfer_function, (TransferFunction{.opacity = {{-1000, 0}, {100, 0}, {400, 0.75}},
                                                       .color = {{100, {1, 0, 0}}, {400, {1, 0.5, 0.25}}},
                                                       .opacity_distance_mm = 1,
                                                       .gradient_opacity = {{0, 0.25}, {80, 1}}}));
  EXPECT_EQ(scene.size, (Size{30, 20}));
  EXPECT_FALSE(scene_from_slicer_vp(vp(2, "0")).lighting.enabled);
  EXPECT_THAT(scene_from_slicer_vp(vp(8, "4 0 1 255 1")).transfer_function.gradient_opacity, ElementsAre());
}

TEST(SlicerVp, ReadsTheSameHoweverTheTextWasSaved) {
  const Scene plain = scene_from_slicer_vp(vp());
  for (const char* line_end : {"\r\n", "\r", " \t\n\n", " => what the line means\n"}) {
    EXPECT_EQ(scene_from_slicer_vp("\xEF\xBB\xBF" + vp(0, "", line_end)), plain) << line_end;
  }
  EXPECT_EQ(scene_from_slicer_vp(vp(7, "6 400 0.75 -1000 0 100 0")), plain);
}

TEST(SlicerVp, NamesTheLineThatIsWrong) {
  const auto reading = [](const std::string& text) { return [=] { return scene_from_slicer_vp(text); }; };
  EXPECT_THAT(reading(vp(3, "0,9")), throws<InvalidArgument>("line 3 (diffuse) has \"0,9\""));
  EXPECT_THAT(reading(vp(7, "6 0 0 100 1")), throws<InvalidArgument>("line 7 (scalar opacity) announces 6"));
  EXPECT_THAT(reading(vp(3, "\xB5m\u2028")), throws<InvalidArgument>("has \"\uFFFDm \""));
  EXPECT_THAT(reading(vp(7, "0")), throws<InvalidArgument>("has no points"));
  EXPECT_THAT(reading(vp(8, "2 nan 1")), throws<InvalidArgument>("line 8"));
  EXPECT_THAT(reading(vp(9, "3 0 1 1")), throws<InvalidArgument>("each point takes 4"));
  EXPECT_THAT(reading(vp(9, "4 0 255 0 0")), throws<InvalidArgument>("has 255 where 0 to 1"));
  EXPECT_THAT(reading(vp(9, "")), throws<InvalidArgument>("this has 8"));
  EXPECT_THAT(reading(vp() + "1"), throws<InvalidArgument>("line 10"));
  EXPECT_THAT(reading("{\"volumeProperties\": []}"), throws<Unsupported>("JSON"));
}

}  // namespace
}  // namespace lamina::test
