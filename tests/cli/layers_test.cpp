#include "cli/program.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CliLayers : public ProgramTest {
 protected:
  // A cube with one value in each time frame.
  void write_frames(const std::string& name, const std::string& values, int side = 4) const {
    const std::string edge = std::to_string(side) + " ";
    std::string file = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: " + edge + edge + edge +
                       std::to_string(values.size()) +
                       "\nspacings: 1 1 1 nan\nkinds: domain domain domain time\nencoding: raw\n\n";
    for (const char value : values) file.append(side * side * side, value);
    write_file(folder / name, file);
  }

  [[nodiscard]] Outcome draw(Arguments more) const {
    more.insert(more.begin(),
                {"render", "scan.nrrd", "-o", "out.png", "--size", "9x9", "--plane", "axial", "--window", "255,127.5"});
    return lamina(more);
  }
};

TEST_F(CliLayers, WithAsManyTimeFramesAsTheScanShowTheSameOne) {
  write_frames("scan.nrrd", "\x10\x20");
  write_frames("labels.nrrd", "\x01\x02");
  const Arguments labels{"--labels", "labels.nrrd", "--label-opacity", "1", "--label-color", "1:#FF0000,2:#0000FF"};
  const auto with = [&](const std::string& flag, const std::string& value) {
    Arguments all = labels;
    all.insert(all.end(), {flag, value});
    return all;
  };
  ASSERT_EQ(draw(with("--frame", "1")).exit_code, 0);
  EXPECT_THAT(read_picture("out.png").middle(), ElementsAre(0, 0, 255, 255));
  ASSERT_EQ(draw(with("--movie", "time")).exit_code, 0);
  EXPECT_THAT(read_picture("out-0000.png").middle(), ElementsAre(255, 0, 0, 255));
  EXPECT_THAT(read_picture("out-0001.png").middle(), ElementsAre(0, 0, 255, 255));
}

TEST_F(CliLayers, OfTheScansSizeTakeItsSpacingAndOthersAreWarnedOf) {
  write_frames("scan.nrrd", "\x40");
  write_frames("same.nrrd", "\x01");
  write_frames("other.nrrd", "\x01", 3);
  ASSERT_EQ(draw({"--spacing", "10", "--mask", "same.nrrd"}).exit_code, 0);
  EXPECT_EQ(read_picture("out.png").middle()[0], 0x40);
  ASSERT_EQ(draw({"--spacing", "10", "--fuse", "same.nrrd", "--fuse-window", "1,0.5", "--fuse-opacity", "1",
                  "--fuse-color-map", "magenta"})
                .exit_code,
            0);
  EXPECT_THAT(read_picture("out.png").middle(), ElementsAre(255, 0, 255, 255));
  EXPECT_THAT(draw({"--spacing", "10", "--labels", "other.nrrd"}).err,
              HasSubstr("--spacing is not applied to other.nrrd"));
}

}  // namespace
}  // namespace lamina::test
