// `lamina render` and `lamina batch` with a session of the viewer.
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "cli/program.hpp"
#include "io/fixture.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A NRRD of 2 x 2 x 4 voxels of 16 x 16 x 8 mm, the first at the origin.
std::string steps_file(const std::string& voxels = "0 0 0 0 100 100 100 100 200 200 200 200 300 300 300 300") {
  return "NRRD0004\ntype: short\ndimension: 3\nsizes: 2 2 4\nspace: left-posterior-superior\n"
         "space directions: (16,0,0) (0,16,0) (0,0,8)\nspace origin: (0,0,0)\nencoding: text\n\n" +
         voxels + "\n";
}

std::string even_file(int value) {
  std::string voxels;
  for (int i = 0; i < 16; ++i) voxels += std::to_string(value) + " ";
  return steps_file(voxels);
}

// Stored ids must never change, so this spells out how they are made: FNV-1a of the name and the size, and FNV-1a of
// the file's length and CRC-32.
std::string stored_id(const std::string& name, const std::string& file) {
  const auto fnv = [](const std::string& text) {
    std::uint64_t sum = 0xCBF29CE484222325;
    for (const char byte : text) sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    std::string digits;
    for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[sum >> shift & 15];
    return digits;
  };
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : file) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * 0xEDB88320);
  }
  return fnv(name + ",2,2,4") + "-" + fnv("," + std::to_string(file.size()) + "," + std::to_string(~crc));
}

class CliSession : public ProgramTest {
 protected:
  using Json = nlohmann::json;

  // An axial slice through z = 8, which holds 100, with 2 mm a pixel. Its window shows each value as that grey.
  CliSession() {
    content["volume"] = add("p1/steps.nrrd", steps_file());
    scene = Json::parse(R"({"mode": "slice", "size": [16, 16], "window": {"width": 255, "level": 127.5},
      "camera": {"projection": "orthographic", "direction": [0, 0, 1], "up": [0, -1, 0], "target_mm": [8, 8, 8],
                 "height_mm": 32},
      "labels": {"opacity": 1, "styles": [{"label": 1, "color": "#ff0000"}]}})");
  }

  // Writes a file, and returns the choice of its series.
  [[nodiscard]] Json add(const std::filesystem::path& path, const std::string& file) const {
    write_file(folder / path, file);
    return {{"id", stored_id(path.filename(), file)}};
  }

  [[nodiscard]] static Json green_fusion() {
    return {{"window", {{"width", 50}, {"level", 25}}}, {"color_map", "green"}, {"opacity", 1}};
  }

  // A ball around the voxel at the top left of the slice.
  [[nodiscard]] Json corner_region() const {
    return {{"source", content["volume"]},
            {"steps", Json::parse(R"([{"kind": "stroke", "points_mm": [[0, 0, 8]], "radius_mm": 3}])")}};
  }

  void save() {
    session["panes"]["axial"] = {{"content", content}, {"scene", scene}};
    write_file(folder / "session.json", session.dump());
  }

  // Returns the warnings.
  std::string draw(const std::string& input, Arguments more = {}) {
    save();
    more.insert(more.begin(), {"render", input, "--scene", "session.json", "-o", "out.png", "--backend", "cpu"});
    const Outcome outcome = lamina(more);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.err;
  }

  [[nodiscard]] std::array<int, 4> top_left() const { return read_picture("out.png").at(3, 3); }
  [[nodiscard]] std::array<int, 4> top_right() const { return read_picture("out.png").at(12, 3); }

  Json session = {{"format", "lamina-session"}, {"format_version", 3}, {"pane", "axial"}};
  Json content;
  Json scene;
};

