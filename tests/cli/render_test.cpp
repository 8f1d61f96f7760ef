#include <cmath>

#include "cli/program.hpp"
#include "gpu_double/devices.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Render : public ProgramTest {
 protected:
  Render() { write_scan("scan"); }

  Picture draw(const Arguments& flags, const std::string& input = "scan") {
    Arguments arguments{"render", input, "-o", "out.png"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    outcome = lamina(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return read_picture("out.png");
  }

  Outcome outcome;
};

TEST_F(Render, WritesStraightAlphaOnEveryBackEnd) {
  for (const std::string backend : {"auto", "cpu", "reference", "cuda"}) {
    if (backend == "cuda" && why_no_gpu()) continue;
    const Picture picture = draw({"--size", "21x15", "--ortho", "--opacity", "-1000:0.05", "--color", "0:#FF8000",
                                  "--no-shade", "--step", "0.37", "--background", "transparent", "--backend", backend});
    EXPECT_EQ(picture.size, (Size{21, 15}));
    EXPECT_THAT(picture.middle(), ElementsAre(255, 128, 0, std::lround(255 * (1 - std::pow(0.95, 32)))));
    EXPECT_THAT(picture.at(0, 0), ElementsAre(0, 0, 0, 0));
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(outcome.err.find("back end") != std::string::npos, backend == "auto");
  }
}

TEST_F(Render, ProjectsThroughTheWindowWithTheHeadUp) {
  const Arguments mip{"--size", "41x21", "--mode", "mip", "--ortho", "--window", "1000,500", "--background", "#0000FF"};
  const Picture front = draw(mip);
  EXPECT_THAT(front.middle(), ElementsAre(89, 89, 89, 255));  // 350 of 1000
  EXPECT_GT(front.at(20, 3)[0], front.at(20, 17)[0]);
  EXPECT_THAT(front.at(0, 0), ElementsAre(0, 0, 255, 255));
  Arguments from_below = mip;
  from_below.insert(from_below.end(), {"--view", "inferior"});
  EXPECT_NEAR(draw(from_below).middle()[0], 0.7 * 255, 0.5);
}

TEST_F(Render, ASavedSceneGivesTheSamePictureAndFlagsChangeIt) {
  const Picture first =
      draw({"--size", "40x30", "--preset", "auto", "--view", "left", "--zoom", "1.5", "--save-scene", "s.json"});
  EXPECT_EQ(draw({"--scene", "s.json"}).rgba, first.rgba);
  EXPECT_NE(draw({"--scene", "s.json", "--preset", "lung"}).rgba, first.rgba);
  EXPECT_EQ(draw({"--scene", "s.json", "--size", "5x6"}).size, (Size{5, 6}));
}

TEST_F(Render, DrawsThePhantomAndPrintsTheBackEndTheStrategyAndTheTimes) {
  const Picture picture = draw({"--size", "64x64", "--timings"}, "phantom");
  EXPECT_GT(picture.middle()[0], 100);
  for (const char* line : {"back end ", "strategy ", "load ", "render ", "total "})
    EXPECT_THAT(outcome.out, HasSubstr(line));
}

TEST_F(Render, SkipsATruncatedFileWithAWarning) {
  const std::string whole = read_file(folder / "scan/5");
  write_file(folder / "scan/5", whole.substr(0, whole.size() - 28));
  EXPECT_GT(draw({"--size", "9x9"}).middle()[0], 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: skipped: scan/5 ends after 100 of 128 pixel bytes"));
}

TEST_F(Render, WarnsOfFlagsThatCannotDoWhatTheyAsk) {
  write_file(folder / "mr.mha",
             "NDims = 3\nDimSize = 1 1 1\nModality = MET_MOD_MR\nElementType = MET_UCHAR\nElementDataFile = LOCAL\nx");
  const auto warnings = [&](Arguments flags, const std::string& input = "scan") {
    flags.insert(flags.end(), {"--size", "4x4", "--backend", "cpu"});
    draw(flags, input);
    return outcome.err;
  };
  EXPECT_THAT(warnings({"--preset", "bone"}, "mr.mha"), HasSubstr("bone is for CT, and this scan is MR"));
  EXPECT_THAT(warnings({"--window", "400,40"}), HasSubstr("--window has no effect"));
  EXPECT_THAT(warnings({"--mode", "mip", "--opacity", "0:1"}), HasSubstr("no effect with --mode mip"));
  EXPECT_EQ(warnings({"--preset", "lung", "--mode", "mip", "--window", "400,40"}), "");
}

TEST_F(Render, GivesOneLineAndExit1ForBadInputAndLeavesAnEarlierPicture) {
  write_file(folder / "out.png", "earlier");
  std::filesystem::create_directory(folder / "empty");
  write_file(folder / "litter/a.txt", "no image");
  write_file(folder / "wrong.json", R"({"camera": {"zom": 2}})");
  expect_refusal({"render", "missing", "-o", "out.png"}, 1, "missing");
  expect_refusal({"render", "empty", "-o", "out.png"}, 1, "empty");
  expect_refusal({"render", "litter", "-o", "out.png"}, 1, "litter");
  expect_refusal({"render", "scan", "-o", "nowhere/out.png"}, 1, "nowhere/out.png");
  expect_refusal({"render", "scan", "-o", "empty"}, 1, "empty");
  expect_refusal({"render", "scan", "-o", "/dev/full", "--size", "8x8"}, 1, "/dev/full");
  expect_refusal({"render", "scan", "-o", "out.png", "--scene", "none.json"}, 1, "none.json");
  expect_refusal({"render", "scan", "-o", "out.png", "--scene", "wrong.json"}, 1,
                 "wrong.json: there is no key \"camera.zom\"");
  if (why_no_gpu()) expect_refusal({"render", "scan", "-o", "out.png", "--backend", "cuda"}, 1, survey_gpus().problem);
  EXPECT_EQ(read_file(folder / "out.png"), "earlier");
}

TEST_F(Render, NamesTheFlagAndGivesExit2ForWrongUsage) {
  const std::vector<std::pair<std::string, std::string>> flags{
      {"--size", "100"},    {"--size", "99999x1"},       {"--preset", "bones"},   {"--view", "top"},
      {"--mode", "x"},      {"--window", "400"},         {"--window", "0,40"},    {"--opacity", "0:0,5"},
      {"--opacity", "0:2"}, {"--opacity", "5:0,1:1"},    {"--color", "0:red"},    {"--step", "0,5"},
      {"--step", "nan"},    {"--background", "\x1b[2J"}, {"--backend", "vulkan"}, {"--strategy", "fast"},
      {"--threads", "-1"}};
  for (const auto& [flag, value] : flags) expect_refusal({"render", "scan", "-o", "out.png", flag, value}, 2, flag);
  expect_refusal({"render", "scan", "-o", "out.bmp"}, 2, "PNG");
  expect_refusal({"render", "scan", "-o", "scan/0"}, 2, "PNG");
  expect_refusal({"render", "scan", "-o", "-"}, 2, "/dev/stdout");
  expect_refusal({"render", "scan", "-o", "out.png", "--save-scene", "out.png"}, 2, ".json");
  expect_refusal({"render", "scan"}, 2, "--output");
}

TEST_F(Render, TheChestCtLooksTheSameOnEveryBackEnd) {
  LAMINA_REQUIRE_REAL_SCANS();
  const std::string scan = std::filesystem::absolute(*real_scans() / "chest-ct");
  const Picture reference = draw({"--size", "160x120", "--preset", "bone", "--backend", "reference"}, scan);
  EXPECT_GT(reference.middle()[1], 150) << "the breastbone";
  for (const std::string backend : {"cpu", "auto"}) {
    const Picture picture = draw({"--size", "160x120", "--preset", "bone", "--backend", backend}, scan);
    double squares = 0;
    for (std::size_t i = 0; i < picture.rgba.size(); ++i) squares += std::pow(picture.rgba[i] - reference.rgba[i], 2);
    EXPECT_GE(10 * std::log10(255.0 * 255 * 3 * 160 * 120 / squares), 40) << backend;
  }
}

}  // namespace
}  // namespace lamina::test
