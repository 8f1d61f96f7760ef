// Arrays of values, radiographs, channels and further volumes.
#include <cmath>
#include <cstring>
#include <numbers>

#include "cli/program.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct NpyArray {
  std::string shape;
  std::vector<float> values;
};

class CliVolumes : public ProgramTest {
 protected:
  CliVolumes() {
    write_cube("water.nrrd", {0});
    // Three time points of two channels.
    write_cube("cells.nrrd", {10, 20, 30, 40, 50, 60});
  }

  // A cube of 32 mm about 14,14,14, with one value in each frame.
  void write_cube(const std::string& name, const std::vector<char>& frames) const {
    std::string file = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 8 8 8 " + std::to_string(frames.size()) +
                       "\nspacings: 4 4 4 nan\nkinds: domain domain domain time\nencoding: raw\n\n";
    for (const char value : frames) file.append(512, value);
    write_file(folder / name, file);
  }

  std::string render(const std::string& line) const {  // NOLINT(modernize-use-nodiscard)
    const Outcome outcome = lamina(words("render " + line));
    EXPECT_EQ(outcome.exit_code, 0) << line << "\n" << outcome.err;
    return outcome.out;
  }

  void refuses(const std::string& line, int exit_code, const std::string& text) const {
    const Outcome outcome = lamina(words("render " + line));
    EXPECT_EQ(outcome.exit_code, exit_code) << line;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }

  [[nodiscard]] NpyArray array(const std::string& line) const {
    render(line + " -o out.npy");
    const std::string bytes = read_file(folder / "out.npy");
    const std::size_t open = bytes.find('(', 10);
    const std::size_t start = bytes.find('\n', 10) + 1;
    NpyArray result{bytes.substr(open, bytes.find(')', open) + 1 - open),
                    std::vector<float>((bytes.size() - start) / 4)};
    std::memcpy(result.values.data(), &bytes[start], 4 * result.values.size());
    return result;
  }

  [[nodiscard]] std::array<int, 4> middle(const std::string& line) const {
    render(line + " --size 9x9 -o out.png");
    return read_picture("out.png").middle();
  }

  static auto near(const std::vector<double>& expected, double tolerance = 0.05) {
    return testing::Pointwise(testing::FloatNear(static_cast<float>(tolerance)),
                              std::vector<float>(expected.begin(), expected.end()));
  }
};

TEST_F(CliVolumes, AnArrayHasRowsByColumnsOfRescaledValues) {
  write_scan("scan");
  const NpyArray slice = array("scan --slice 5 --size 3x2 --zoom 2");
  EXPECT_EQ(slice.shape, "(2, 3)");
  EXPECT_THAT(slice.values, near(std::vector<double>(6, 500)));
  const NpyArray sweep = array("scan --movie sweep --plane axial --size 1x1");
  EXPECT_EQ(sweep.shape, "(8, 1, 1)");
  EXPECT_THAT(sweep.values, near({0, 100, 200, 300, 400, 500, 600, 700}));
  refuses("scan -o none.npy", 2, "composite has none");
  refuses("scan -o none.npy --mode mip --contact-sheet", 2, "contact sheet");
  EXPECT_FALSE(exists(folder / "none.npy"));
}

TEST_F(CliVolumes, ARadiographOfWaterGivesTheLengthOfTheRay) {
  EXPECT_THAT(array("water.nrrd --mode xray --ortho --size 1x1").values, near({32}));
  EXPECT_EQ(array("water.nrrd --c-arm 0,0 --size 1x1").shape, "(1, 1)");
  const NpyArray batch = array("water.nrrd --c-arm 0,0 --c-arm -30,0 --c-arm 0,45 --size 1x1 --step 0.1");
  EXPECT_EQ(batch.shape, "(3, 1, 1)");
  EXPECT_THAT(batch.values, near({32, 64 / std::numbers::sqrt3, 32 * std::numbers::sqrt2}, 0.15));
  // The outer rays leave the source at a slope of 20 in 200.
  const double oblique = 32 * std::hypot(1, 0.1);
  EXPECT_THAT(array("water.nrrd --c-arm 0,0 --size 3x1 --source-to-isocenter 100 --source-to-detector 200 "
                    "--detector-pixel 20 --step 0.02")
                  .values,
              near({oblique, 32, oblique}));
  EXPECT_THAT(render("water.nrrd --c-arm 0,0 --size 1x1 --explain-pixel 0,0"),
              testing::ContainsRegex("The integral along the ray is 3[12][.0-9]* mm of water"));
}

