#include <rapidcheck.h>

#include <cmath>

#include "dicom_writer.hpp"
#include "labels/label_fixture.hpp"
#include "lamina/detail/text.hpp"

namespace lamina::test {
namespace {

using Outline = std::vector<Vec3>;

struct Roi {
  std::vector<Outline> contours;
  std::string name = "GTV";
  std::string frame_of_reference = "1.2.3";
  std::string type = "CLOSED_PLANAR";
  std::string color = "255\\128\\0";
};

std::string structure_set(const std::vector<Roi>& rois, int first_number = 1,
                          const std::string& transfer_syntax = syntax::implicit_little,
                          DicomWriter file = DicomWriter::item()) {
  std::vector<DicomWriter> listed;
  std::vector<DicomWriter> drawn;
  for (const Roi& roi : rois) {
    const std::string number = std::to_string(first_number++);
    listed.push_back(DicomWriter::item().set(0x30060022, "IS", number).set(0x30060026, "LO", roi.name));
    listed.back().set(0x30060024, "UI", roi.frame_of_reference);
    std::vector<DicomWriter> contours;
    for (const Outline& outline : roi.contours) {
      std::string data;
      for (const auto& [x, y, z] : outline) data += detail::text(data.empty() ? "" : "\\", x, "\\", y, "\\", z);
      contours.push_back(DicomWriter::item().set(0x30060042, "CS", roi.type).set(0x30060050, "DS", data));
      contours.back().set(0x30060046, "IS", std::to_string(outline.size()));
    }
    drawn.push_back(DicomWriter::item().set(0x3006002A, "IS", roi.color).set(0x30060084, "IS", number));
    drawn.back().items(0x30060040, contours);
  }
  file.set(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.481.3").set(0x00080060, "CS", "RTSTRUCT");
  return file.items(0x30060020, listed).items(0x30060039, drawn).bytes(transfer_syntax);
}

// Around `side` x `side` voxel centres of a 1 mm grid, the first of which is at (x, y).
Outline square(double x, double y, double side, double z = 0) {
  const double right = x + side - 0.5;
  const double bottom = y + side - 0.5;
  return {{x - 0.5, y - 0.5, z}, {right, y - 0.5, z}, {right, bottom, z}, {x - 0.5, bottom, z}};
}

class Contours : public IoTest {
 protected:
  [[nodiscard]] LabelResult fill(const std::string& file, const Geometry& geometry = {.spacing_mm = {1, 1, 2}}) const {
    const Stack scan = Stack::allocate(VoxelType::int16, {24, 24, 8}, geometry, {.frame_of_reference = "1.2.3"});
    return load_labels(write("rs.dcm", file), {.scan = scan});
  }
};

TEST_F(Contours, KeepTheirNamesColoursHolesAndIslandsInEachSyntax) {
  const Roi ring{{square(1, 1, 10), square(3, 3, 6), square(5, 5, 2), square(14, 14, 3), square(1, 1, 4, 2)}};
  for (const char* uid : {syntax::implicit_little, syntax::explicit_little, syntax::explicit_big, syntax::deflated}) {
    const auto [maps, warnings] = fill(structure_set({ring}, 7, uid));
    EXPECT_THAT(numbers_and_names(maps), ElementsAre("7 GTV"));
    EXPECT_EQ(labels_in(maps).at(0).color, (Rgb8{255, 128, 0}));
    EXPECT_EQ(voxels_with(7, maps), 100 - 36 + 4 + 9 + 16);
    EXPECT_EQ(maps.at(0).snapshot().value({3, 3, 0}), 0);
    EXPECT_EQ(maps.at(0).snapshot().value({3, 3, 1}), 7);
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Contours, AKeyholeIsAHoleAndARepeatedContourIsNone) {
  Outline keyhole = square(1, 1, 10);
  keyhole.push_back(keyhole.front());
  const Outline hole = square(4, 5, 3);
  keyhole.insert(keyhole.end(), {hole[0], hole[3], hole[2], hole[1], hole[0]});
  EXPECT_EQ(voxels_with(1, fill(structure_set({{{keyhole}}})).maps), 91);
  EXPECT_EQ(voxels_with(1, fill(structure_set({{{hole, hole}}})).maps), 9);
}

TEST_F(Contours, ThatOverlapStayWhole) {
  const LabelMaps maps = fill(structure_set({{{square(1, 1, 10)}, "PTV"}, {{square(8, 8, 5)}, "CTV"}}, 0)).maps;
  EXPECT_THAT(numbers_and_names(maps), ElementsAre("1 PTV", "2 CTV"));
  EXPECT_EQ(std::pair(voxels_with(1, maps), voxels_with(2, maps)), std::pair(100L, 25L));
  EXPECT_EQ(voxels_with(1, {flattened(maps)}), 91);
}

// Not an `IoTest`, since RapidCheck prints to stderr.
TEST(ContourProperty, HoldTheCentresInsideAnyTriangleOnAnObliqueScan) {
  EXPECT_TRUE(rc::check([&] {
    const auto number = [] { return *rc::gen::resize(100, rc::gen::inRange(0, 22'000)) / 1000.0 + 1e-4; };
    const double angle = number();
    const Geometry geometry{
        .spacing_mm = {0.7, 1.1, 2}, .x_axis = {std::cos(angle), 0, std::sin(angle)}, .y_axis = {0, 1, 0}};
    const Outline corners{{number(), number(), 0}, {number(), number(), 0}, {number(), number(), 0}};
    Outline outline;
    for (const Vec3& p : corners) outline.push_back(geometry.x_axis * (0.7 * p.x) + geometry.y_axis * (1.1 * p.y));
    const TempFolder folder;
    write_file(folder / "rs.dcm", structure_set({{{outline}}}));
    const Stack scan = Stack::allocate(VoxelType::int16, {24, 24, 8}, geometry);
    const Snapshot map = load_labels(folder / "rs.dcm", {.scan = scan}).maps.at(0).snapshot();
    for (int i = 0; i < 24 * 24; ++i) {
      const Index voxel{i % 24, i / 24, 0};
      std::array<double, 3> sides{};
      for (int k = 0; k < 3; ++k)
        sides[k] = cross(corners[(k + 1) % 3] - corners[k], Vec3{1.0 * voxel.x, 1.0 * voxel.y, 0} - corners[k]).z;
      const auto [least, most] = std::ranges::minmax(sides);
      // The file rounds its coordinates.
      if (std::min(std::abs(least), std::abs(most)) > 0.05) RC_ASSERT((map.value(voxel) == 1) == (least * most > 0));
    }
  }));
}

TEST_F(Contours, GetAGridOfTheirOwnWhereTheScansIsCoarseOrHasOtherPlanes) {
  // The plane at 7 mm is empty.
  const Roi roi{{square(2, 2, 7, 1), square(2, 2, 7, 4), square(2, 2, 7, 10), square(2, 2, 7, 13)}};
  for (const Vec3 spacing_mm : {Vec3{5, 5, 3}, Vec3{1, 1, 2}}) {
    const LabelMaps maps = fill(structure_set({roi}), {.spacing_mm = spacing_mm}).maps;
    EXPECT_EQ(maps.at(0).extent(), (Extent{8, 8, 5}));
    EXPECT_EQ(voxels_with(1, maps), 4 * 49);
    EXPECT_THAT(center_of(maps.at(0), {0, 0, 2}), is_at(2, 2, 7));
  }
}

TEST_F(Contours, OfAnotherScanOrOfNoScanAreRefused) {
  EXPECT_THAT(
      [&] {
        return fill(structure_set({{{square(1, 1, 4)}, "GTV", "9.9"}}));
      },
      throws<InvalidArgument>("rs.dcm belongs to another scan: its frame of reference is 9.9"));
  EXPECT_THAT([&] { return fill(structure_set({{{square(1, 1, 4, 300)}}})); },
              throws<InvalidArgument>("all its contours lie outside"));
  EXPECT_THAT([&] { return load_labels(write("rs.dcm", structure_set({{{square(1, 1, 4)}}}))); },
              throws<InvalidArgument>("give the scan"));
}

TEST_F(Contours, ThatNameNoFrameOfReferenceHaveThatOfTheirFile) {
  const DicomWriter top = DicomWriter::item().items(0x30060010, {DicomWriter::item().set(0x00200052, "UI", "9.9")});
  const std::string file = structure_set({{{square(1, 1, 4)}, "GTV", ""}}, 1, syntax::implicit_little, top);
  EXPECT_THAT([&] { return fill(file); }, throws<InvalidArgument>("its frame of reference is 9.9"));
}

TEST_F(Contours, OfAnotherPatientGetAWarning) {
  const DicomWriter top = DicomWriter::item().set(0x00100020, "LO", "A17");
  const auto path = write("rs.dcm", structure_set({{{square(1, 1, 4)}}}, 1, syntax::implicit_little, top));
  const Stack scan = Stack::allocate(VoxelType::int16, {8, 8, 2});
  EXPECT_THAT(load_labels(path, {.scan = scan, .patient_id = "B52"}).warnings,
              ElementsAre(HasSubstr("another patient ID")));
  for (const char* id : {"A17", ""})
    EXPECT_THAT(load_labels(path, {.scan = scan, .patient_id = id}).warnings, IsEmpty());
}

TEST_F(Contours, AreFoundAndReadInsideZipArchives) {
  const std::string file = structure_set({{{square(1, 1, 4)}}});
  const std::filesystem::path alone = folder() / "alone.zip";
  const std::filesystem::path study = folder() / "study.zip";
  write_zip(alone, {{"rs.dcm", file}});
  write_zip(study, {{"ct.dcm", DicomWriter().bytes()},
                    {"notes.txt", "none"},
                    {"plan/rs.dcm", file},
                    {"sent.zip", read_file(alone)}});
  const std::vector expected{study / "plan/rs.dcm", study / "sent.zip/rs.dcm"};
  EXPECT_EQ(structure_sets_in(Catalog::open(study)), expected);
  EXPECT_EQ(structure_sets_at(study), expected);
  const Stack scan = Stack::allocate(VoxelType::int16, {8, 8, 2});
  for (const std::filesystem::path& path : {alone, expected[0], expected[1]})
    EXPECT_EQ(voxels_with(1, load_labels(path, {.scan = scan}).maps), 16) << path;
  for (const std::filesystem::path& path : {study, study / "ct.dcm", study / "absent.dcm", study / "ct.dcm/rs.dcm"})
    EXPECT_FALSE(is_structure_set(path)) << path;
}

TEST_F(Contours, WarnOfWhatIsLeftOut) {
  const std::vector<Roi> rois{{{square(20, 20, 9)}, "body"},
                              {{square(1, 1, 4)}, "other", "9.9"},
                              {{square(1, 1, 4)}, "wire", "1.2.3", "OPEN_PLANAR"},
                              {{square(1, 1, 0.2)}, "seed"},
                              {{square(1, 1, 4, 2), square(1, 1, 4, 6), square(1, 1, 4, 10), square(1, 1, 4, 14)}},
                              {{{{1, 1, 0}}}, "isocentre", "1.2.3", "POINT"}};
  EXPECT_THAT(fill(structure_set(rois)).warnings,
              testing::UnorderedElementsAre(HasSubstr("another scan"), HasSubstr("open lines"), HasSubstr("cut off"),
                                            HasSubstr("so small"), HasSubstr("many of its slices")));
}

TEST_F(Contours, ThatAreDamagedOrTooLargeAreRefused) {
  const std::string file = structure_set({{{square(1, 1, 4)}}});
  EXPECT_THAT([&] { return fill(replaced(file, "4.5", "4.x")); }, throws<FileError>("no list of points"));
  EXPECT_THROW(static_cast<void>(fill(file.substr(0, file.size() - 30))), FileError);
  EXPECT_THAT([&] { return fill(structure_set({{{square(1, 1, 90'000, 1)}}})); }, throws<Unsupported>("too far apart"));
  EXPECT_THAT(
      [&] {
        return fill(structure_set({{{{{1, 1, 0}}}, "point", "1.2.3", "POINT"}}));
      },
      throws<FileError>("no closed contour"));
}

}  // namespace
}  // namespace lamina::test
