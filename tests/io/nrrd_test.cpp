#include "fixture.hpp"
#include "lamina/detail/ascii.hpp"

namespace lamina::test {
namespace {

class Nrrd : public IoTest {
 protected:
  static std::string header() {
    return "NRRD0004\n# a comment\ntype: short\ndimension: 3\nsizes: 4 3 2\nendian: little\nencoding: raw\n"
           "space: left-posterior-superior\nspace directions: (0,0.5,0) (2,0,0) (0,0,3)\nspace origin: (10,20,30)\n";
  }
  static std::string voxels() { return stored_as<std::int16_t>(counting(24)); }
  static std::string file() { return header() + "\n" + voxels(); }
  static std::string with_encoding(const std::string& encoding, const std::string& data) {
    return replaced(header(), "raw", encoding) + "\n" + data;
  }
};

TEST_F(Nrrd, TurnsEachAnatomicalSpaceIntoLps) {
  const auto corner = [&](const char* space) {
    return center_of(load_bytes(replaced(file(), "left-posterior-superior", space)).stack, {3, 2, 1});
  };
  EXPECT_THAT(corner("left-posterior-superior"), is_at(14, 21.5, 33));
  EXPECT_THAT(corner("right-anterior-superior"), is_at(-14, -21.5, 33));
  EXPECT_THAT(corner("RAS"), is_at(-14, -21.5, 33));
  EXPECT_THAT(corner("left-anterior-superior"), is_at(14, -21.5, 33));
}

TEST_F(Nrrd, ReadsEachEncodingAndByteOrder) {
  std::string numbers;
  for (int i = 0; i < 24; ++i) numbers += std::to_string(i) + "\n";
  for (const std::string& bytes :
       {file(), with_encoding("gzip", packed(voxels(), Packing::gzip)), with_encoding("ascii", numbers),
        with_encoding("raw\nbyte skip: 3", "abc" + voxels()), with_encoding("raw\nbyte skip: -1", "abcde" + voxels()),
        with_encoding("raw\nbyte skip: -3", "abc" + voxels() + "de"),
        with_encoding("raw\nline skip: 1", "title\n" + voxels()),
        replaced(header(), "little", "big") + "\n" + stored_as<std::int16_t>(counting(24), true)}) {
    const auto [stack, warnings] = load_bytes(bytes);
    EXPECT_EQ(values_of(stack), counting(24)) << bytes;
    EXPECT_THAT(warnings, IsEmpty()) << bytes;
  }
}

TEST_F(Nrrd, ReadsADetachedHeaderWithWindowsLineEnds) {
  write("scan.nhdr", detail::replaced_all(header() + "data file: my voxels.raw\n", "\n", "\r\n"));
  EXPECT_THAT([&] { return load(folder()); }, throws<FileError>("needs my voxels.raw, which cannot be read"));
  write("my voxels.raw", voxels());
  const auto [stack, warnings] = load(folder());
  EXPECT_EQ(values_of(stack), counting(24));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Nrrd, ReadsAHeaderWhateverAnEditorDidToItsWhiteSpace) {
  const auto untidy = [](const std::string& lines) {
    const std::string typed = "\xEF\xBB\xBF" + detail::replaced_all(lines, "\n", " \t\r\n");
    return replaced(replaced(typed, "type: ", "  type :\t"), "space origin: ", " \n\n# moved\nspace origin:");
  };
  for (const auto& [skip, data] : {std::pair{"", voxels()}, {"line skip: 1\n", "title\n" + voxels()}}) {
    write("voxels.raw", data);
    write("scan.nhdr", untidy(header() + skip + "data file: voxels.raw"));
    write("scan.nrrd", untidy(header() + skip + "\n") + data);
    for (const char* name : {"scan.nhdr", "scan.nrrd"}) {
      const Stack stack = load(folder() / name).stack;
      EXPECT_EQ(values_of(stack), counting(24)) << name << skip;
      EXPECT_THAT(center_of(stack, {3, 2, 1}), is_at(14, 21.5, 33));
    }
  }
}

TEST_F(Nrrd, TurnsItsUnitsIntoMillimetres) {
  const auto in = [](const std::string& units) { return header() + "space units: " + units + "\n\n" + voxels(); };
  EXPECT_THAT(center_of(load_bytes(in(R"("microns" "um" "um")")).stack, {0, 0, 1}), is_at(0.01, 0.02, 0.033));
  EXPECT_THAT(refusal<Unsupported>(in(R"("mm" "mm" "cm")")), HasSubstr("different units"));
  EXPECT_THAT(refusal<Unsupported>(in(R"("ell" "ell" "ell")")), HasSubstr("\"ell\""));
}

TEST_F(Nrrd, SaysWhatABareHeaderLeavesOpen) {
  const std::string bare = header().substr(0, header().find("space:"));
  EXPECT_THAT(load_bytes(bare + "\n" + voxels()).warnings,
              ElementsAre(HasSubstr("orientation"), HasSubstr("voxel size")));
  const auto [stack, warnings] = load_bytes(bare + "spacings: 0.5 2 3\n\n" + voxels());
  EXPECT_THAT(stack.placement().spacing_mm(), is_at(0.5, 2, 3));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("orientation")));
  EXPECT_THAT(refusal<FileError>(bare + "spacings: 1 1 1,5\n\n" + voxels()), HasSubstr("\"1,5\""));
}

