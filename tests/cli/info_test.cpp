// `lamina info` and `lamina doctor`.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "gpu_double/devices.hpp"

namespace lamina::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Info = ProgramTest;

TEST_F(Info, PrintsSizeSpacingAndValuesAsJson) {
  write_scan("scan");
  write_file(folder / "scan" / "notes \xFF\n.txt", "no image");
  const Outcome outcome = lamina({"info", "--at", "-1.9,0,9", "scan", "--json", "--at=28,28,29.9", "--at", "0,0,30.1"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json info = json::parse(outcome.out);
  EXPECT_EQ(info["series"][0]["size"], json({8, 8, 8}));
  EXPECT_EQ(info["series"][0]["frames"], 1);
  EXPECT_EQ(info["series"][0]["spacing"], json({4, 4, 4}));
  EXPECT_EQ(info["series"][0]["warnings"], json::array());
  EXPECT_EQ(info["skipped"].size(), 1U);
  EXPECT_EQ(info["values"], json({200, 700, nullptr}));
}

TEST_F(Info, PrintsATableForPeople) {
  write_scan("scan");
  const Outcome outcome = lamina({"info", "scan", "--at", "0,0,4"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("0 +DICOM +CT +8 x 8 x 8 +1 +8 +int16 +HU +4 x 4 x 4"));
  EXPECT_THAT(outcome.out, HasSubstr("at 0, 0, 4 mm: 100 HU"));
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(lamina({"info", "scan", "--spacing", "0.0005"}).out, testing::ContainsRegex("in um.*0.5 x 0.5 x 0.5"));
}

TEST_F(Info, SaysWhichSeriesItsValuesAreFrom) {
  write_scan("scan");
  write_file(folder / "scan/small.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: text\n\n7\n");
  EXPECT_THAT(lamina({"info", "scan", "--at", "0,0,0"}).err, HasSubstr("took the largest of 2 series"));
  const Outcome chosen = lamina({"info", "scan", "--at", "0,0,0", "--series", "1"});
  EXPECT_THAT(chosen.out, HasSubstr("at 0, 0, 0 mm: 7\n"));
  EXPECT_EQ(chosen.err, "");
}

TEST_F(Info, ListsTheAttributesOfASliceInTheOrderOfTheStack) {
  write_scan("scan");
  EXPECT_THAT(lamina({"info", "--attributes", "scan"}).out,
              testing::ContainsRegex(R"(\(0020,0032\) DS Image Position \(Patient\) +0[.0]*\\0[.0]*\\0)"));
  const json listed = json::parse(lamina({"info", "scan", "--attributes", "5", "--json"}).out)["attributes"];
  const auto position =
      std::ranges::find_if(listed, [](const json& one) { return one["tag"] == "(0020,0032)" && one["depth"] == 0; });
  ASSERT_NE(position, listed.end());
  EXPECT_THAT((*position)["value"].get<std::string>(), testing::ContainsRegex(R"(\\20[.0]*$)"));
  EXPECT_EQ((*position)["vr"], "DS");
  expect_refusal({"info", "scan", "--attributes", "8"}, 1, "no slice 8");
  write_file(folder / "one.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: text\n\n7\n");
  expect_refusal({"info", "one.nrrd", "--attributes"}, 1, "only DICOM");
}

TEST_F(Info, TellsBadInputFromWrongUsage) {
  write_scan("scan");
  expect_refusal({"info", "scan", "--series", "1"}, 1, "no series 1");
  expect_refusal({"info", "scan", "--frame", "1"}, 1, "no frame 1");
  expect_refusal({"info", "scan", "--at", "1,5,2,5,3,5"}, 2, "--at");
  expect_refusal({"info"}, 2, "INPUT");
  expect_refusal({"inform", "scan"}, 2, "no command \"inform\"; use one of info, render");
  EXPECT_EQ(lamina({}).exit_code, 2);
  EXPECT_THAT(lamina({"--help"}).out, HasSubstr("doctor"));
}

using Doctor = ProgramTest;

TEST_F(Doctor, SaysWhereLaminaWillRenderAndWhatToDoAboutAMissingGpu) {
  const Outcome outcome = lamina({"doctor"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr(why_no_gpu() ? survey_gpus().advice : survey_gpus().devices.front().name));
  EXPECT_THAT(outcome.out, HasSubstr(why_no_gpu() ? "render on the CPU" : "render on the GPU"));
}

}  // namespace
}  // namespace lamina::test
