#include <cmath>
#include <cstring>

#include "cli/program.hpp"
#include "io/dicom_writer.hpp"
#include "io/fixture.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// Under this window, a value's grey level is a quarter of it.
const std::string quarter = " --window 1020,510";

class RenderFeatures : public ProgramTest {
 protected:
  RenderFeatures() { write_scan("scan"); }

  std::string render(const std::string& flags, const std::string& input = "scan") {
    outcome = lamina(words("render " + input + " --backend cpu --size 33x33 " + flags));
    EXPECT_EQ(outcome.exit_code, 0) << flags << ": " << outcome.err;
    return outcome.out;
  }

  Picture draw(const std::string& flags, const std::string& input = "scan") {
    render("-o out.png " + flags, input);
    return read_picture("out.png");
  }

  // One voxel that covers the scan.
  void write_layer(const std::string& name, char value) const {
    write_file(folder / name,
               "NDims = 3\nDimSize = 1 1 1\nElementSpacing = 40 40 40\nOffset = 14 14 14\nElementType = MET_UCHAR\n"
               "ElementDataFile = LOCAL\n" +
                   std::string(1, value));
  }

  Outcome outcome;
};

TEST_F(RenderFeatures, SlicesLieWhereTheFlagsSay) {
  EXPECT_EQ(draw("--plane axial --position 8" + quarter).middle()[0], 200 / 4);
  EXPECT_EQ(draw("--slice 5" + quarter).middle()[0], 500 / 4);
  EXPECT_EQ(draw("--slice 5 --invert" + quarter).middle()[0], 255 - 500 / 4);
  EXPECT_NEAR(draw("--slice 2 --slab 8 --slab-mode mip --step 0.1" + quarter).middle()[0], 300 / 4.0, 1);
  EXPECT_THAT(render("--plane sagittal --position 3 --pick 16,16"), HasSubstr("position 3,14,14 mm, value 350"));
  // The centre is 19.6 mm along this normal, so the plane's middle is 5 mm on from it.
  EXPECT_THAT(render("--plane 0,-3,-4 --position 24.6 --pick 16,16"), HasSubstr("position 14,17,18 mm, value 450"));
  expect_refusal(words("render scan -o out.png --plane axial --position 31"), 1, "reaches from -2 to 30 mm");
  expect_refusal(words("render scan -o out.png --slice 8"), 1, "--slice: there is no slice 8");
}

TEST_F(RenderFeatures, ASliceTakesTheScansOwnWindowUnlessAnotherIsAskedFor) {
  DicomWriter slice({0, 0, 0}, 0, {8, 8});
  slice.set(0x00281052, "DS", "0").set(0x00281053, "DS", "1").set(0x00281050, "DS", "40").set(0x00281051, "DS", "400");
  write_file(folder / "one", slice.pixels(stored_as<std::int16_t>(std::vector<double>(64, 140))).bytes());
  EXPECT_NEAR(draw("--plane axial", "one").middle()[0], 0.75 * 255, 1);
  EXPECT_NEAR(draw("--plane axial --preset bone", "one").middle()[0], 0.15 * 255, 1);
}

TEST_F(RenderFeatures, CutsAndAnglesDecideWhatARayMeets) {
  const std::string from_below = "--mode mip --ortho --step 0.1 --elevation -90" + quarter;
  EXPECT_EQ(draw(from_below).middle()[0], 700 / 4);
  EXPECT_NEAR(draw(from_below + " --crop 30,30,12,0,0,0").middle()[0], 300 / 4.0, 1);
  EXPECT_NEAR(draw(from_below + " --clip 0,0,20,0,0,-1 --clip 0,0,4,0,0,-1").middle()[0], 100 / 4.0, 1);
  const Picture rolled = draw("--mode mip --ortho --azimuth 90 --roll 90" + quarter);
  EXPECT_GT(rolled.at(28, 16)[0], rolled.at(4, 16)[0] + 100) << "the head is at the right";
}

