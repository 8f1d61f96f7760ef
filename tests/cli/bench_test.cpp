#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "gpu_double/devices.hpp"
#include "io/dicom_writer.hpp"

namespace lamina::test {
namespace {

using nlohmann::json;

class Bench : public ProgramTest {
 protected:
  Bench() { write_scan("scan"); }
};

TEST_F(Bench, RenderTimesEachSceneAndChecksItsPicture) {
  const Outcome outcome = run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "64x48",
                                               "--frames", "2", "--no-peers", "--pictures", ".", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json results = json::parse(outcome.out);
  EXPECT_EQ(results["size"], json({8, 8, 12}));
  ASSERT_EQ(results["scenes"].size(), 3U);
  for (const json& scene : results["scenes"]) {
    EXPECT_GT(scene["median_ms"], 0);
    EXPECT_GE(scene["psnr_db"], 40);
    EXPECT_EQ(read_picture(scene["scene"].get<std::string>() + ".png").size, (Size{64, 48}));
  }
}

TEST_F(Bench, ResampleTimesEachCaseBesideItkOnTheSameGrid) {
  const Outcome outcome =
      run("lamina-bench", {"resample", "--input", "scan", "--spacing", "0.8", "--rounds", "1", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json cases = json::parse(outcome.out)["cases"];
  ASSERT_EQ(cases.size(), 3U);
  for (const json& one : cases) {
    EXPECT_EQ(one["size"], json({40, 40, 40}));
    EXPECT_GT(one["ratio"], 0);
    EXPECT_LT(one["max_difference"], 1e-3);
  }
}

TEST_F(Bench, RenderComparesWithEachPeerOrSaysWhyNot) {
  const Outcome outcome =
      run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "64x48", "--frames", "1",
                           "--scenes", "bone", "--peers", "vtk-cpu,vtk-gpu", "--pictures", ".", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json peers = json::parse(outcome.out)["peers"];
  ASSERT_EQ(peers.size(), 2U);
  for (const json& peer : peers) {
    if (peer.contains("problem")) GTEST_SKIP() << peer["problem"];
    EXPECT_GT(peer["ratio"], 0);
    EXPECT_GT(peer["after_new_voxels_ms"], 0);
    EXPECT_GT(read_picture("bone-" + peer["peer"].get<std::string>() + ".png").middle()[0], 0);
  }
  EXPECT_THAT(peers[1]["note"].get<std::string>(), testing::HasSubstr("no fair measure"));
}

TEST_F(Bench, RenderGoesOnWithoutOpenGlAndSaysSo) {
  const Outcome outcome =
      run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "16x16", "--backend", "cpu"},
          {"__EGL_VENDOR_LIBRARY_FILENAMES=none.json"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("vtk-cpu: .*(no device offers OpenGL|is not built)"));
}

TEST_F(Bench, RenderTimesCinematicUntilItIsCloseToConverged) {
  const Outcome outcome = run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "16x12",
                                               "--scenes", "cinematic", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json row = json::parse(outcome.out)["cinematic"];
  EXPECT_GE(row["psnr_db"], 35);
  EXPECT_GE(row["converged_samples"], 16 * row["samples"].get<int>());
}

// A ball of bone in air, in Hounsfield units.
std::string ball_nrrd() {
  std::string text = "NRRD0004\ntype: short\ndimension: 3\nsizes: 24 24 24\nencoding: ascii\n\n";
  for (int i = 0; i < 24 * 24 * 24; ++i) {
    const Index voxel{i % 24, i / 24 % 24, i / (24 * 24)};
    const double radius = length(Vec3{voxel.x - 11.5, voxel.y - 11.5, voxel.z - 11.5});
    text += std::to_string(std::lround(std::clamp(2500 - 300 * radius, -1000.0, 1000.0))) + "\n";
  }
  return text;
}

std::vector<std::string> names_of_cases(const json& results) {
  std::vector<std::string> names;
  for (const json& row : results["cases"]) names.push_back(row["case"]);
  return names;
}

TEST_F(Bench, RenderTimesEachCaseBesideItsBaselineAndChecksItsPicture) {
  write_file(folder / "ball.nrrd", ball_nrrd());
  const Outcome outcome =
      run("lamina-bench", {"render", "--input", "ball.nrrd", "--slices", "24", "--size", "48x32", "--frames", "1",
                           "--cases", "all", "--poses", "1", "--pictures", ".", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json results = json::parse(outcome.out);
  EXPECT_TRUE(results["scenes"].empty() && results["peers"].empty());
  ASSERT_EQ(results["cases"].size(), 20U);
  std::map<std::string, double> medians_ms;
  for (const json& row : results["cases"]) {
    const std::string name = row["case"];
    medians_ms[name] = row["median_ms"];
    EXPECT_GE(row["psnr_db"], 40) << name;
    EXPECT_GT(row["lit_share"], 0.02) << name;
    const Size size = name == "radiographs" ? Size{200, 200} : Size{48, 32};
    EXPECT_EQ(read_picture("case-" + name + ".png").size, size);
    if (!row.contains("baseline")) continue;
    EXPECT_DOUBLE_EQ(row["ratio"].get<double>(), medians_ms[name] / medians_ms.at(row["baseline"]));
  }
  const json& radiographs = results["cases"].back();
  EXPECT_DOUBLE_EQ(radiographs["per_second"].get<double>(), 1e3 / medians_ms["radiographs"]);
  // The rays cross 24 mm, or a little more where they slant.
  EXPECT_NEAR(500 * radiographs["step_mm"].get<double>(), 24, 1.5);
}

TEST_F(Bench, RenderTimesOnlyTheNamedCasesTheFusedInputAndTheirBaselines) {
  write_file(folder / "ball.nrrd", ball_nrrd());
  const Outcome outcome =
      run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "32x32", "--frames", "1", "--cases",
                           "mean,tilt", "--fuse", "ball.nrrd", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(names_of_cases(json::parse(outcome.out)),
              testing::ElementsAre("plain", "tilt", "mip-no-skipping", "mean", "input", "input-fused"));
  const Outcome unknown = run("lamina-bench", {"render", "--cases", "masks"});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.err, testing::HasSubstr("four-channels"));
}

TEST_F(Bench, RenderFailsForACaseWhosePictureIsEmpty) {
  write_file(folder / "water.nrrd",
             "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 4 4\nencoding: raw\n\n" + std::string(64, '\0'));
  const Outcome outcome = run("lamina-bench", {"render", "--input", "water.nrrd", "--slices", "4", "--size", "8x8",
                                               "--frames", "1", "--cases", "plain"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("the picture of plain is empty"));
}

TEST_F(Bench, RenderLimitsTheCpuToAvx2AndSaysSo) {
  const Outcome outcome = run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "32x32",
                                               "--frames", "1", "--backend", "cpu", "--cases", "mask", "--avx2"});
  if (outcome.err.find("has no AVX2") != std::string::npos) GTEST_SKIP() << outcome.err;
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(testing::HasSubstr("limited to AVX2"), testing::HasSubstr(" x plain")));
}

TEST_F(Bench, UploadRunsEveryStrategyBesideTheWire) {
  if (why_no_gpu()) GTEST_SKIP() << *why_no_gpu();
  const Outcome outcome = run("lamina-bench", {"upload", "--input", "scan", "--size", "33x20", "--slices", "5",
                                               "--rounds", "2", "--json", "--trace", "trace.json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_GT(json::parse(read_file(folder / "trace.json"))["traceEvents"].size(), 4U);
  std::vector<std::string> methods;
  const json results = json::parse(outcome.out);
  for (const json& row : results["cases"][0]["methods"]) methods.push_back(row["method"]);
  EXPECT_THAT(methods, testing::IsSupersetOf({"wire", "copy-per-slice", "cuda-batch-call", "repack", "ring", "packed",
                                              "gather", "batch", "auto"}));
}

TEST_F(Bench, UploadMeasuresTheHostStagesWithoutAGpuAndSaysSo) {
  const Outcome outcome = run("lamina-bench",
                              {"upload", "--input", "scan", "--size", "64x64", "--slices", "4", "--content",
                               "scan,noise", "--rounds", "2", "--json", "--svg", "chart.svg"},
                              {"CUDA_VISIBLE_DEVICES="});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("only the host's stages"));
  EXPECT_THAT(read_file(folder / "chart.svg"), testing::HasSubstr("no GPU"));
  const json results = json::parse(outcome.out);
  EXPECT_EQ(results["gpu"], false);
  // A slice has 64 cells and a 32-byte descriptor. A cell packs to 3 bytes if it is constant, and to 131 if it is
  // noise.
  EXPECT_EQ(results["cases"][0]["methods"][2]["bytes_on_wire"], 4 * (64 * 3 + 32));
  EXPECT_EQ(results["cases"][1]["methods"][2]["bytes_on_wire"], 4 * (64 * 131 + 32));
}

TEST_F(Bench, UploadRefusesAStackPastItsLimit) {
  const Outcome outcome = run("lamina-bench", {"upload", "--input", "scan", "--size", "8192x8192", "--slices", "9000"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, testing::HasSubstr("past the limit of 8 GiB"));
}

TEST_F(Bench, UploadRefusesASliceThatNoGpuTakes) {
  const Outcome outcome = run("lamina-bench", {"upload", "--input", "scan", "--size", "16385x1", "--slices", "1"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, testing::HasSubstr("limit of 16384"));
}

TEST_F(Bench, UploadMeasuresThreadLimitsThatComeToTheSameOnlyOnce) {
  const Outcome outcome = run("lamina-bench",
                              {"upload", "--input", "scan", "--size", "64x64", "--slices", "4", "--threads", "0,4096",
                               "--rounds", "2", "--no-peers", "--json"},
                              {"CUDA_VISIBLE_DEVICES="});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["cases"][0]["methods"].size(), 2U);
}

TEST_F(Bench, LoadWritesAnotherInputAsDicomFirst) {
  write_file(folder / "v.nrrd",
             "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 32 32 3\nencoding: raw\n\n" + std::string(3072, 'a'));
  const Outcome outcome =
      run("lamina-bench", {"load", "--input", "v.nrrd", "--rounds", "1", "--only", "as given", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["cases"][0]["files"], 3);
}

TEST_F(Bench, LoadTimesEachCaseBesideItk) {
  for (int z = 0; z < 3; ++z)
    write_file(folder / "series" / std::to_string(z),
               DicomWriter({0, 0, 1.0 * z}, z, {32, 32}).set(0x0020000D, "UI", "2.25.9").bytes());
  const Outcome outcome =
      run("lamina-bench", {"load", "--input", "series", "--rounds", "1", "--files", "2", "--only", "ITK", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  std::vector<int> files;
  const auto results = nlohmann::json::parse(outcome.out);
  for (const auto& row : results["cases"]) files.push_back(row["files"]);
  EXPECT_THAT(files, testing::ElementsAre(3, 3, 2, 20, 3, 3, 3));
}

TEST_F(Bench, LoadReadsEveryInputOfTheGrowthTable) {
  const Outcome outcome = run("lamina-bench", {"load", "--only", "growth", "--rounds", "1", "--files", "4", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json rows = json::parse(outcome.out)["growth"];
  EXPECT_GT(rows.size(), 90U);
  for (const json& row : rows) EXPECT_TRUE(row.contains("ratio")) << row;
}

}  // namespace
}  // namespace lamina::test