TEST_F(CliSession, WarnsOfAnotherScanOfTheSameNameButNotOfACopy) {
  EXPECT_EQ(draw("p1/steps.nrrd"), "");
  write_zip(folder / "p1.zip", {{"scans/steps.nrrd", steps_file()}});
  EXPECT_EQ(draw("p1.zip"), "");
  write_file(folder / "renamed.nrrd", steps_file());
  EXPECT_EQ(draw("renamed.nrrd"), "");

  write_file(folder / "p2/steps.nrrd", steps_file("0 0 0 0 100 100 100 101 200 200 200 200 300 300 300 300"));
  EXPECT_THAT(draw("p2/steps.nrrd"), HasSubstr("p2/steps.nrrd is not the scan that the session was saved with"));
  ASSERT_EQ(lamina({"batch", "p2", "--scene", "session.json", "-o", "gallery"}).exit_code, 0);
  EXPECT_THAT(read_file(folder / "gallery/index.html"), HasSubstr("is not the scan"));
}

TEST_F(CliSession, WarnsOnceForAWholeCohortAndMarksNoStudy) {
  save();
  for (const int value : {10, 20})
    write_file(folder / "cases" / std::to_string(value) / "steps.nrrd", even_file(value));
  const Outcome outcome = lamina({"batch", "cases", "--scene", "session.json", "-o", "gallery", "--backend", "cpu"});
  EXPECT_THAT(outcome.err, testing::MatchesRegex("lamina: warning: the session was saved with one scan[^\n]*\n"));
  EXPECT_THAT(outcome.out, HasSubstr("2 drawn, 0 failed; "));
  EXPECT_THAT(read_picture("gallery/20.png").middle(), ElementsAre(20, 20, 20, 255));
}

TEST_F(CliSession, FindsItsScanAmongNamesakesInAnyPlace) {
  write_file(folder / "cases/a/steps.nrrd", even_file(10));
  content["volume"] = add("cases/b/steps.nrrd", even_file(20));
  write_file(folder / "cases/c/steps.nrrd", even_file(30));
  EXPECT_EQ(draw("cases"), "");
  EXPECT_THAT(top_left(), ElementsAre(20, 20, 20, 255));
}

TEST_F(CliSession, OfFormat1KnowsItsScanByTheChecksum) {
  // As release 1.0 saved them for this file.
  session["format_version"] = 1;
  content["volume"]["id"] = "7f49dd2881a08350";
  session["workspace"]["views"]["7f49dd2881a08350"]["checksum"] = "ce2a8d4274a47ffb";
  EXPECT_EQ(draw("p1/steps.nrrd"), "");
  write_file(folder / "p2/steps.nrrd", even_file(100));
  EXPECT_THAT(draw("p2/steps.nrrd"), HasSubstr("is not the scan"));
  EXPECT_THAT(draw("p1/steps.nrrd", {"--spacing", "20"}), HasSubstr("is not the scan"));
}

TEST_F(CliSession, WarnsOfAnotherPatientsOverlays) {
  content["labels"] = add("overlays/seg.nrrd", even_file(1));
  content["fused"] = add("overlays/pet.nrrd", even_file(50));
  write_file(folder / "other/seg.nrrd", steps_file("1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0"));
  write_file(folder / "other/pet.nrrd", even_file(51));
  EXPECT_EQ(draw("p1", {"--labels", "overlays/seg.nrrd", "--fuse", "overlays/pet.nrrd"}), "");
  const std::string warnings = draw("p1", {"--labels", "other/seg.nrrd", "--fuse", "other/pet.nrrd"});
  EXPECT_THAT(warnings, HasSubstr("--labels: other/seg.nrrd is not the segmentation"));
  EXPECT_THAT(warnings, HasSubstr("--fuse: other/pet.nrrd is not the fused volume"));
}

TEST_F(CliSession, DoesNotTakeTheScanForAnOverlayOfItsName) {
  content["fused"] = add("p2/steps.nrrd", even_file(50));
  save();
  expect_refusal({"render", "p1", "--scene", "session.json", "-o", "out.png"}, 1,
                 "--fuse: the session shows an overlay");
}

TEST_F(CliSession, KeepsItsSpacing) {
  session["spacing_mm"] = {16, 16, 4};
  EXPECT_THAT(draw("p1"), Not(HasSubstr("session")));
  EXPECT_THAT(top_left(), ElementsAre(200, 200, 200, 255));
  EXPECT_THAT(draw("p1", {"--spacing", "16,16,4"}), Not(HasSubstr("session")));
  EXPECT_THAT(draw("p1", {"--spacing", "16,16,8"}), HasSubstr("the session was saved with the spacing 16,16,4"));
  EXPECT_THAT(top_left(), ElementsAre(100, 100, 100, 255));
}

