// `lamina align`, `straighten` and `grow`, on scans whose values follow from formulas.
#include <array>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "cli/program.hpp"
#include "io/fixture.hpp"
#include "lamina/vec3.hpp"

namespace lamina::test {
namespace {

class CliAnalysis : public ProgramTest {
 protected:
  // A cube of 31 voxels of 2 mm, from 0 to 60 mm.
  void write_formula(const std::string& name, const std::function<double(const Vec3&)>& value) const {
    std::string content =
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 31 31 31\nspace: LPS\nspace directions: (2,0,0) (0,2,0) (0,0,2)\n"
        "endian: little\nencoding: raw\n\n";
    for (int i = 0; i < 31 * 31 * 31; ++i) {
      const std::array index{i % 31, i / 31 % 31, i / (31 * 31)};
      const auto voxel = static_cast<float>(value({2.0 * index[0], 2.0 * index[1], 2.0 * index[2]}));
      content.append(reinterpret_cast<const char*>(&voxel), sizeof voxel);
    }
    write_file(folder / name, content);
  }

  [[nodiscard]] double value_at(const std::string& name, const std::string& point) const {
    return json_of({"info", name, "--at", point})["values"][0];
  }
};

double three_blobs(const Vec3& p) {
  const auto blob = [&](const Vec3& centre, double size) {
    return 100 * std::exp(-dot(p - centre, p - centre) / size);
  };
  return blob({22, 24, 22}, 120) + blob({40, 26, 30}, 60) + blob({28, 40, 40}, 40);
}

TEST_F(CliAnalysis, AlignFindsAKnownMotionAndSavesTheMovedScanIfTheBuildHasItk) {
  const double angle = 8 * std::numbers::pi / 180;
  write_formula("fixed.nrrd", three_blobs);
  write_formula("moving.nrrd", [&](const Vec3& p) {
    const auto [x, y, z] = p - Vec3{30, 30, 30};
    return three_blobs(
        {33 + x * std::cos(angle) - y * std::sin(angle), 28 + x * std::sin(angle) + y * std::cos(angle), 34 + z});
  });
  expect_refusal({"align", "fixed.nrrd", "moving.nrrd", "-o", "moving.nrrd"}, 2, "is an input");
  expect_refusal({"align", "fixed.nrrd", "moving.nrrd", "-o", "./fixed.nrrd"}, 2, "is an input");
  expect_refusal({"align", "fixed.nrrd", "absent.nrrd"}, 1, "MOVING");
#if LAMINA_HAS_ALIGNMENT
  const nlohmann::json found = json_of({"align", "fixed.nrrd", "moving.nrrd", "-o", "moved.nii.gz"});
  using Numbers = std::vector<double>;
  EXPECT_THAT(found["shift_mm"].get<Numbers>(), testing::Pointwise(testing::DoubleNear(0.3), Numbers{3, -2, 4}));
  EXPECT_THAT(found["angles_deg"].get<Numbers>(), testing::Pointwise(testing::DoubleNear(1), Numbers{0, 0, 8}));
  EXPECT_NEAR(found["angle_deg"], 8, 1);
  EXPECT_NEAR(found["transform"]["rotation"][1][0], std::sin(angle), 0.02);
  EXPECT_NEAR(value_at("moved.nii.gz", "28,40,40"), three_blobs({28, 40, 40}), 8);
#else
  expect_refusal({"align", "fixed.nrrd", "moving.nrrd"}, 1, "ITK");
#endif
}

TEST_F(CliAnalysis, StraightenGivesAHelixItsLengthAndItsValues) {
  write_formula("ramp.nrrd", [](const Vec3& p) { return p.z; });
  Arguments arguments{"straighten", "ramp.nrrd", "-o", "straight.nrrd", "--width", "8", "--points"};
  for (int i = 0; i <= 24; ++i) {
    const double turn = i * std::numbers::pi / 12;
    arguments.push_back(std::to_string(30 + 20 * std::cos(turn)) + "," + std::to_string(30 + 20 * std::sin(turn)) +
                        "," + std::to_string(6 + 2 * i));
  }
  const double length_mm = std::hypot(40 * std::numbers::pi, 48);
  EXPECT_NEAR(json_of(arguments)["length"], length_mm, 0.05);
  // The nearest slice is at most 1 mm away along the curve.
  EXPECT_NEAR(value_at("straight.nrrd", "0,0,-100"), 6 + 48 * 100 / length_mm, 48 / length_mm);
}

TEST_F(CliAnalysis, StraightenDrawsTheCurveFromLeftToRightAboveItsCrossSections) {
  write_formula("ramp.nrrd", [](const Vec3& p) { return p.z + 2 * p.x; });
  const Arguments arguments{"straighten", "ramp.nrrd", "--points", "30,30,54", "30,30,6",    "--width", "12",
                            "--range",    "0,255",     "-o",       "view.png", "--sections", "4"};
  const Outcome outcome = lamina(arguments);
  EXPECT_EQ(outcome.out, "length: 48 mm\n");
  EXPECT_EQ(outcome.err, "");
  // 25 pixels to a millimetre. The view is 14 mm high, to the edges of its outer voxels, and its top is at x = 37.
  const Picture picture = read_picture("view.png");
  ASSERT_EQ(picture.size, (Size{1200, 650}));
  EXPECT_NEAR(picture.at(300, 175)[0], 42 + 60, 1);
  EXPECT_NEAR(picture.at(900, 75)[0], 18 + 68, 1);
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(picture.at(150 + 300 * i, 502)[0], 48 - 12 * i + 60, 1);
  EXPECT_EQ(picture.at(100, 339)[0], 255) << "the scale bar";

  Arguments turned = arguments;
  turned.insert(turned.end(), {"--angle", "180"});
  ASSERT_EQ(lamina(turned).exit_code, 0);
  EXPECT_NEAR(read_picture("view.png").at(900, 75)[0], 18 + 52, 1);
}

TEST_F(CliAnalysis, PointsAreReadAsPeopleAndSlicerSaveThem) {
  write_formula("ramp.nrrd", [](const Vec3& p) { return p.x + 10 * p.y + 100 * p.z; });
  // Each is the line from (10.5, 20, 30) to (13.5, 24, 42) in LPS.
  for (const char* content :
       {"10.5,20,30\n13.5,24,42", "\xEF\xBB\xBFx;y;z\r\n10,5;20;30\r\n;;\r\n13,5;24;42\r\n",
        "# aorta\n  10.5  20 3.0e+01\n\n13.5, 24, 42,\n", "10,5 20 30\r13,5\t24\t42\r",
        "Aorta of case 7\n,name,Z (mm),Y (mm),X (mm)\n0,\"root, left\",30,20,10.5\n1,arch,42,24,\"13,5\"\n",
        "label,r,a,s,defined\nF-1,-10.5,-20,30,1\nF-2,\u221213.5,-24,42,1\n",
        ("# Markups fiducial file version = 4.11\n# CoordinateSystem = 0\n# columns = id,x,y,z,label\n"
         "1,-10.5,-20,30,F-1,2,0\n2,-13.5,-24,42,F-2,2,0\n"),
        R"({"markups": [{"coordinateSystem": "RAS", "controlPoints": [{"position": [-10.5, -20, 30]},
               {"position": "", "positionStatus": "undefined"}, {"position": [-13.5, -24, 42]}]}]})",
        R"({"markups": [{"coordinateSystem": "LPS", "coordinateUnits": ["um", "UCUM", "micrometer"],
               "controlPoints": [{"position": [10500, 2e4, 3e4]}, {"position": [13500, 24000, 42000]}]}]})"}) {
    SCOPED_TRACE(content);
    write_file(folder / "points", content);
    EXPECT_NEAR(json_of({"straighten", "ramp.nrrd", "--points", "points", "--width", "4", "-o", "s.nrrd"})["length"],
                13, 1e-6);
    EXPECT_NEAR(value_at("s.nrrd", "0,0,0"), 3210.5, 0.01);
  }
}