TEST_F(Nrrd, ReadsColourFromAnyAxisAndRefusesOtherColours) {
  const std::string start = "NRRD0004\ntype: uchar\ndimension: 4\nencoding: raw\nsizes: 2 1 1 3\n";
  const Stack stack = load_bytes(start + "kinds: domain domain domain RGB-color\n\n\1\2\3\4\5\6").stack;
  EXPECT_EQ(stack.snapshot().color({1, 0, 0}), (Rgb8{2, 4, 6}));
  EXPECT_THAT(
      refusal<Unsupported>(replaced(start, "1 3", "1 4") + "kinds: domain domain domain RGBA-color\n\n12345678"),
      HasSubstr("4 values"));
  EXPECT_THAT(refusal<Unsupported>(replaced(file(), "4 3 2", "60000 60000 60000")), HasSubstr("past the limit"));
}

TEST_F(Nrrd, RefusesAFileCutAtAnyByte) {
  for (const std::string& whole : {file(), with_encoding("gzip", packed(voxels(), Packing::gzip))}) {
    for (std::size_t length = 0; length < whole.size(); ++length) {
      ASSERT_NE(refusal<FileError>(whole.substr(0, length)), "loaded") << length;
    }
  }
}

TEST_F(Nrrd, HoldsTheStatedSizeAgainstTheFile) {
  const std::string huge = "10000 10000 10000";
  EXPECT_THAT(refusal<FileError>(replaced(file(), "4 3 2", huge)), HasSubstr("ends after 48 of"));
  EXPECT_THAT(refusal<FileError>(replaced(with_encoding("ascii", "1 2"), "4 3 2", huge)), HasSubstr("has 2 values"));
  EXPECT_THAT(load_bytes(replaced(file(), "4 3 2", "4 3 1")).warnings, ElementsAre(HasSubstr("24 bytes more")));
}

TEST_F(Nrrd, RefusesTextThatItsTypeCannotHold) {
  const auto two_voxels = [](const char* data) { return replaced(with_encoding("ascii", data), "4 3 2", "2 1 1"); };
  EXPECT_THAT(values_of(load_bytes(two_voxels("-32768, 32767")).stack), ElementsAre(-32'768, 32'767));
  EXPECT_THAT(refusal<FileError>(two_voxels("1 32768")), HasSubstr("\"32768\""));
  EXPECT_THAT(refusal<FileError>(two_voxels("1 2.5")), HasSubstr("\"2.5\""));
  EXPECT_THAT(refusal<FileError>(two_voxels("1,5 2,5")), HasSubstr("points for decimals"));
}

TEST_F(Nrrd, ReadsTextWithNoWhiteSpace) {
  std::string numbers = std::string(2000, '0');
  for (int i = 1; i < 24; ++i) numbers += "," + std::to_string(i);
  EXPECT_EQ(values_of(load_bytes(replaced(with_encoding("ascii", numbers), "little", "big")).stack), counting(24));
}