TEST_F(RenderFeatures, LayersTakeTheirStyles) {
  write_layer("three.mha", 3);
  write_layer("zero.mha", 0);
  const std::string labels = "--slice 0 --labels three.mha --label-color 3:#00C800 --label-opacity 0.8,3:0.5" + quarter;
  EXPECT_THAT(draw(labels).middle(), ElementsAre(0, 80, 0, 255));
  EXPECT_EQ(draw(labels + " --hide-labels 3").middle()[1], 0);
  EXPECT_EQ(draw(labels + " --only-labels 2").middle()[1], 0);
  EXPECT_EQ(draw(labels + " --label-outline").middle()[1], 0);
  EXPECT_EQ(draw("--slice 0 --fuse three.mha --fuse-color-map gray --fuse-window 6,3 --fuse-opacity 0.4" + quarter)
                .middle()[0],
            51);
  EXPECT_EQ(draw("--slice 5 --mask zero.mha --background transparent").middle()[3], 0);
  EXPECT_THAT(render("--slice 1 --labels three.mha --fuse three.mha --pick 16,16"), EndsWith("label 3, fused 3\n"));
  expect_refusal(words("render scan -o out.png --labels none"), 1, "--labels: ");
  expect_refusal(words("render scan -o out.png --remove-table"), 1, "--remove-table: ");
}

TEST_F(RenderFeatures, ReadsASlicerTransferFunction) {
  write_file(folder / "a.vp", "1\n0\n1\n0\n0\n1\n2 0 0.05\n4 0 1 255 1\n4 0 0 1 0\n");
  EXPECT_THAT(draw("--vp a.vp --ortho --background transparent").middle(),
              ElementsAre(0, 255, 0, std::lround(255 * (1 - std::pow(0.95, 32)))));
  write_file(folder / "a.vp", "1\nyes\n");
  expect_refusal(words("render scan -o out.png --vp a.vp"), 1, "a.vp: line 2");
}

TEST_F(RenderFeatures, WritesTheDepthOfASurface) {
  // The eye is at z = -86, and 250 is at z = 10.
  render("--mode iso --isovalue 250 --view inferior --ortho --distance 100 --depth out.pfm");
  const std::string file = read_file(folder / "out.pfm");
  float middle = 0;
  std::memcpy(&middle, &file.at(file.size() - sizeof middle * (33 * 33 + 1) / 2), sizeof middle);
  EXPECT_NEAR(middle, 96, 0.1);
}

TEST_F(RenderFeatures, ExplainsWhyAPixelLooksAsItDoes) {
  const auto why = [&](const std::string& flags) { return render("--ortho --explain-pixel 16,16 " + flags); };
  EXPECT_THAT(why("--opacity 900:0,1000:1"), HasSubstr("values of 350 HU, which the transfer function leaves clear"));
  EXPECT_THAT(why("--opacity 0:0.05 --color 0:#FF0000 --no-shade"), HasSubstr("80.6% #FF0000, and the rest is back"));
  EXPECT_THAT(why("--mode mip --window 100,900"), HasSubstr("is 350 HU, which is below the window of 850 to 950"));
  EXPECT_THAT(why("--mode iso --isovalue 400"), HasSubstr("the surface is at 400"));
  EXPECT_THAT(why("--target 100,0,0"), EndsWith("its ray misses the volume.\n"));
  expect_refusal(words("render scan --size 4x4 --explain-pixel 4,0"), 2, "--explain-pixel: 4,0 is outside");
}

TEST_F(RenderFeatures, WarnsOfAPictureThatIsHardlyWhatWasMeant) {
  write_file(folder / "half.mha", "NDims = 3\nDimSize = 1 1 1\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n" +
                                      stored_as<float>({0.5}));
  for (const auto& [flags, warning] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--plane axial --target 0,0,99", "only its background"},
           {"--mode mip --window 100000,50000", "only its background"},
           {"--crop 50,50,50,60,60,60", "reaches from -2,-2,-2 to 30,30,30 mm"},
           {"--contact-sheet --target 0,0,99", "meet outside the scan"},
           {"--labels half.mha", "only whole numbers"},
           {"--labels half.mha --label-outline", "--label-outline has no effect"},
           {"--mode mip --no-shade", "--no-shade has no effect"},
           {"--plane axial --distance 5", "--distance has no effect"}}) {
    draw(flags);
    EXPECT_THAT(outcome.err, HasSubstr(warning));
  }
}