TEST_F(CliAnalysis, PointsThatCannotBeTrustedAreRefusedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,2,3\n4,5\n", "line 2"},
      {"1,5,2,5,3,5\n", "header"},
      {"1,2,3\n#DIV/0!,5,6\n7,8,9\n", "line 2"},
      {"name,x,y,z\n#1,1,2,3\n#2,4,5,6\nTotal,5,7,9\n", "line 4"},
      {"x,y,z\n1,2,3\n1,5,2,3\n", "line 3: it has 4 values"},
      {"i,j,k\n1,2,3\n4,5,6\n", "line 1"},
      {"x (cm),y (cm),z (cm)\n1,2,3\n4,5,6\n", "millimetres"},
      {"1,2,3\n4,nan,6\n", "\"nan\" is not a number"},
      {"1,2,3\n1,2,3\n", "different points"},
      {std::string("\xFF\xFE"
                   "1\0",
                   4),
       "UTF-8"},
      {R"({"markups": [{}, {}]})", "2 markups"},
      {R"({"markups": [{"coordinateSystem": "IJK"}]})", "LPS or RAS"},
      {R"({"markups": [)", "3D Slicer"}};
  for (const auto& [content, cause] : cases) {
    write_file(folder / "points", content);
    expect_refusal({"straighten", "phantom", "--points", "points", "-o", "s.png"}, 1, cause);
  }
  expect_refusal({"straighten", "phantom", "--points", "absent.csv", "-o", "s.png"}, 1, "absent.csv");
  expect_refusal({"straighten", "phantom", "--points", "1,2,3", "4,5", "-o", "s.png"}, 2, "X,Y,Z");
  expect_refusal({"straighten", "phantom", "--points", "1,2,3", "4,5,6", "-o", "s.gif"}, 2, ".png");
}