TEST_F(Nrrd, ReadsLongLinesAndRefusesWrongOnesByName) {
  const auto with = [](const std::string& key) {
    return header() + key + ": " + std::string(20'000, 'x') + "\n\n" + voxels();
  };
  for (const char* key : {"kinds", "centers", "spacings", "no such key"})
    EXPECT_THAT(refusal<FileError>(with(key)), HasSubstr(key));
  for (const char* key : {"content", "labels", "sample units", "my:own:="})
    EXPECT_EQ(values_of(load_bytes(with(key)).stack), counting(24));
}

TEST_F(Nrrd, ReadsUpToSixteenDimensions) {
  std::string sizes;
  for (int count = 1; count <= 17; ++count) {
    sizes += " 1";
    const std::string bytes =
        "NRRD0004\ntype: uchar\nencoding: raw\ndimension: " + std::to_string(count) + "\nsizes:" + sizes + "\n\nx";
    EXPECT_THAT(refusal<Unsupported>(bytes), HasSubstr(count <= 16 ? "loaded" : " dimensions"));
  }
}

TEST_F(Nrrd, TakesNoFieldFromInsideAnother) {
  const std::string hidden = "\rdata file: " + write("other.raw", std::string(48, 'x')).string();
  EXPECT_EQ(values_of(load_bytes(with_encoding("raw\nbyte skip: -1\ncontent: a" + hidden, voxels())).stack),
            counting(24));
  EXPECT_THAT(refusal<FileError>(with_encoding("raw\nbyte skip: -1\nsample units: a" + hidden, voxels())),
              HasSubstr("control character"));
}

TEST_F(Nrrd, NamesWhatIsWrongWithAHeader) {
  EXPECT_THAT(refusal<FileError>(replaced(file(), "short", "shirt")), HasSubstr("shirt"));
  EXPECT_THAT(refusal<FileError>("NRRD0004\rtype: short\r"), HasSubstr("CR alone"));
  EXPECT_THAT(refusal<FileError>(replaced(file(), "origin:", "origin")), HasSubstr("space origin"));
  EXPECT_THAT(refusal<Unsupported>(with_encoding("bzip2", "")), HasSubstr("bzip2"));
  EXPECT_THAT(refusal<FileError>(replaced(file(), "endian: little\n", "")), HasSubstr("no \"endian\""));
  EXPECT_THAT(refusal<FileError>(replaced(file(), "(0,0.5,0)", "(0,0,5,0)")), HasSubstr("point for decimals"));
  EXPECT_THAT(refusal<FileError>(with_encoding("raw\nbyte skip: -5", voxels())), HasSubstr("negative byte skip"));
}

std::string nrrd_with(const std::string& fields, const std::string& voxels) {
  return "NRRD0005\ntype: uchar\nencoding: raw\n" + fields + "\n" + voxels;
}

TEST_F(Nrrd, AListOrTimeIsFramesWhereverItsAxisIs) {
  const std::string space = "dimension: 4\nspace: RAS\nspace origin: (1,2,3)\n";
  for (const std::string& file :
       {nrrd_with(
            space +
                "sizes: 2 1 1 2\nkinds: domain domain domain list\nspace directions: (2,0,0) (0,1,0) (0,0,1) none\n",
            "\1\2\3\4"),
        nrrd_with(
            space +
                "sizes: 2 2 1 1\nkinds: list domain domain domain\nspace directions: none (2,0,0) (0,1,0) (0,0,1)\n",
            "\1\3\2\4"),
        nrrd_with("dimension: 4\nsizes: 2 1 1 2\nspace: right-anterior-superior-time\nspace origin: (1,2,3,0)\nspace "
                  "directions: (2,0,0,0) (0,1,0,0) (0,0,1,0) (0,0,0,5)\n",
                  "\1\2\3\4")}) {
    const Stack stack = load_bytes(file, {.frame = 1}).stack;
    EXPECT_THAT(values_of(stack), ElementsAre(3, 4));
    EXPECT_THAT(center_of(stack, {1, 0, 0}), is_at(-3, -2, 3));
  }
}

TEST_F(Nrrd, ASlicerSegmentationKeepsNamesAndColoursAndJoinsItsLayers) {
  const std::string liver =
      "space: LPS\nSegment0_Name:=Liver: left\nSegment0_Color:=1 0.2 0\nSegment0_LabelValue:=5\nSegment0_Layer:=0\n";
  const Stack one =
      load_bytes(nrrd_with(liver + "dimension: 3\nsizes: 2 1 1\nspace directions: (1,0,0) (0,1,0) (0,0,1)\n", "\5\5"))
          .stack;
  EXPECT_THAT(one.metadata().labels, ElementsAre(LabelInfo{5, "Liver: left", Rgb8{255, 51, 0}}));
  const std::string layers =
      "Segment1_Name:=Tumour\nSegment1_LabelValue:=5\nSegment1_Layer:=1\ndimension: 4\nsizes: 2 3 1 1\nkinds: list "
      "domain domain domain\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\n";
  const auto [two, warnings] = load_bytes(nrrd_with(liver + layers, stored_as<std::uint8_t>({5, 0, 5, 5, 0, 0})));
  EXPECT_THAT(values_of(two), ElementsAre(1, 2, 0));
  EXPECT_THAT(two.metadata().labels,
              ElementsAre(LabelInfo{1, "Liver: left", Rgb8{255, 51, 0}}, LabelInfo{2, "Tumour"}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("overlap")));
}

TEST_F(Nrrd, ASlicerSegmentationDoesNotLoadItsUnusedLayers) {
  const std::string fields =
      "Segment0_Name:=Last\nSegment0_Layer:=65535\ndimension: 4\nsizes: 65536 1 1 1\nkinds: list domain domain "
      "domain\n";
  int loads = 0;
  const auto count = [&](const Progress& now) { loads += now.stage == Progress::Stage::loading ? 1 : 0; };
  EXPECT_THAT(values_of(load_bytes(nrrd_with(fields, std::string(65'535, '\0') + "\1"), {.progress = count}).stack),
              ElementsAre(1));
  EXPECT_LT(loads, 10);
}

}  // namespace
}  // namespace lamina::test
