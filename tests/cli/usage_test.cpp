// What the program tells a user who types a command that is nearly right.
#include "cli/program.hpp"
#include "io/dicom_writer.hpp"

namespace lamina::test {
namespace {

using testing::HasSubstr;
using Usage = ProgramTest;

TEST_F(Usage, ACommonMistakeGetsItsRemedy) {
  write_scan("ct");
  expect_refusal({"render", "a", "b", "c", "d", "-o", "a.png"}, 2, "\"b\" and 2 more were not expected; an input");
  expect_refusal({"render", "ct", "a.png"}, 2, "An output goes after -o");
  expect_refusal({"render", "ct", "--zom", "2", "-o", "a.png"}, 2, "render has no flag --zom");
  expect_refusal({"batch", "a", "b", "-o", "out"}, 2, "{case}");
  expect_refusal({"batch", "cases/*/ct", "-o", "out"}, 1, "{case}");
  expect_refusal({"render", "ct", "--fuse-window", "0,8", "-o", "a.png"}, 2, "use --fuse-range");
  expect_refusal({"render", "ct", "--view", "axial", "-o", "a.png"}, 2, "use --plane axial");
  expect_refusal({"render", "ct", "--channel", "0,1", "-o", "a.png"}, 2, "once for each channel");
  expect_refusal({"render", "ct", "--fuse", "ct", "--suv", "-o", "a.png"}, 1, "use --fuse-suv");
  EXPECT_EQ(lamina({"info", "--", "ct"}).exit_code, 0);
  EXPECT_EQ(lamina({"help", "grow"}).out, lamina({"grow", "--help"}).out);
}

TEST_F(Usage, AWindowForSuvOnAPetInBecquerelsGetsAWarning) {
  write_file(folder / "pet.dcm", DicomWriter().set(0x00080060, "CS", "PT").set(0x00541001, "CS", "BQML").bytes());
  const auto warnings = [&](const char* flag, const char* range) {
    return lamina({"render", "pet.dcm", "--fuse", "pet.dcm", "--slice", "0", flag, range, "--pick", "0,0"}).err;
  };
  EXPECT_THAT(warnings("--range", "0,8"), HasSubstr("add --suv"));
  EXPECT_THAT(warnings("--fuse-range", "0,8"), HasSubstr("add --fuse-suv"));
  EXPECT_THAT(warnings("--fuse-range", "0,8000"), testing::Not(HasSubstr("suv")));
}

}  // namespace
}  // namespace lamina::test
