#include "lamina/attributes.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dicom_writer.hpp"
#include "fixture.hpp"
#include "lamina/dicomweb.hpp"
#include "servers.hpp"

namespace lamina::test {
namespace {

using testing::FieldsAre;
using testing::IsSupersetOf;

// Each attribute as "NAME|VR|VALUE", after a ">" for each level of depth.
std::vector<std::string> attribute_lines(const Catalog& catalog, int slice = 0, int frame = 0) {
  std::vector<std::string> lines;
  for (const Attribute& one : read_attributes(catalog, 0, frame, slice))
    lines.push_back(std::string(one.depth, '>') + one.name + "|" + one.vr + "|" + one.value);
  return lines;
}

// The `count` lines from the first that begins with `start`.
std::vector<std::string> lines_from(const std::vector<std::string>& lines, const std::string& start, int count) {
  const auto first = std::ranges::find_if(lines, [&](const std::string& line) { return line.starts_with(start); });
  return {first, first + std::min<std::ptrdiff_t>(count, lines.end() - first)};
}

class DicomAttributes : public IoTest {
 protected:
  [[nodiscard]] std::vector<std::string> lines_of(const std::string& bytes) const {
    return attribute_lines(Catalog::open(write("image", bytes)));
  }
};

TEST_F(DicomAttributes, ReadTheSameInEachEncoding) {
  for (const char* transfer_syntax :
       {syntax::explicit_little, syntax::implicit_little, syntax::explicit_big, syntax::deflated}) {
    SCOPED_TRACE(transfer_syntax);
    const bool big = transfer_syntax == std::string(syntax::explicit_big);
    DicomWriter file({1, 2, 3});
    file.set(0x00080005, "CS", "ISO_IR 144").set(0x00100010, "PN", "\xB8\xD2\xD0\xDD^\n");
    file.set(0x00189087, "FD", stored_as<double>({0.1}, big)).set(0x00089459, "FL", stored_as<float>({-2.7}, big));
    file.set(0x00280120, "SS", stored_as<std::int16_t>({-2000}, big)).word(0x60020010, 40'000);
    file.set(0x00209157, "UL", stored_as<std::uint32_t>({1, 4e9}, big));
    file.set(0x00186020, "SL", stored_as<std::int32_t>({-70'000}, big));
    file.set(0x00280009, "AT", stored_as<std::uint16_t>({0x18, 0x106A}, big)).set(0x00282000, "OB", "abcdef");
    const std::vector<std::string> lines = lines_of(file.bytes(transfer_syntax));
    EXPECT_THAT(lines, IsSupersetOf({"Patient's Name|PN|Иван^", "Diffusion b-value|FD|0.1",
                                     "Recommended Display Frame Rate in Float|FL|-2.7", "Pixel Padding Value|SS|-2000",
                                     "Overlay Rows|US|40000", "Dimension Index Values|UL|1\\4000000000",
                                     "Reference Pixel X0|SL|-70000", "Frame Increment Pointer|AT|(0018,106A)",
                                     "ICC Profile|OB|6 bytes", "Rows|US|3", "Image Position (Patient)|DS|1\\2\\3"}));
    EXPECT_EQ(lines.at(3), std::string("Transfer Syntax UID|UI|") + transfer_syntax);
    EXPECT_THAT(lines_from(lines, "Referenced Image", 3),
                ElementsAre("Referenced Image Sequence|SQ|1 item", ">Item||1", ">Image Position (Patient)|DS|7\\7\\7"));
    EXPECT_EQ(lines.back(), "Pixel Data|OW|24 bytes");
  }
}

TEST_F(DicomAttributes, PrivateOnesHaveNoNameAndShowWhatTheirBytesAllow) {
  DicomWriter file;
  file.set(0x00090010, "LO", "ACME").set(0x00091001, "SH", "fast").word(0x00091002, 65);
  file.items(0x00091003, {DicomWriter::item().set(0x00080060, "CS", "MR")}).set(0x7FE10010, "LO", "AFTER");
  const std::string junk(64, '\0');
  const std::vector<std::string> lines = lines_of(file.bytes(syntax::implicit_little) + junk);
  EXPECT_THAT(lines_from(lines, "|LO", 6),
              ElementsAre("|LO|ACME", "|UN|fast", "|UN|2 bytes", "|SQ|1 item", ">Item||1", ">Modality|CS|MR"));
  EXPECT_THAT(lines_from(lines, "Pixel Data", 9), ElementsAre("Pixel Data|OW|24 bytes", "|LO|AFTER"));
  EXPECT_THAT(read_attributes(Catalog::open(folder()), 0, 0, 0), Contains(FieldsAre(0x00091001, "", "UN", "fast", 0)));
}

TEST_F(DicomAttributes, AnItemMayHaveACharacterSetOfItsOwn) {
  DicomWriter file;
  const DicomWriter meaning = DicomWriter::item().set(0x00080104, "LO", "\xE1");
  file.set(0x00080005, "CS", "ISO_IR 100").set(0x00100010, "PN", "\xE1");
  file.items(0x00081032, {DicomWriter(meaning).set(0x00080005, "CS", "ISO_IR 126"), meaning});
  EXPECT_THAT(lines_of(file.bytes()),
              IsSupersetOf({">Code Meaning|LO|α", ">Code Meaning|LO|á", "Patient's Name|PN|á"}));
}

TEST(DicomNumbering, SlicesCountByPositionInAZip) {
  EXPECT_TRUE(rc::check([] {
    const auto numbers = *rc::gen::container<std::vector<int>>(4, rc::gen::arbitrary<int>());
    std::map<std::string, std::string> files;
    for (int z = 0; z < 4; ++z) {
      DicomWriter slice({0, 0, 2.0 * z});
      slice.set(0x00200011, "IS", "+12").set(0x00200013, "IS", std::to_string(numbers[z]));
      files[std::to_string(9 - z)] = slice.bytes();
    }
    const TempFolder folder;
    write_zip(folder.path() / "scan.zip", files);
    const Catalog catalog = Catalog::open(folder.path() / "scan.zip");
    RC_ASSERT(dicom_numbers(catalog, 0).series_number == 12);
    RC_ASSERT(dicom_numbers(catalog, 0).instance_numbers == numbers);
    const int z = *rc::gen::inRange(0, 4);
    RC_ASSERT(lines_from(attribute_lines(catalog, z), "Instance Number", 1).at(0) ==
              "Instance Number|IS|" + std::to_string(numbers[z]));
  }));
}

TEST_F(DicomAttributes, ASliceThatLoadingLeftOutIsNotCounted) {
  for (int z = 0; z < 3; ++z) {
    DicomWriter slice({0, 0, 2.0 * z}, 0, {32, 32});
    slice.set(0x00200013, "IS", std::to_string(z + 1));
    std::string stream = slice.codestreams(syntax::jpeg_ls).at(0);
    if (z == 1) stream.replace(stream.size() / 2, stream.size() / 2, "\xFF\xD9");
    write(std::to_string(z), slice.encapsulated(syntax::jpeg_ls, {stream}));
  }
  const Catalog catalog = Catalog::open(folder());
  ASSERT_EQ(catalog.series()[0].extent.depth, 3);
  ASSERT_EQ(catalog.load().stack.extent().depth, 2);
  EXPECT_THAT(dicom_numbers(catalog, 0).instance_numbers, ElementsAre(1, 3));
  EXPECT_THAT(attribute_lines(catalog, 1), Contains("Instance Number|IS|3"));
  EXPECT_THAT(attribute_lines(catalog, 1).back(), testing::MatchesRegex("Pixel Data.OB.[0-9]+ bytes, compressed"));
}

TEST_F(DicomAttributes, AMultiFrameFileListsOnlyTheGroupsOfTheSlice) {
  std::vector<DicomWriter> groups;
  for (const double z : {4, 0, 2})
    groups.push_back(DicomWriter::item().items(0x00209113, {DicomWriter::item().position({0, 0, z})}));
  DicomWriter file({}, 0, {1, 1});
  file.erase(0x00200032).set(0x00280008, "IS", "3").items(0x52009230, groups);
  const Catalog catalog = Catalog::open(write("image", file.pixels(stored_as<std::int16_t>(counting(3))).bytes()));
  EXPECT_THAT(lines_from(attribute_lines(catalog, 1), "Per-frame", 9),
              ElementsAre("Per-frame Functional Groups Sequence|SQ|3 items, 1 listed", ">Item||3",
                          ">Plane Position Sequence|SQ|1 item", ">>Item||1", ">>Image Position (Patient)|DS|0\\0\\2",
                          "Pixel Data|OW|6 bytes"));
}

TEST_F(DicomAttributes, APlaneThatASegmentationLeavesOutHasNoGroups) {
  const auto at = [](double z) {
    return DicomWriter::item().items(0x00209113, {DicomWriter::item().position({0, 0, z})});
  };
  DicomWriter file({}, 0, {1, 1});
  file.erase(0x00200032).set(0x00080060, "CS", "SEG").set(0x00280008, "IS", "2").bits(8, 8, 7, false).pixels("\1\1");
  file.items(0x00620002, {DicomWriter::item().word(0x00620004, 1)}).items(0x52009230, {at(2), at(0)});
  const Catalog catalog = Catalog::open(write("image", file.bytes()));
  EXPECT_THAT(attribute_lines(catalog, 1), Contains("Per-frame Functional Groups Sequence|SQ|2 items, 0 listed"));
  EXPECT_THAT(attribute_lines(catalog, 2), Contains(">>Image Position (Patient)|DS|0\\0\\2"));
}

TEST_F(DicomAttributes, EachTimePointHasItsOwn) {
  for (int i = 0; i < 4; ++i) {
    DicomWriter slice({0, 0, 2.0 * (i % 2)});
    write(std::to_string(i),
          slice.set(0x00200100, "IS", i < 2 ? "2" : "1").set(0x00200013, "IS", std::to_string(i)).bytes());
  }
  const Catalog catalog = Catalog::open(folder());
  EXPECT_THAT(dicom_numbers(catalog, 0, 0), FieldsAre(std::nullopt, ElementsAre(2, 3)));
  EXPECT_THAT(attribute_lines(catalog, 1, 1), Contains("Instance Number|IS|1"));
}

TEST_F(DicomAttributes, ComeWithADownloadedSeries) {
  const std::string file = DicomWriter().set(0x00180060, "DS", "120").bytes();
  const FakeServer server([&](const std::string& /*request*/) {
    return FakeServer::reply(200, "--b\r\n\r\n" + file + "\r\n--b--\r\n",
                             "Content-Type: multipart/related; boundary=b\r\n");
  });
  EXPECT_THAT(attribute_lines(fetch_dicomweb(server.url + "/studies/1.2/series/1.2.3")), Contains("KVP|DS|120"));
}

TEST_F(DicomAttributes, LongDeepAndMalformedValuesAreCutShort) {
  DicomWriter nested = DicomWriter::item();
  for (int i = 0; i < 40; ++i) nested = DicomWriter::item().items(0x0040A730, {nested});
  DicomWriter file;
  file.items(0x00081032, {nested}).items(0x00081110, std::vector(20'000, DicomWriter::item()));
  file.set(0x00081111, "SQ", "nonsense").set(0x00204000, "LT", std::string(5000, '\xE9'));
  file.set(0x00181310, "US", stored_as<std::uint16_t>(std::vector(1000, 12'345.0)));
  const std::vector<std::string> lines = lines_of(file.bytes());
  std::string letters;
  for (int i = 0; i < 256; ++i) letters += "é";
  EXPECT_THAT(lines_from(lines, "Image Comments", 1), ElementsAre("Image Comments|LT|" + letters + "…"));
  EXPECT_THAT(lines_from(lines, "Acquisition Matrix", 1), ElementsAre(testing::EndsWith("\\12345\\…")));
  EXPECT_THAT(lines, Contains(std::string(16, '>') + "Content Sequence|SQ|1 item, 0 listed"));
  EXPECT_THAT(lines_from(lines, "Referenced Study", 1), ElementsAre(HasSubstr("20000 items, 99")));
  EXPECT_EQ(lines.at(10'000), "Referenced Performed Procedure Step Sequence|SQ|8 bytes, malformed");
  EXPECT_EQ(lines.back(), "Pixel Data|OW|24 bytes");

  for (std::uint32_t i = 0; i < 50'000; ++i) file.set(0x00091000 + i, "SH", "");
  EXPECT_THAT([&] { return lines_of(file.bytes()); }, throws<FileError>("more attributes than the limit of 50,000"));
}

TEST_F(DicomAttributes, AWrongIndexOrAChangedFileIsRefusedAndOtherFormatsHaveNone) {
  const Catalog catalog = Catalog::open(write("image", DicomWriter().bytes()));
  EXPECT_THAT(dicom_numbers(catalog, 0), FieldsAre(std::nullopt, IsEmpty()));
  EXPECT_THAT([&] { return read_attributes(catalog, 1, 0, 0); }, throws<InvalidArgument>("no series 1"));
  EXPECT_THAT([&] { return dicom_numbers(catalog, 0, -1); }, throws<InvalidArgument>("no frame -1"));
  EXPECT_THAT([&] { return read_attributes(catalog, 0, 0, 1); }, throws<InvalidArgument>("no slice 1"));
  write("image", DicomWriter().set(0x00100020, "LO", "another").bytes());
  EXPECT_THAT([&] { return read_attributes(catalog, 0, 0, 0); }, throws<FileError>("image has changed"));

  const Catalog raw = Catalog::open(write("raw", "ab"), {.raw = RawFormat{.extent = {1, 1, 2}}});
  EXPECT_THAT(read_attributes(raw, 0, 0, 1), IsEmpty());
  EXPECT_THAT(dicom_numbers(raw, 0), FieldsAre(std::nullopt, IsEmpty()));
  EXPECT_THAT([&] { return read_attributes(raw, 0, 0, 2); }, throws<InvalidArgument>("no slice 2"));
}

}  // namespace
}  // namespace lamina::test