TEST_F(CliSession, MovesAnAlignedScan) {
  content["volume"]["transform"] =
      Json::parse(R"({"rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "translation_mm": [0, 0, -8]})");
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(200, 200, 200, 255));
}

TEST_F(CliSession, StraightensAlongItsCurve) {
  // The cross-section 16 mm along a line down from z = 24 lies at z = 8.
  content["volume"]["curve"] = Json::parse(R"({"points_mm": [[8, 8, 24], [8, 8, 0]], "width_mm": 16})");
  scene["camera"]["target_mm"] = {0, 0, -16};
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(read_picture("out.png").middle(), ElementsAre(100, 100, 100, 255));
}

TEST_F(CliSession, DrawsItsRegionOrCutsByIt) {
  content["region"] = corner_region();
  scene["volumes"] = Json::array({{{"labels", scene["labels"]}}});
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(255, 0, 0, 255));
  EXPECT_THAT(top_right(), ElementsAre(100, 100, 100, 255));

  content.erase("region");
  scene.erase("volumes");
  content["region_cut"] = corner_region();
  for (const bool keeps : {true, false}) {
    content["region_cut"]["keeps_region"] = keeps;
    EXPECT_EQ(draw("p1"), "");
    EXPECT_EQ(top_left()[0], keeps ? 100 : 0);
    EXPECT_EQ(top_right()[0], keeps ? 0 : 100);
  }
}

TEST_F(CliSession, CutsOnlyTheOverlaysThatItsLassosAreFor) {
  content["labels"] = add("p1/seg.nrrd", even_file(1));
  content["fused"] = add("p1/pet.nrrd", even_file(50));
  scene["fusion"] = green_fusion();
  content["lassos"] =
      Json::parse(R"([{"outline_mm": [[-9, -9, 0], [8, -9, 0], [8, 30, 0], [-9, 30, 0]], "direction": [0, 0, 1]}])");
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(255, 0, 0, 255));
  content["lassos_cut_labels"] = true;
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(0, 255, 0, 255));
  EXPECT_THAT(top_right(), ElementsAre(255, 0, 0, 255));
  content["lassos_cut_fused"] = true;
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(0, 0, 0, 255));
  EXPECT_THAT(top_right(), ElementsAre(255, 0, 0, 255));
}

TEST_F(CliSession, TakesFurtherFusedVolumesFromTheScansInputOrFromAFlag) {
  content["more_fused"] = Json::array({add("p1/dose.nrrd", even_file(50))});
  scene["volumes"] = Json::array({{{"fusion", green_fusion()}}});
  EXPECT_EQ(draw("p1"), "");
  EXPECT_THAT(top_left(), ElementsAre(0, 255, 0, 255));
  expect_refusal({"render", "p1/steps.nrrd", "--scene", "session.json", "-o", "out.png"}, 1,
                 "give its file with --volume");

  session["workspace"]["views"][content["volume"]["id"].get<std::string>()] =
      Json::parse(R"({"settings": {"more_fused": [{"isolines": [20]}]}})");
  const std::string warnings = draw("p1/steps.nrrd", {"--volume", "p1/dose.nrrd"});
  EXPECT_THAT(warnings, HasSubstr("isodose lines are not drawn"));
  EXPECT_THAT(warnings, Not(HasSubstr("--volume")));
  EXPECT_THAT(top_left(), ElementsAre(0, 255, 0, 255));
}

TEST_F(CliSession, RefusesALaterFormatAndACutFile) {
  session["format_version"] = 4;
  save();
  const Arguments render{"render", "p1", "--scene", "session.json", "-o", "out.png"};
  expect_refusal(render, 1, "reads up to 3");
  write_file(folder / "session.json", session.dump().substr(0, 60));
  expect_refusal(render, 1, "cut short");
}

}  // namespace
}  // namespace lamina::test
