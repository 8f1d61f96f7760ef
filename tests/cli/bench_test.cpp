#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "gpu_double/devices.hpp"

namespace lamina::test {
namespace {

using nlohmann::json;

class Bench : public ProgramTest {
 protected:
  Bench() { write_scan("scan"); }
};

TEST_F(Bench, RenderTimesEachSceneAndChecksItsPicture) {
  const Outcome outcome = run("lamina-bench", {"render", "--input", "scan", "--slices", "12", "--size", "64x48",
                                               "--frames", "2", "--pictures", ".", "--json"});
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

TEST_F(Bench, UploadRunsEveryStrategyBesideTheWire) {
  if (why_no_gpu()) GTEST_SKIP() << *why_no_gpu();
  const Outcome outcome =
      run("lamina-bench", {"upload", "--input", "scan", "--size", "33x20", "--slices", "5", "--rounds", "2", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  std::vector<std::string> methods;
  const json results = json::parse(outcome.out);
  for (const json& row : results["cases"][0]["methods"]) methods.push_back(row["method"]);
  EXPECT_THAT(methods, testing::IsSupersetOf(
                           {"wire", "copy-per-slice", "cuda-batch-call", "repack", "ring", "gather", "batch", "auto"}));
}

}  // namespace
}  // namespace lamina::test