TEST_F(CliAnalysis, PointsOutsideTheScanSuggestRasOnlyWhereThatFits) {
  write_scan("ct");
  const auto warnings = [&](Arguments more) {
    more.insert(more.begin(), {"straighten", "ct", "-o", "s.png", "--width", "2", "--points"});
    const Outcome outcome = lamina(more);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.err;
  };
  EXPECT_THAT(warnings({"-10,-10,4", "-10,-10,20"}), testing::ContainsRegex("2 of the 2 points.*add --ras"));
  EXPECT_EQ(warnings({"-10,-10,4", "-10,-10,20", "--ras"}), "");
  EXPECT_THAT(warnings({"10,10,4", "10,10,20", "--ras"}), testing::HasSubstr("leave out --ras"));
  EXPECT_THAT(warnings({"10,10,4", "10,10,90"}),
              testing::AllOf(testing::HasSubstr("point 2"), testing::Not(testing::HasSubstr("RAS"))));
  expect_refusal({"grow", "ct", "--seed", "-10,-10,4", "--low", "0"}, 1, "add --ras");
}

TEST_F(CliAnalysis, GrowMeasuresABallAndSavesItOnTheScansGrid) {
  // A cone of values: 40% of its peak is 15 mm from the centre.
  write_formula("pet.nrrd", [](const Vec3& p) { return 25 - length(p - Vec3{30, 28, 32}); });
  int voxels = 0;
  for (int x = -8; x <= 8; ++x) {
    for (int y = -8; y <= 8; ++y) {
      for (int z = -8; z <= 8; ++z) voxels += 4 * (x * x + y * y + z * z) <= 15 * 15 ? 1 : 0;
    }
  }
  for (const auto& [flag, value, output] : {std::array{"--share-of-maximum", "0.4", "a.seg.nrrd"},
                                            {"--low", "10", "b.nii.gz"},
                                            {"--low=10", "--high=30", "c.nrrd"}}) {
    const nlohmann::json grown = json_of({"grow", "pet.nrrd", "--seed", "34,28,30", flag, value, "-o", output});
    EXPECT_NEAR(grown["threshold"], 10, 1e-6);
    EXPECT_NEAR(grown["labels"][0]["volume_ml"], voxels * 0.008, 1e-9);
    EXPECT_EQ(json_of({"stats", output})["labels"][0]["voxels"], voxels);
    EXPECT_EQ(json_of({"info", output})["series"][0]["size"], nlohmann::json({31, 31, 31}));
  }
  const Outcome small = lamina({"grow", "pet.nrrd", "--seed", "-30,-28,32", "--ras", "--low", "10", "--radius", "2"});
  EXPECT_THAT(small.out, testing::AllOf(testing::HasSubstr("threshold: 10\n"), testing::HasSubstr("0.056")));
  EXPECT_THAT(small.err, testing::HasSubstr("sphere"));

  // The seed's voxel and its six neighbours.
  const nlohmann::json below = json_of({"grow", "pet.nrrd", "--seed", "30,28,32", "--high", "99", "--radius", "2"});
  EXPECT_EQ(below["labels"][0]["voxels"], 7);
  EXPECT_TRUE(below.at("threshold").is_null());
  EXPECT_THAT(lamina({"grow", "pet.nrrd", "--seed", "30,28,32", "--high", "99", "--radius", "2"}).out,
              testing::AllOf(testing::Not(testing::HasSubstr("threshold")), testing::HasSubstr("0.056")));

  EXPECT_EQ(lamina({"grow", "pet.nrrd", "--seed", "2,2,2", "--low", "10", "-o", "empty.nrrd"}).exit_code, 1);
  EXPECT_FALSE(exists(folder / "empty.nrrd"));
  expect_refusal({"grow", "pet.nrrd", "--seed", "2,2,2"}, 2, "--low, --high or --share-of-maximum");
  expect_refusal({"grow", "pet.nrrd", "--seed", "2,2,2", "--share-of-maximum", "40"}, 2, "0.4 for 40%");
  expect_refusal({"grow", "pet.nrrd", "--seed", "2,2,2", "--low", "2", "--high", "-1"}, 2, "--low is above --high");
}

