#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "io/fixture.hpp"

namespace lamina::test {
namespace {

class CliLabels : public ProgramTest {
 protected:
  // On the grid of `write_scan`, with the label in the slices from `first` up to `end`.
  void write_mask(const std::string& name, int first, int end, char label = 1, int depth = 8) const {
    std::string voxels(std::size_t{64} * depth, '\0');
    std::fill(voxels.begin() + 64L * first, voxels.begin() + 64L * end, label);
    write_file(folder / name, "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 8 8 " + std::to_string(depth) +
                                  "\nspace: LPS\nspace directions: (4,0,0) (0,4,0) (0,0,4)\nencoding: raw\n\n" +
                                  voxels);
  }

  [[nodiscard]] nlohmann::json measure(Arguments arguments) const {
    arguments.insert(arguments.begin(), "stats");
    return json_of(arguments)["labels"];
  }
};

TEST_F(CliLabels, StatsMeasuresRepeatedLabelsWholeAndChoosesByName) {
  write_scan("ct.nrrd");
  write_mask("liver.nrrd", 1, 4);
  write_mask("tumour.nrrd", 3, 5);
  const Arguments both{"ct.nrrd", "--labels", "liver.nrrd", "--labels", "tumour.nrrd"};
  const nlohmann::json rows = measure(both);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["mean"], 200);
  EXPECT_EQ(rows[1]["name"], "tumour");
  EXPECT_EQ(rows[1]["median"], 350);
  EXPECT_NEAR(rows[1]["volume_ml"], 32 * 32 * 8 / 1000.0, 1e-9);
  EXPECT_NEAR(measure({"liver.nrrd", "--reference", "tumour.nrrd"})[0]["dice"], 0.4, 1e-9);

  const Outcome one =
      lamina({"stats", "ct.nrrd", "--labels", "liver.nrrd", "--labels", "tumour.nrrd", "--only-labels", "TUM*,spleen"});
  EXPECT_THAT(one.out, testing::AllOf(HasSubstr("tumour"), testing::Not(HasSubstr("liver"))));
  EXPECT_THAT(one.err, HasSubstr("\"spleen\"; the names are liver, tumour"));
}

TEST_F(CliLabels, MistakesAreNamedAndNoInputIsReplaced) {
  write_scan("ct.nrrd");
  write_mask("masks/a.nrrd", 1, 2);
  write_mask("masks/b.nrrd", 1, 2);
  write_mask("masks/c.nrrd", 1, 2, 1, 7);
  write_file(folder / "names.csv", "LabelValue,Name\n1,liver\n");
  expect_refusal({"stats", "ct.nrrd", "--labels", "masks"}, 1, "c.nrrd has 8 x 8 x 7 voxels");
  expect_refusal({"stats", "masks/a.nrrd", "--label-table", "names.csv", "-o", "names.csv"}, 2, "is an input");
  expect_refusal({"stats", "masks/a.nrrd", "-o", "a.xlsx"}, 2, ".csv");
  expect_refusal({"stats", "ct.nrrd", "--labels", "masks/a.nrrd", "-o", "a.csv", "--dvh", "./a.csv"}, 2, "same file");
  EXPECT_THAT(lamina({"stats", "ct.nrrd", "--labels", "ct.nrrd"}).err, HasSubstr("labels are taken from a CT scan"));
  expect_refusal({"surface", "masks/a.nrrd", "-o", "a.obj"}, 2, ".stl");
}

TEST_F(CliLabels, BatchPairsEachCaseWithItsOwnLabels) {
  for (const auto& [name, slice] : {std::pair<std::string, int>{"=a", 2}, {"b", 5}, {"c", 0}}) {
    write_scan("cases/" + name + "/ct.nrrd");
    if (slice > 0) write_mask("cases/" + name + "/organs.nrrd", slice, slice + 1, 7);
  }
  const Arguments batch{"batch",
                        "cases/{case}/ct.nrrd",
                        "--labels",
                        "cases/{case}/organs.nrrd",
                        "--size",
                        "64x64",
                        "--contact-sheet",
                        "--surfaces",
                        "stl",
                        "-o",
                        "out"};
  // A rerun skips the finished cases, and must still list them.
  for (int run = 0; run < 2; ++run) {
    const Outcome outcome = lamina(batch);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cases/c/organs.nrrd"));
    const std::string table = read_file(folder / "out/statistics.csv");
    EXPECT_EQ(std::ranges::count(table, '\n'), 3) << table;
    EXPECT_THAT(table, testing::ContainsRegex("\n\"'=a\",[^\n]*,64,4.096,200,.*\n\"b\",[^\n]*,64,4.096,500,"));
  }
  const auto is_mesh = [](const auto& entry) { return entry.path().extension() == ".stl"; };
  EXPECT_EQ(std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder / "out"), is_mesh), 2);
}

