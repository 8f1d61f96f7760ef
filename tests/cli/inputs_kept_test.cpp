// No command replaces a file that it read.
#include <map>

#include "cli/program.hpp"
#include "io/fixture.hpp"

namespace lamina::test {
namespace {

namespace fs = std::filesystem;

class InputsKept : public ProgramTest {
 protected:
  static constexpr const char* cube_header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 4 4\nencoding: raw\n";

  // A cube, and its slices as slices/img-0000.png to img-0003.png.
  void SetUp() override {
    write_file(folder / "cube.nrrd", cube_header + ("\n" + std::string(64, 'a')));
    create_directory(folder / "slices");
    succeed("render cube.nrrd --movie sweep --plane axial --size 4x4 --window 255,127.5 -o slices/img.png");
  }

  void succeed(const std::string& command) const {
    const Outcome outcome = lamina_in_shell(command);
    EXPECT_EQ(outcome.exit_code, 0) << command << "\n" << outcome.err;
  }

  void expect_refused_with_nothing_written(const std::string& command, const std::string& cause = "is an input") const {
    SCOPED_TRACE(command);
    const auto before = contents();
    const Outcome outcome = lamina_in_shell(command);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
    EXPECT_TRUE(contents() == before) << "a file was added or changed";
  }

 private:
  [[nodiscard]] std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> all;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path()))
      all[entry.path()] = entry.is_regular_file() ? read_file(entry.path()) : "";
    return all;
  }
};

TEST_F(InputsKept, APictureReplacesNoSliceByAnyPath) {
  create_symlink("slices/img-0001.png", folder / "soft.png");
  create_hard_link(folder / "slices/img-0001.png", folder / "hard.png");
  create_directory_symlink("slices", folder / "alias");
  for (const std::string output :
       {"slices/img-0002.png", "slices/../slices/img-0002.png", "soft.png", "hard.png", "alias/img-0002.png",
        "slices/img.png --movie sweep", "/dev/stdout >>slices/img-0003.png"}) {
    expect_refused_with_nothing_written("render slices -o " + output);
    expect_refused_with_nothing_written("render slices/img-0000.png -o " + output);
  }
}

TEST_F(InputsKept, AMovieWritesNoFrameIfALaterOneIsAnInput) {
  remove(folder / "slices/img-0000.png");
  expect_refused_with_nothing_written("render slices --movie sweep -o slices/img.png");
}

TEST_F(InputsKept, ADamagedSliceThatWasSkippedIsKept) {
  resize_file(folder / "slices/img-0003.png", 20);
  expect_refused_with_nothing_written("render slices -o slices/img-0003.png");
  write_scan("ct");
  resize_file(folder / "ct/3", 200);
  create_symlink("ct/3", folder / "link.png");
  expect_refused_with_nothing_written("render ct -o link.png");
}

TEST_F(InputsKept, LayersScenesAndDataFilesAreKeptFromEveryOutput) {
  write_file(folder / "v.nhdr", cube_header + std::string("data file: v.png\n"));
  write_file(folder / "v.png", std::string(64, 1));
  for (const std::string flag : {"", "cube.nrrd --mask", "cube.nrrd --labels", "cube.nrrd --fuse"})
    expect_refused_with_nothing_written("render " + flag + " v.nhdr -o v.png");
  for (const char* link : {"v.pfm", "v.json", "v.gif", "v.nii"}) create_symlink("v.png", folder / link);
  expect_refused_with_nothing_written("render v.nhdr -o new.png --depth v.pfm");
  expect_refused_with_nothing_written("render v.nhdr --pick 1,1 --save-scene v.json");
  expect_refused_with_nothing_written("convert v.nhdr v.nii");
  write_file(folder / "scene.json", "{}");
  expect_refused_with_nothing_written("render cube.nrrd -o new.png --scene scene.json --save-scene ./scene.json");
  write_file(folder / "look.vp.json",
             R"({"volumeProperties": [{"components": [{"scalarOpacity": {"points": [{"x": 0, "y": 1}]}}]}]})");
  expect_refused_with_nothing_written("render cube.nrrd -o new.png --vp look.vp.json --save-scene look.vp.json");
}

TEST_F(InputsKept, ConvertReplacesNoScanOfItsFolder) {
  create_directory(folder / "d");
  succeed("convert cube.nrrd d/f.nii");
  succeed("convert cube.nrrd d/g.nii");
  expect_refused_with_nothing_written("convert d d/f.nii --frame 0");
  expect_refused_with_nothing_written("convert d d/g.nii");
}

TEST_F(InputsKept, AnArchiveInTheFolderIsKept) {
  create_directory(folder / "d");
  write_zip(folder / "d/scans.zip", {{"cube.nrrd", read_file(folder / "cube.nrrd")}});
  create_symlink("d/scans.zip", folder / "out.nii");
  expect_refused_with_nothing_written("convert d out.nii");
}

TEST_F(InputsKept, AnEarlierPictureOrSceneInTheScansFolderIsNoInput) {
  write_scan("ct");
  for (int i = 0; i < 2; ++i) {
    succeed("render ct --size 9x9 -o ct/preview.png --depth ct/depth.pfm --save-scene ct/scene.json");
    succeed("render slices --size 9x9 -o slices/preview.png");
  }
}

TEST_F(InputsKept, BatchReplacesNoStudyLayerOrList) {
  for (const char* name : {"img-0001.nrrd", "cohort/img-0001.nrrd"})
    write_file(folder / name, read_file(folder / "cube.nrrd"));
  write_file(folder / "list.txt", "img-0001.nrrd\nslices\n");
  expect_refused_with_nothing_written("batch list.txt -o slices");
  expect_refused_with_nothing_written("batch cohort -o slices --mask slices");
  create_directory(folder / "out");
  create_symlink("../list.txt", folder / "out/results.csv");
  expect_refused_with_nothing_written("batch list.txt -o out");
  write_scan("cohort/ct");
  expect_refused_with_nothing_written("batch cohort -o cohort/ct", "is one of the studies");
}

TEST_F(InputsKept, RanksReplaceNoSlice) {
  if (!has_mpi()) GTEST_SKIP() << "lamina-mpi is not built";
  const std::string before = read_file(folder / "slices/img-0002.png");
  const Outcome outcome = lamina_mpi(2, {"render", "slices", "-o", "slices/img-0002.png"});
  EXPECT_THAT(outcome.err, testing::HasSubstr("is an input"));
  EXPECT_EQ(read_file(folder / "slices/img-0002.png"), before);
}

}  // namespace
}  // namespace lamina::test
