#include <sys/stat.h>

#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

using testing::FieldsAre;

class Catalogs : public IoTest {
 protected:
  [[nodiscard]] std::string description_of(const std::string& character_set, const std::string& bytes) const {
    const std::string file = DicomWriter().set(0x00080005, "CS", character_set).set(0x0008103E, "LO", bytes).bytes();
    return Catalog::open(write("scan", file)).series()[0].description;
  }
};

TEST_F(Catalogs, ListSeriesApartWithTheLargestFirst) {
  write("a", DicomWriter({}, 100).series("2.25.1").set(0x0008103E, "LO", "small").bytes());
  for (int z = 0; z < 2; ++z) {
    DicomWriter slice({0, 0, 3.0 * z}, 12 * z);
    write("nested/f\u00FCr " + std::to_string(z) + ".txt",
          slice.series("2.25.2").set(0x0008103E, "LO", "large").bytes());
  }
  const Catalog catalog = Catalog::open(folder());
  ASSERT_EQ(catalog.series().size(), 2U);
  const SeriesInfo& info = catalog.series()[0];
  EXPECT_THAT(
      std::tie(info.description, info.format, info.modality, info.voxel_type, info.extent, info.frames, info.spacing_mm,
               info.file_count, info.warnings, info.unit, info.labels, info.has_suv, info.patient, info.has_palette,
               info.channels, info.levels),
      FieldsAre("large", "DICOM", "CT", VoxelType::int16, Extent{4, 3, 2}, 1, is_at(1, 1, 3), 2, testing::IsEmpty(), "",
                testing::IsEmpty(), false, FieldsAre("", "", ""), false, testing::IsEmpty(), testing::IsEmpty()));
  EXPECT_EQ(values_of(catalog.load({.threads = 1}).stack), counting(24));
  EXPECT_EQ(values_of(catalog.load({.series = 1}).stack), counting(12, 100));
}

TEST_F(Catalogs, ListAScanBeforeAMaskOfItsSize) {
  write("a.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n12345678");
  for (const int z : {0, 1}) write("scan/" + std::to_string(z), DicomWriter({0, 0, 1.0 * z}, 0, {2, 2}).bytes());
  EXPECT_EQ(Catalog::open(folder()).series()[0].modality, "CT");
}

TEST_F(Catalogs, RejectASeriesOrFrameThatIsNotThere) {
  const Catalog catalog = Catalog::open(write("a", DicomWriter().bytes()));
  EXPECT_THAT([&] { return catalog.load({.series = 1}); }, throws<InvalidArgument>("no series 1"));
  EXPECT_THAT([&] { return catalog.load({.frame = -1}); }, throws<InvalidArgument>("no frame -1"));
  EXPECT_THAT([&] { return catalog.load({.threads = -1}); }, throws<InvalidArgument>("threads is -1"));
}

TEST_F(Catalogs, SayWhyAPathGivesNothing) {
  const auto open_folder = [&] { return Catalog::open(folder()); };
  EXPECT_THAT([&] { return Catalog::open(folder() / "nowhere"); }, throws<FileError>("nowhere does not exist"));
  EXPECT_THAT([&] { return Catalog::open(""); }, throws<FileError>("empty"));
  EXPECT_THAT(open_folder, throws<FileError>("is an empty folder"));
  write("a.dcm", "Dear colleague");
  EXPECT_THAT(open_folder, throws<FileError>("a.dcm is not in an image format"));
  write("b", packed("Dear colleague", Packing::gzip));
  EXPECT_THAT(open_folder, throws<Unsupported>("no readable image in its 2 files"));
  EXPECT_THAT(open_folder, throws<Unsupported>("b is a gzip archive"));
}

TEST_F(Catalogs, SkipPipesAndLinksThatLeadNowhereOrInCircles) {
  write("scan", DicomWriter().bytes());
  std::filesystem::create_directory_symlink(folder(), folder() / "a");
  std::filesystem::create_symlink("nowhere", folder() / "b");
  ASSERT_EQ(mkfifo((folder() / "c").c_str(), 0600), 0);
  EXPECT_THAT(load(folder()).warnings, ElementsAre(HasSubstr("a is a link to a folder"), HasSubstr("b cannot be read"),
                                                   HasSubstr("c is not a regular file")));
}

TEST_F(Catalogs, NameFilesAsTheCallerDidAndOutlastAChangeOfFolder) {
  write("study/good", DicomWriter().bytes());
  write("study/empty", "");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder());
  const Catalog catalog = Catalog::open("study/");
  std::filesystem::current_path(before);
  ASSERT_EQ(catalog.skipped().size(), 1U);
  EXPECT_EQ(catalog.skipped()[0].message(), "study/empty is empty; copy it again or remove it");
  EXPECT_EQ(values_of(catalog.load().stack), counting(12));
}

// The encoded names are the examples of the standard's part 5, annexes H to K.
TEST_F(Catalogs, DecodeEachKindOfCharacterSet) {
  EXPECT_EQ(description_of("ISO_IR 144", "\xB3\xDE\xDB\xDE\xD2\xD0"), "\u0413\u043E\u043B\u043E\u0432\u0430");
  EXPECT_EQ(description_of("\\ISO 2022 IR 87", "Yamada=\x1B$B;3ED\x1B(B^"), "Yamada=\u5C71\u7530^");
  EXPECT_EQ(description_of("ISO 2022 IR 13\\ISO 2022 IR 87", "\xD4\xCF=\x1B$B;3\x1B(J."), "\uFF94\uFF8F=\u5C71.");
  EXPECT_EQ(description_of("\\ISO 2022 IR 149", "Hong=\x1B$)C\xFB\xF3"), "Hong=\u6D2A");
  EXPECT_EQ(description_of("GB18030", "Wang=\xCD\xF5"), "Wang=\u738B");
}

TEST_F(Catalogs, GiveOnlyPrintableUtf8) {
  EXPECT_EQ(description_of("ISO_IR 100",
                           "Sch\xE4"
                           "del\n\x1B[2J"),
            "Sch\u00E4del  [2J");
  EXPECT_EQ(description_of("ISO_IR 192", "\u982D\u90E8\xC2\x9B."), "\u982D\u90E8 .");
  EXPECT_EQ(description_of("ISO_IR 192", "\xC0\xAF \xED\xA0\x80"), "\uFFFD\uFFFD \uFFFD\uFFFD\uFFFD");
  write("two\nlines\xFF", "");
  EXPECT_THAT(load(folder()).warnings, ElementsAre(HasSubstr("two lines\uFFFD is empty")));
}

}  // namespace
}  // namespace lamina::test