TEST_F(CliLabels, BatchDrawsNoMaskAsAScanAndWarnsOfAnOverlayForAll) {
  for (const std::string name : {"a", "b"}) {
    write_scan("cases/" + name + "/ct.nrrd");
    write_mask("cases/" + name + "/organs.nrrd", 1, 2);
  }
  const Outcome paired =
      lamina({"batch", "cases", "--labels", "cases/{case}/organs.nrrd", "--size", "16x16", "-o", "own"});
  EXPECT_EQ(paired.exit_code, 0) << paired.err;
  const auto is_picture = [](const auto& entry) { return entry.path().extension() == ".png"; };
  EXPECT_EQ(std::ranges::count_if(std::filesystem::directory_iterator(folder / "own"), is_picture), 2);
  EXPECT_THAT(paired.err, testing::Not(HasSubstr("{case}")));
  const Outcome shared =
      lamina({"batch", "cases/{case}/ct.nrrd", "--labels", "cases/a/organs.nrrd", "--size", "16x16", "-o", "shared"});
  EXPECT_THAT(shared.err, HasSubstr("{case}"));
}

TEST_F(CliLabels, InvertLeavesNoBlackMargin) {
  write_scan("ct.nrrd");
  ASSERT_EQ(lamina({"render", "ct.nrrd", "--mode", "mip", "--invert", "--size", "40x10", "-o", "a.png"}).exit_code, 0);
  EXPECT_THAT(read_picture("a.png").at(0, 5), ElementsAre(255, 255, 255, 255));
  ASSERT_EQ(lamina({"render", "ct.nrrd", "--contact-sheet", "--invert", "--size", "200x60", "-o", "a.png"}).exit_code,
            0);
  EXPECT_THAT(read_picture("a.png").at(0, 28), ElementsAre(255, 255, 255, 255));
}

TEST_F(CliLabels, AreOutlinedOverAFusedScan) {
  write_scan("ct.nrrd");
  write_mask("all.nrrd", 0, 8);
  Arguments arguments{"render", "ct.nrrd", "--fuse", "ct.nrrd", "--plane", "axial", "--size", "41x41", "-o", "a.png"};
  ASSERT_EQ(lamina(arguments).exit_code, 0);
  const auto unlabelled = read_picture("a.png").middle();
  arguments.insert(arguments.end(), {"--labels", "all.nrrd"});
  ASSERT_EQ(lamina(arguments).exit_code, 0);
  EXPECT_EQ(read_picture("a.png").middle(), unlabelled);
}

TEST_F(CliLabels, OneFolderServesAsTheScanItsPetAndItsContours) {
  LAMINA_REQUIRE_REAL_SCANS();
  const std::filesystem::path data = real_scans().value();
  create_directory(folder / "all");
  for (const char* name : {"thigh-ct", "thigh-pet", "thigh-contours.dcm"}) copy(data / name, folder / "all" / name);
  const Outcome together = lamina({"render", "all", "--fuse", "all", "--labels", "all", "--stats", "all.csv"});
  ASSERT_EQ(together.exit_code, 0);
  EXPECT_THAT(together.err, testing::Not(testing::HasSubstr("skipped")));
  ASSERT_EQ(lamina({"render", "all/thigh-ct", "--fuse", "all/thigh-pet", "--labels", "all/thigh-contours.dcm",
                    "--stats", "apart.csv"})
                .exit_code,
            0);
  EXPECT_EQ(read_file(folder / "all.csv"), read_file(folder / "apart.csv"));
}

TEST_F(CliLabels, TheThighsContoursMatchItsMask) {
  LAMINA_REQUIRE_REAL_SCANS();
  const std::filesystem::path data = real_scans().value();
  for (const char* scan : {"thigh-ct", "thigh-pet"}) {
    const nlohmann::json row =
        measure({data / scan, "--labels", data / "thigh-contours.dcm", "--reference", data / "thigh-tumour.nii.gz"})[0];
    EXPECT_GE(row["dice"], 0.98) << scan;
    EXPECT_NEAR(row["volume_ml"], 365.3, 3.653) << scan;
  }
  expect_refusal({"stats", data / "liver-ct", "--labels", data / "thigh-contours.dcm"}, 1, "belongs to another scan");
}

}  // namespace
}  // namespace lamina::test
