#include <stop_token>

#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

class Discovery : public IoTest {
 protected:
  // A CD with a volume of three slices, a smaller series, a report, a DICOMDIR and junk files.
  static std::map<std::string, std::string> patient_cd() {
    std::map<std::string, std::string> files{
        {"DICOMDIR", DicomWriter().erase(0x7FE00010).set(0x00080016, "UI", "1.2.840.10008.1.3.10").bytes()},
        {"DICOM/0/other", DicomWriter({}, 500).series("2.25.2").bytes()},
        {"DICOM/report",
         DicomWriter().erase(0x7FE00010).set(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.88.22").bytes()},
        {"__MACOSX/DICOM/._x", "x"},
        {"DICOM/._I1", "x"},
        {"Thumbs.db", "x"},
        {".DS_Store", "x"}};
    for (int z = 0; z < 3; ++z)
      files["DICOM/0/I" + std::to_string(z * 2 % 3)] = DicomWriter({0, 0, 1.0 * z}, 12 * z).bytes();
    return files;
  }

  void write_cd() const {
    for (const auto& [name, bytes] : patient_cd()) write(name, bytes);
  }
};

TEST_F(Discovery, GivesTheSameFromAFolderItsDirectoryFileAndAZipOfIt) {
  write_cd();
  const TempFolder other;
  write_zip(other / "Sch\u00E4del", patient_cd());
  for (const std::filesystem::path& path : {folder(), folder() / "DICOMDIR", other / "Sch\u00E4del", other.path()}) {
    const auto [stack, warnings] = load(path);
    EXPECT_EQ(values_of(stack), counting(36)) << path;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("DICOM/report is DICOM but not an image"))) << path;
    EXPECT_EQ(Catalog::open(path).series().size(), 2U);
  }
}

TEST_F(Discovery, OneFileOpensItsSeriesAndNoOther) {
  write_cd();
  EXPECT_EQ(values_of(load(folder() / "DICOM/0/I2").stack), counting(36));
  const Catalog catalog = Catalog::open(folder() / "DICOM/0/other");
  EXPECT_EQ(catalog.series().size(), 1U);
  EXPECT_EQ(values_of(catalog.load().stack), counting(12, 500));
  EXPECT_THAT(catalog.skipped(), IsEmpty());
}

TEST_F(Discovery, AHeaderInAZipFindsItsDataThereAndOnlyThere) {
  const std::string header = "NDims = 3\nDimSize = 2 1 1\nElementType = MET_UCHAR\nElementDataFile = ";
  write_zip(folder() / "a.zip", {{"in/h.mhd", header + "../data/v.raw\n"}, {"data\\v.raw", "\1\2"}});
  EXPECT_THAT(values_of(load(folder() / "a.zip").stack), ElementsAre(1, 2));
  write_zip(folder() / "b.zip", {{"h.mhd", header + write("v.raw", "\1\2").string() + "\n"}});
  EXPECT_THAT([&] { return load(folder() / "b.zip"); }, throws<FileError>("is not in the archive"));
}

TEST_F(Discovery, AChangedByteInAZipCostsItsSliceAndACutZipIsNamed) {
  std::map<std::string, std::string> files;
  for (int z = 0; z < 2; ++z)
    files[std::to_string(z)] = DicomWriter({0, 0, 1.0 * z}, 0, {128, 128}).bytes() + "trailer" + std::to_string(z);
  write_zip(folder() / "a.zip", files, false);
  const std::string zip = read_file(folder() / "a.zip");
  const auto [stack, warnings] = load_bytes(replaced(zip, "trailer1", "trailer7"));
  EXPECT_EQ(stack.extent().depth, 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("scan/1 is damaged in its archive")));
  EXPECT_THAT(refusal<FileError>(zip.substr(0, zip.size() / 2)), HasSubstr("damaged or cut short"));
  write_zip(folder() / "b.zip", {{"a.zip", replaced(zip, "trailer1", "trailer7")}});
  EXPECT_THAT(load(folder() / "b.zip").warnings, ElementsAre(HasSubstr("b.zip/a.zip/1 is damaged in its archive")));
}

TEST_F(Discovery, RefusesAZipThatClaimsMoreThanItCanHoldOrThanTheLimit) {
  const auto claiming_4_gib = [&](int count) {
    std::map<std::string, std::string> files;
    for (int i = 0; i < count; ++i) files[std::to_string(i)] = std::string(77, 'x');
    write_zip(folder() / "a.zip", files);
    std::string zip = read_file(folder() / "a.zip");
    for (std::size_t at = 0; (at = zip.find("PK\1\2", at + 1)) != std::string::npos;)
      zip.replace(at + 24, 4, "\xF0\xFF\xFF\xFF");
    return zip;
  };
  EXPECT_THAT(refusal<FileError>(claiming_4_gib(1)), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal<Unsupported>(claiming_4_gib(65)), HasSubstr("limit of 256 GiB"));
}

TEST_F(Discovery, StopsAtTheDeepestFolder) {
  std::filesystem::path deep;
  for (int depth = 0; depth < 64; ++depth) deep /= "d";
  write(deep / "a", DicomWriter().bytes());
  write(deep / "d" / "b", DicomWriter({0, 0, 1}).bytes());
  EXPECT_THAT(load(folder()).warnings, ElementsAre(HasSubstr("limit of 64 folders")));
}

TEST_F(Discovery, ReportsProgressAndCanBeCancelledAtAnyPoint) {
  write_cd();
  std::vector<Progress> seen;
  static_cast<void>(load(folder(), {.progress = [&](const Progress& now) { seen.push_back(now); }}));
  EXPECT_THAT(seen, testing::Contains(testing::FieldsAre(Progress::Stage::listing, 6, 6)));
  EXPECT_THAT(seen.back(), testing::FieldsAre(Progress::Stage::loading, 3, 3));
  for (std::size_t last = 0; last < seen.size(); ++last) {
    std::stop_source source;
    std::size_t calls = 0;
    const auto count = [&](const Progress& /*now*/) {
      if (calls++ == last) source.request_stop();
    };
    EXPECT_THROW(static_cast<void>(load(folder(), {.stop = source.get_token(), .progress = count})), Cancelled) << last;
  }
}

TEST_F(Discovery, TakesAnotherSpacingAndKeepsAGapInProportion) {
  for (const double z : {10, 12, 14, 18}) write(std::to_string(z), DicomWriter({0, 0, z}).bytes());
  const Catalog catalog = Catalog::open(folder(), {.spacing_mm = Vec3{0.1, 0.2, 0.5}});
  EXPECT_THAT(catalog.series()[0].spacing_mm, is_at(0.1, 0.2, 0.5));
  EXPECT_THAT(center_of(catalog.load().stack, {1, 1, 3}), is_at(0.1, 0.2, 12));
  EXPECT_THAT(
      [&] {
        return Catalog::open(folder(), {.spacing_mm = Vec3{1, 0, 1}});
      },
      throws<InvalidArgument>("spacing"));
}

TEST_F(Discovery, SaysSoIfTheDecoderCommandIsMissingOrIsNoDecoder) {
  const std::string file = DicomWriter({}, 0, {32, 32}).bytes(syntax::jpeg_ls);
  EXPECT_THAT([&] { return load_bytes(file, {.decoder_command = {folder() / "nothing"}}); },
              throws<InvalidArgument>("cannot be started"));
  EXPECT_THAT([&] { return load_bytes(file, {.decoder_command = {"/bin/true"}}); },
              throws<InvalidArgument>("does not answer"));
}

}  // namespace
}  // namespace lamina::test