TEST_F(CliVolumes, AFileOfPosesGivesALeadingAxisOrNumberedPictures) {
  const auto pose = [](const std::string& end_y) {
    return R"({"source_mm": [14, 100, 14], "column_step_mm": [1, 0, 0], "row_step_mm": [0, 0, -1], )"
           R"("detector_center_mm": [14, )" +
           end_y + ", 14]}";
  };
  write_file(folder / "poses.json", "[" + pose("-100") + "," + pose("22") + "]");
  EXPECT_THAT(array("water.nrrd --poses poses.json --size 1x1").values, near({32, 8}));
  render("water.nrrd --poses poses.json --size 1x1 --window 51,25.5 -o x.png");
  EXPECT_NEAR(read_picture("x-0000.png").middle()[0], 5 * 32, 1);
  EXPECT_NEAR(read_picture("x-0001.png").middle()[0], 5 * 8, 1);
  refuses("water.nrrd --poses poses.json -o x.png --save-scene poses.json", 2, "is an input");
  refuses("water.nrrd --poses poses.json --pick 0,0", 2, "no batch of poses");
  write_file(folder / "bad.json", "[" + pose("22") + "," + pose("100") + "]");
  refuses("water.nrrd --poses bad.json -o x.png", 1, "bad.json: pose 1: ");
  write_file(folder / "bad.json", "{}");
  refuses("water.nrrd --poses bad.json -o x.png", 1, "JSON list");
  refuses("water.nrrd --c-arm 0,0 --mode mip -o x.png", 2, "need --mode xray");
  refuses("water.nrrd --c-arm 0,0 --movie turntable -o x.png", 2, "repeat --c-arm");
}

TEST_F(CliVolumes, ChannelsAddTheirLightAndCountFromTheFrame) {
  const std::string cells = "cells.nrrd --channel 0:#FF0000:0,255 --channel 1:#00FF00:0,85";
  for (const char* mode : {"slice", "mip", "minip", "mean"})
    EXPECT_THAT(middle(cells + " --mode " + mode), ElementsAre(10, 60, 0, 255)) << mode;
  EXPECT_THAT(middle(cells + " --mode mip --frame 2"), ElementsAre(30, 120, 0, 255));
  EXPECT_THAT(middle("cells.nrrd --channel 0:#FF0000:0,10 --channel 1:#00FF00:0,20"),
              ElementsAre(testing::Gt(20), testing::Gt(20), testing::_, 255));
  EXPECT_THAT(middle(cells + " --mode mip --mask water.nrrd"), ElementsAre(0, 0, 0, 255));
  render(cells + " --contact-sheet --size 200x200 -o sheet.png");
  EXPECT_THAT(read_picture("sheet.png").at(50, 50), ElementsAre(10, 60, 0, 255));
  EXPECT_THAT(render(cells + " --mode slice --size 1x1 --pick 0,0"), HasSubstr("value 10, volume 1: 20"));
  refuses(cells + " --frame 5 -o out.png", 1, "--channel 1: there is no frame 6");
  refuses("cells.nrrd --channel 0:#FF0000:5,5 -o out.png", 2, "must be below MAX");
  refuses("cells.nrrd --channel 0:name=DAPI -o out.png", 1, "does not say that it has channels");
  refuses("cells.nrrd --channel #FF0000 -o out.png", 2, "N|NAME[:#RRGGBB]");
}