TEST_F(CliAnalysis, NoOutputReplacesAScanAStoreOrThePoints) {
  write_formula("a.nrrd", three_blobs);
  create_directory(folder / "d");
  ASSERT_EQ(lamina({"convert", "a.nrrd", "d/a.ome.zarr"}).exit_code, 0);
  write_file(folder / "d/a.ome.zarr/points.csv", "10,10,10\n20,20,20\n");
  create_symlink("d/a.ome.zarr/points.csv", folder / "link.png");
  const std::vector<Arguments> commands{
      {"grow", "a.nrrd", "--seed", "22,24,22", "--low", "50", "-o", "a.nrrd"},
      {"grow", "d", "--seed", "22,24,22", "--low", "50", "-o", "d/a.ome.zarr"},
      {"align", "a.nrrd", "d/a.ome.zarr", "-o", "d/a.ome.zarr/"},
      {"convert", "a.nrrd", "d/a.ome.zarr", "--like", "d/a.ome.zarr"},
      {"straighten", "a.nrrd", "--points", "link.png", "-o", "a.nrrd"},
      {"straighten", "a.nrrd", "--points", "d/a.ome.zarr/points.csv", "-o", "link.png"},
      {"straighten", "a.nrrd", "--points", "link.png", "-o", "d/a.ome.zarr"}};
  for (const Arguments& command : commands) expect_refusal(command, 2, "is an input");
}

}  // namespace
}  // namespace lamina::test