TEST_F(RenderFeatures, SavingTheSceneDoesNotChangeAContactSheet) {
  for (const std::string mode : {"composite", "mip"}) {
    const std::string flags = "--contact-sheet --preset auto --mode " + mode;
    EXPECT_EQ(draw(flags).rgba, draw(flags + " --save-scene s.json").rgba);
  }
}

TEST_F(RenderFeatures, ALoneSliceIsSeenFaceOn) {
  write_file(
      folder / "one",
      DicomWriter({}, 500, {200, 200}).pixels(stored_as<std::int16_t>(std::vector<double>(40'000, 900))).bytes());
  EXPECT_GT(draw("", "one").at(16, 8)[0], 100);
}

TEST_F(RenderFeatures, MoviesStepThroughSlicesAnglesAndTimes) {
  render("-o sweep.png --movie sweep --plane axial" + quarter);
  for (int z = 0; z < 8; ++z) EXPECT_EQ(read_picture("sweep-000" + std::to_string(z) + ".png").middle()[0], 25 * z);
  EXPECT_FALSE(exists(folder / "sweep-0008.png"));
  EXPECT_EQ(outcome.err, "") << "no progress bar without a terminal";

  // The part that is left lies at the patient's left.
  render("-o turn.png --movie turntable --movie-frames 4 --mode mip --elevation 20 --crop 22,10,10,30,18,18" + quarter);
  EXPECT_GT(read_picture("turn-0000.png").at(24, 16)[0], 0);
  EXPECT_GT(read_picture("turn-0001.png").at(16, 18)[0], 0);
  EXPECT_GT(read_picture("turn-0002.png").at(8, 16)[0], 0);

  write_file(folder / "times.mha", "NDims = 4\nDimSize = 1 1 1 2\nElementType = MET_SHORT\nElementDataFile = LOCAL\n" +
                                       stored_as<std::int16_t>({100, 1100}));
  // Each time alone would be mid-grey.
  render("-o time.png --movie time --mode mip --preset auto", "times.mha");
  EXPECT_NEAR(read_picture("time-0000.png").middle()[0], 127.5, 1);
  EXPECT_EQ(read_picture("time-0001.png").middle()[0], 255);
  expect_refusal(words("render scan -o a.png --movie time"), 1, "only one time frame");
}

TEST_F(RenderFeatures, FfmpegReadsBackEveryFrameOfAMovieWhateverItsName) {
  // `run` takes an absolute path as it is.
  const std::string ffmpeg = LAMINA_FFMPEG;
  if (ffmpeg.ends_with("NOTFOUND")) GTEST_SKIP() << "install ffmpeg to run this test";
  for (const auto& [name, side] : {std::pair{"./-a;$(b):%d.mp4", 34}, std::pair{"a.gif", 33}}) {
    render(std::string("--movie sweep --plane axial --fps 10 -o ") + name + quarter);
    const Outcome decoded = run(ffmpeg, words(std::string("-i file:") + name + " -f rawvideo -pix_fmt rgb24 -"));
    EXPECT_THAT(decoded.err, HasSubstr(" 10 fps"));
    ASSERT_EQ(decoded.out.size(), 8 * 3 * side * side) << decoded.err;
    for (int z = 0; z < 8; ++z) {
      EXPECT_NEAR(static_cast<unsigned char>(decoded.out[3 * ((z * side + 16) * side + 16)]), 25 * z, 4) << name;
    }
  }
  const Outcome without = run("lamina", words("render scan -o b.mp4 --movie sweep"), {"PATH=/nowhere"});
  EXPECT_EQ(without.exit_code, 1);
  EXPECT_THAT(without.err, HasSubstr("ffmpeg was not found"));
}

TEST_F(RenderFeatures, NoPictureDependsOnWhoThePatientIs) {
  for (const std::string name : {"Doe^Jane", "Roe^Richard"}) {
    DicomWriter slice({0, 0, 0}, 0, {2, 2});
    slice.set(0x00100010, "PN", name).set(0x00100020, "LO", name).set(0x0008103E, "LO", name);
    write_file(folder / name / name, slice.pixels(stored_as<std::int16_t>({1, 2, 3, 400})).bytes());
    for (const char* ending : {".png", ".jpg"}) render("--contact-sheet --annotate -o " + name + ending, name);
  }
  EXPECT_EQ(read_file(folder / "Doe^Jane.png"), read_file(folder / "Roe^Richard.png"));
  EXPECT_EQ(read_file(folder / "Doe^Jane.jpg"), read_file(folder / "Roe^Richard.jpg"));
  EXPECT_THAT(read_file(folder / "Doe^Jane.jpg"), testing::StartsWith("\xFF\xD8\xFF"));
}

TEST_F(RenderFeatures, NamesTheFlagThatIsWrong) {
  for (const char* flags : {"--plane frontal",
                            "--plane 0,0,0",
                            "--slab -1",
                            "--slab-mode iso",
                            "--samples 1.5",
                            "--light 0,91",
                            "--light 0,0:bright",
                            "--dome grey",
                            "--supersampling 9",
                            "--color-map jet",
                            "--crop 1,2,3",
                            "--clip 0,0,0,0,0,0",
                            "--label-color 0:#FF0000",
                            "--label-opacity 2",
                            "--fuse-window 0,1",
                            "--position 3",
                            "--slice x",
                            "--slice 1 --view left",
                            "--movie spin",
                            "--movie-frames 3",
                            "--movie sweep --mode mip",
                            "--depth d.png",
                            "--pick 1,1 --contact-sheet",
                            "--mask a --remove-table"}) {
    expect_refusal(words(std::string("render scan -o out.png ") + flags), 2, words(flags)[0]);
  }
  expect_refusal(words("render scan -o out.mp4"), 2, "needs --movie");
  expect_refusal(words("render scan -o out.gif --movie sweep --fps 60"), 2, "--fps: ");
  render("-o out.png --seed 1 --label-outline --zoom 2");
  EXPECT_THAT(outcome.err, HasSubstr("--seed has no effect with --mode composite"));
  EXPECT_THAT(outcome.err, HasSubstr("--label-outline has no effect without --labels"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("--zoom")));
}

TEST_F(RenderFeatures, LengthsMayHaveUnits) {
  // Slice z holds 100 z, and lies at 4 z micrometres.
  const std::string slice = "render scan -o out.png --size 9x9 --plane axial" + quarter + " ";
  for (const char* flags : {"--spacing 4um --position 12um", "--spacing 4000nm,0.004mm,4um --target 14,14,12um"}) {
    ASSERT_EQ(lamina(words(slice + flags)).exit_code, 0);
    EXPECT_EQ(read_picture("out.png").middle()[0], 75);
  }
  const std::string fog =
      "render scan -o out.png --size 9x9 --ortho --background transparent --spacing 4um --opacity 0:0.5";
  EXPECT_THAT(lamina(words(fog)).err, HasSubstr("--opacity-distance"));
  ASSERT_EQ(lamina(words(fog + " --opacity-distance 16um")).exit_code, 0);
  EXPECT_NEAR(read_picture("out.png").middle()[3], 0.75 * 255, 1);
}

TEST_F(RenderFeatures, NoOutputSpoilsAnInputOrAnotherOutput) {
  ASSERT_EQ(lamina(words("render scan -o in.png --size 9x9")).exit_code, 0);
  expect_refusal(words("render in.png -o ./in.png"), 2, "is an input");
  expect_refusal(words("render scan --mask in.png -o in.png"), 2, "(see lamina render --help)");
  expect_refusal(words("render scan -o /dev/stdout --timings"), 2, "standard output");
}

}  // namespace
}  // namespace lamina::test