TEST_F(CliVolumes, AChannelCanBeGivenANameForTheLegend) {
  LAMINA_REQUIRE_REAL_SCANS();
  const auto picture = [&](const char* first, const char* second) {
    const Outcome outcome = lamina({"render", real_scans().value() / "dna-two-channels.tif", "--slice", "0", "--size",
                                    "200x200", "--legend", "--channel", first, "--channel", second, "-o", "out.png"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return read_file(folder / "out.png");
  };
  const std::string named = picture("0:#FF00FF:name=DAPI", "1:name=a:b");
  EXPECT_FALSE(named == picture("0:#FF00FF:name=DNA", "1:name=a:b"));
  EXPECT_FALSE(named == picture("0:#FF00FF:name=DAPI", "1:name=a:c"));
}

TEST_F(CliVolumes, ATimeMovieOfChannelsStepsByTimePoints) {
  const std::string movie = "cells.nrrd --mode mip --size 1x1 --movie time --channel 1:#FF0000 --channel 0:#00FF00";
  const NpyArray times = array(movie);
  EXPECT_EQ(times.shape, "(3, 1, 1, 2)");
  EXPECT_THAT(times.values, near({20, 10, 40, 30, 60, 50}));
  EXPECT_THAT(array(movie + " --channel-count 3").values, near({20, 10, 50, 40}));
  refuses(movie + " --channel-count 4 -o out.npy", 1, "no whole number of time points");
}

TEST_F(CliVolumes, EachVolumeTakesTheFlagsThatFollowIt) {
  const std::string three =
      "cells.nrrd --mode mip --size 1x1 --volume cells.nrrd --volume-mask water.nrrd --volume cells.nrrd "
      "--volume-frame 3";
  EXPECT_THAT(array(three).values,
              ElementsAre(testing::FloatNear(10, 0.05F), testing::IsNan(), testing::FloatNear(40, 0.05F)));
  EXPECT_THAT(
      middle("water.nrrd --no-shade --opacity 0:0 --volume water.nrrd --volume-preset auto --volume-color #0000FF"),
      ElementsAre(0, 0, testing::Gt(20), 255));
  refuses("water.nrrd --volume-color #0000FF --volume water.nrrd -o out.png", 2, "must follow the --volume");
  refuses("water.nrrd --volume missing.nrrd -o out.png", 1, "--volume: ");
  refuses("water.nrrd --volume water.nrrd --volume-transform 2,0,0,0,0,1,0,0,0,0,1,0 -o out.png", 2, "no rotation");
}

TEST_F(CliVolumes, ATransformTurnsAboutItsPivotAndASavedSceneRepeatsIt) {
  write_scan("scan");
  // A quarter turn about y takes +z to +x, so 6 mm to the left of the centre lies what was at z = 20.
  const std::string both = "water.nrrd --plane axial --size 1x1 --target 20,14,14 --volume scan";
  EXPECT_THAT(array(both + " --volume-transform 0,0,0,0,90,0,14,14,14 --save-scene s.json").values, near({0, 500}));
  EXPECT_THAT(array(both + " --scene s.json").values, near({0, 500}));
  EXPECT_THAT(array(both + " --volume-transform 0,0,1,0,0,1,0,0,-1,0,0,28").values, near({0, 500}));
  // The integrals of materials add up, here of two cubes one behind the other.
  EXPECT_NEAR(array("water.nrrd --c-arm 0,0 --size 1x1 --volume water.nrrd --volume-transform 0,40,0").values.at(0), 64,
              0.1);
}

TEST_F(CliVolumes, ATurntableFitsAllVolumes) {
  render(
      "water.nrrd --volume water.nrrd --volume-transform 100,0,0 --movie turntable --movie-frames 1 --mode mip "
      "--ortho --size 132x32 --window 2,-1 -o t.png");
  const Picture picture = read_picture("t-0000.png");
  EXPECT_EQ(picture.at(16, 16)[0], 255);
  EXPECT_EQ(picture.at(66, 16)[0], 0);
}

TEST_F(CliVolumes, NoOutputReplacesAVolumeOrItsMask) {
  create_symlink(folder / "cells.nrrd", folder / "link.npy");
  const std::string before = read_file(folder / "cells.nrrd");
  refuses("water.nrrd --mode mip --volume cells.nrrd -o link.npy", 2, "is an input");
  refuses("water.nrrd --mode mip --volume water.nrrd --volume-mask cells.nrrd -o link.npy", 2, "is an input");
  EXPECT_EQ(read_file(folder / "cells.nrrd"), before);
}

TEST_F(CliVolumes, BatchDrawsRadiographs) {
  write_file(folder / "cohort" / "water.nrrd", read_file(folder / "water.nrrd"));
  ASSERT_EQ(lamina(words("batch cohort -o gallery --c-arm 0,0 --size 1x1 --window 51,25.5")).exit_code, 0);
  std::vector<int> greys;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "gallery")) {
    if (entry.path().extension() == ".png")
      greys.push_back(read_picture("gallery" / entry.path().filename()).middle()[0]);
  }
  EXPECT_THAT(greys, ElementsAre(5 * 32));
}

}  // namespace
}  // namespace lamina::test
