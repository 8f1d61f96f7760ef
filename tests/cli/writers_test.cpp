// Each kind of output under a full disk, a kill and Ctrl-C.
#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "cli/program.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;

class WriterFaults : public ProgramTest {
 protected:
  // Cubes of 16 voxels: uneven values, and eight labels. Every output of them has over 512 bytes.
  WriterFaults() {
    std::string scan = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 16 16 16\nspacings: 1 1 1\nencoding: raw\n\n";
    std::string labels = scan;
    for (int i = 0; i < 16 * 16 * 16; ++i) {
      scan += static_cast<char>(i * i % 127);
      labels += static_cast<char>(1 + i / 512);
    }
    write_file(folder / "scan.nrrd", scan);
    write_file(folder / "labels.nrrd", labels);
    create_directory(folder / "out");
  }

  // The contents of each file under out/, hidden or not.
  [[nodiscard]] std::map<std::string, std::string> outputs() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
      if (!entry.is_directory()) files[entry.path().lexically_relative(folder / "out")] = read_file(entry.path());
    }
    return files;
  }

  // The signal comes in the middle of the first write that begins with `start`.
  void interrupt(const std::string& command, int signal, const std::string& start = "") const {
    const Outcome outcome = run("lamina", words(command), signal_in_write(signal, start));
    EXPECT_EQ(outcome.exit_code, -1) << outcome.err;
    if (signal == SIGINT) {
      EXPECT_THAT(outcome.err, HasSubstr("lamina: interrupted"));
    }
  }
};

struct Writer {
  std::string name;
  /// The output's path follows it.
  std::string command;
  std::string extension;
};

void PrintTo(const Writer& writer, std::ostream* stream) { *stream << writer.command << " out" << writer.extension; }

std::vector<Writer> file_writers() {
  const std::string render = "render scan.nrrd --backend cpu --plane axial --size 64x64";
  std::vector<Writer> writers{
      {"ConvertToNpy", "convert scan.nrrd", ".npy"},
      {"ConvertToTiff", "convert scan.nrrd", ".tif"},
      {"RenderToNpy", render + " -o", ".npy"},
      {"RenderToTiff", render + " -o", ".tif"},
      {"Figure", render + " --labels labels.nrrd --legend -o", ".jpg"},
      {"RenderStats", "render scan.nrrd --labels labels.nrrd --stats", ".csv"},
      {"Stats", "stats labels.nrrd -o", ".json"},
      {"DoseVolumeHistograms", "stats scan.nrrd --labels labels.nrrd --dvh", ".csv"},
      {"Straighten", "straighten scan.nrrd --points 4,4,4 12,12,12 --width 8 -o", ".nii"},
      {"Grow", "grow scan.nrrd --seed 8,8,8 --low 0 -o", ".seg.nrrd"},
  };
  if (LAMINA_HAS_ALIGNMENT) writers.push_back({"Align", "align scan.nrrd scan.nrrd -o", ".nii"});
  if (LAMINA_HAS_SURFACES) {
    for (const std::string format : {"stl", "ply", "glb"})
      writers.push_back({"Surface_" + format, "surface labels.nrrd --only-labels 1 -o", "." + format});
  }
  return writers;
}

class FileWriter : public WriterFaults, public testing::WithParamInterface<Writer> {};

TEST_P(FileWriter, LeavesItsFolderAsItWasAfterAFullDiskAKillOrCtrlC) {
  const std::string path = "out/file" + GetParam().extension;
  const std::string command = GetParam().command + " " + path;
  std::filesystem::create_symlink("/dev/full", folder / path);
  const Outcome full = lamina_in_shell(command);
  EXPECT_EQ(full.exit_code, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write " + path + ": no space is left"));
  remove(folder / path);

  for (const bool has_earlier_file : {false, true}) {
    if (has_earlier_file) write_file(folder / path, "earlier");
    const auto before = outputs();
    const Outcome limited = lamina_in_shell(command, "ulimit -f 1;");
    EXPECT_EQ(limited.exit_code, 1);
    EXPECT_THAT(limited.err, HasSubstr("cannot write " + path + ": File too large"));
    for (const int signal : {SIGKILL, SIGINT}) interrupt(command, signal);
    EXPECT_EQ(outputs(), before);
  }
}

INSTANTIATE_TEST_SUITE_P(Cli, FileWriter, testing::ValuesIn(file_writers()),
                         [](const auto& test) { return test.param.name; });

TEST_F(WriterFaults, AnOmeZarrFolderIsReplacedWholeOrNotAtAll) {
  const std::string command = "convert scan.nrrd out/a.ome.zarr";
  for (const bool has_earlier_store : {false, true}) {
    if (has_earlier_store) {
      ASSERT_EQ(lamina_in_shell("convert labels.nrrd out/a.ome.zarr").exit_code, 0);
    }
    const auto before = outputs();
    // A kill leaves a hidden folder, which the next run removes.
    interrupt(command, SIGKILL);
    auto visible = outputs();
    std::erase_if(visible, [](const auto& file) { return file.first.starts_with(".lamina-"); });
    EXPECT_EQ(visible, before);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      interrupt(command, signal);
      EXPECT_EQ(outputs(), before) << "after signal " << signal;
    }
    EXPECT_THAT(lamina_in_shell(command, "ulimit -f 1;").err, HasSubstr("cannot write out/a.ome.zarr: File too large"));
    EXPECT_EQ(outputs(), before);
  }
}

TEST_F(WriterFaults, ABatchKeepsItsEarlierMeshesAndStatisticsUntilTheNewOnesAreWhole) {
  if (!LAMINA_HAS_SURFACES) GTEST_SKIP() << "this build makes no meshes";
  const std::string batch = "batch scan.nrrd --labels labels.nrrd --size 8x8 --backend cpu --surfaces ply -o out";
  ASSERT_EQ(lamina_in_shell(batch + " --only-labels 1").exit_code, 0);
  const auto before = outputs();
  const std::string other = batch + " --only-labels 1-3 --smoothing 0";
  for (const int signal : {SIGKILL, SIGINT}) interrupt(other, signal, "ply");
  EXPECT_EQ(outputs().at("surfaces/scan/label_1.ply"), before.at("surfaces/scan/label_1.ply"));
  EXPECT_EQ(outputs().size(), before.size());

  for (const int signal : {SIGKILL, SIGINT}) interrupt(other, signal, "study,series,label");
  EXPECT_THAT(lamina_in_shell(other, "ulimit -f 1;").err, HasSubstr("out/statistics.csv: File too large"));
  EXPECT_EQ(outputs().at("statistics.csv"), before.at("statistics.csv"));
  ASSERT_EQ(lamina_in_shell(other).exit_code, 0);
  EXPECT_THAT(outputs().at("statistics.csv"), HasSubstr("\"scan.nrrd\",0,3,"));
  EXPECT_EQ(outputs().size(), before.size() + 2);
}

}  // namespace
}  // namespace lamina::test
