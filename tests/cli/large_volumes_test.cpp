#include <fstream>

#include "cli/program.hpp"
#include "lamina/cores.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;

class LargeVolumes : public ProgramTest {};

TEST_F(LargeVolumes, AFileLargerThanMemoryOpensWithoutBeingRead) {
  const std::uintmax_t slice_bytes = 4096 * 4096;
  const std::uintmax_t depth = 2 * usable_memory_bytes() / slice_bytes;
  const std::string head = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4096 4096 " + std::to_string(depth) +
                           "\nspacings: 1 1 1\nencoding: raw\n\n";
  write_file(folder / "huge.nrrd", head);
  std::filesystem::resize_file(folder / "huge.nrrd", head.size() + depth * slice_bytes);
  const Outcome outcome =
      lamina({"render", "huge.nrrd", "-o", "out.png", "--plane", "axial", "--window", "100,0", "--size", "32x32"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_NEAR(read_picture("out.png").middle()[0], 127.5, 0.5);
  EXPECT_LT(outcome.peak_bytes, 256 * mebibyte);
}

class Ranks : public ProgramTest {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << "lamina-mpi is not built";
  }
};

TEST_F(Ranks, GiveThePictureOfOneProcess) {
  ASSERT_EQ(lamina({"convert", "phantom", "chest.nii"}).exit_code, 0);
  const std::vector<Arguments> looks{{"--preset", "bone", "--azimuth", "30", "--elevation", "-40"},
                                     {"--mode", "mip", "--view", "superior"}};
  for (const Arguments& look : looks) {
    Arguments job{"render", "chest.nii", "-o", "out.png", "--size", "96x96"};
    job.insert(job.end(), look.begin(), look.end());
    ASSERT_EQ(lamina(job).exit_code, 0);
    const Picture alone = read_picture("out.png");
    for (int ranks = 1; ranks <= 4; ++ranks) {
      SCOPED_TRACE(testing::PrintToString(look) + std::to_string(ranks));
      std::filesystem::remove(folder / "out.png");
      const Outcome outcome = lamina_mpi(ranks, job);
      ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
      EXPECT_GE(psnr_db(alone.rgba, read_picture("out.png").rgba), 45);
    }
  }
}

TEST_F(Ranks, EachHoldAboutTheirShareOfTheVoxels) {
  const auto write_volume = [&](const std::string& name, int depth) {
    std::ofstream file(folder / name);
    file << "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 512 512 " << depth << "\nspacings: 1 1 1\nencoding: raw\n\n";
    for (int z = 0; z < depth; ++z) file << std::string(512 * 512, static_cast<char>(z));
  };
  const auto largest_rank_bytes = [&](int ranks, const std::string& name) {
    const Outcome outcome = lamina_mpi(ranks, {"render", name, "-o", "out.png", "--size", "32x32", "--backend", "cpu"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return static_cast<double>(outcome.peak_bytes);
  };
  write_volume("small.nrrd", 8);
  write_volume("large.nrrd", 1024);
  const double base_bytes = largest_rank_bytes(2, "small.nrrd");
  for (int ranks = 1; ranks <= 4; ++ranks) {
    const double share_bytes = 256.0 * mebibyte / ranks;
    EXPECT_NEAR(largest_rank_bytes(ranks, "large.nrrd") - base_bytes, share_bytes, share_bytes / 3) << ranks;
  }
}

TEST_F(Ranks, AllEndWithTheCauseOfARefusal) {
  write_scan("scan");
  const Outcome outcome = lamina_mpi(2, {"render", "nowhere", "-o", "out.png"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("nowhere"));
  EXPECT_THAT(lamina_mpi(2, {"render", "scan", "-o", "out.png", "--mode", "cinematic"}).err, HasSubstr("cinematic"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out.png"));
}

}  // namespace
}  // namespace lamina::test
