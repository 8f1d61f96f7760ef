#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

using DicomKinds = IoTest;

std::string csa_header(const std::map<std::string, std::vector<std::string>>& entries) {
  std::string bytes = "SV10\4\3\2\1" + stored_as<std::uint32_t>({1.0 * entries.size(), 77});
  for (const auto& [name, values] : entries) {
    bytes += name + std::string(64 - name.size(), '\0') + stored_as<std::uint32_t>({1, 0, 0, 1.0 * values.size(), 77});
    for (const std::string& value : values) {
      const double length = 1.0 + value.size();
      bytes += stored_as<std::uint32_t>({length, length, 77, length}) + value + std::string(4 - value.size() % 4, '\0');
    }
  }
  return bytes;
}

TEST_F(DicomKinds, AMosaicIsCutIntoSlicesThatRunAsItsPrivateHeaderSays) {
  for (const int direction : {1, -1}) {
    DicomWriter mosaic({10, 20, 30}, 0, {4, 2});
    mosaic.set(0x00080008, "CS", "ORIGINAL\\PRIMARY\\M\\MOSAIC")
        .set(0x00180088, "DS", "5")
        .set(0x00280030, "DS", "2\\3");
    mosaic.set(0x00290010, "LO", "OTHER").set(0x00290011, "LO", "SIEMENS CSA HEADER");
    mosaic.set(0x00291110, "OB",
               csa_header({{"NumberOfImagesInMosaic", {"3"}},
                           {"SliceNormalVector", {"0", "0.0", std::to_string(direction)}}}));
    const Stack stack = load_bytes(mosaic.bytes()).stack;
    EXPECT_EQ(values_of(stack), direction > 0 ? counting(6) : (std::vector<double>{4, 5, 2, 3, 0, 1}));
    EXPECT_THAT(center_of(stack, {0, 0, direction > 0 ? 2 : 0}), is_at(13, 21, 30 + 10 * direction));
  }
}

TEST_F(DicomKinds, ASeriesNamesItsPatientAndPreviewsItsMiddleSlice) {
  for (int z = 0; z < 5; ++z) {
    DicomWriter slice({0, 0, 2.0 * z}, 100 * z);
    slice.series("1.2.3").set(0x00080005, "CS", "ISO_IR 100").set(0x00080020, "DA", "20200229");
    write(std::to_string(z), slice.set(0x00100010, "PN", "Test^\xC4").set(0x00100020, "LO", "P-1").bytes());
  }
  const Catalog catalog = Catalog::open(folder());
  const SeriesInfo& series = catalog.series().front();
  EXPECT_THAT((std::array{series.uid, series.patient.name, series.patient.id, series.patient.study_date}),
              ElementsAre("1.2.3", "Test^\u00C4", "P-1", "20200229"));
  const Stack preview = catalog.load({.preview = true}).stack;
  EXPECT_EQ(values_of(preview), counting(12, 200));
  EXPECT_THAT(center_of(preview, {}), is_at(0, 0, 4));
}

TEST_F(DicomKinds, ADoseGridHasItsOffsetsAndScale) {
  DicomWriter dose({0, 0, 7}, 0, {1, 1});
  dose.set(0x00280008, "IS", "3")
      .set(0x3004000C, "DS", "0\\2\\4")
      .set(0x3004000E, "DS", "0.5")
      .set(0x30040002, "CS", "GY");
  const Stack stack = load_bytes(dose.pixels(stored_as<std::int16_t>({2, 4, 6})).bytes()).stack;
  EXPECT_EQ(values_of(stack), counting(3, 1));
  EXPECT_THAT(center_of(stack, {0, 0, 2}), is_at(0, 0, 11));
  EXPECT_EQ(stack.metadata().unit, "Gy");
}

TEST_F(DicomKinds, ASpectVolumeRunsWithTheSignOfItsSpacingAndAFilmIsFrames) {
  DicomWriter file({}, 0, {1, 1});
  file.erase(0x00200032).erase(0x00200037).set(0x00280008, "IS", "3").pixels(stored_as<std::int16_t>(counting(3)));
  EXPECT_EQ(Catalog::open(write("scan", file.bytes())).series()[0].frames, 3);
  file.set(0x00080008, "CS", "ORIGINAL\\PRIMARY\\RECON TOMO").set(0x00180088, "DS", "-4");
  const Stack stack =
      load_bytes(file.items(0x00540022, {DicomWriter::item().position({0, 0, 50}).axes({1, 0, 0}, {0, 1, 0})}).bytes())
          .stack;
  EXPECT_THAT(values_of(stack), ElementsAre(2, 1, 0));
  EXPECT_THAT(center_of(stack, {0, 0, 0}), is_at(0, 0, 42));
}

DicomWriter segmentation(const std::vector<std::pair<double, int>>& heights_and_segments) {
  std::vector<DicomWriter> frames;
  frames.reserve(heights_and_segments.size());
  for (const auto& [z, segment] : heights_and_segments) {
    frames.push_back(DicomWriter::item()
                         .items(0x00209113, {DicomWriter::item().position({0, 0, z})})
                         .items(0x0062000A, {DicomWriter::item().word(0x0062000B, segment)}));
  }
  // Pure red is 53.24, 80.09, 67.20 in CIELAB.
  const std::string red = stored_as<std::uint16_t>({53.24 * 655.35, 208.09 * 257, 195.20 * 257});
  DicomWriter file({}, 0, {3, 1});
  file.erase(0x00200032)
      .set(0x00080060, "CS", "SEG")
      .set(0x00180088, "DS", "2")
      .set(0x00280008, "IS", std::to_string(frames.size()));
  file.items(0x00620002,
             {DicomWriter::item().word(0x00620004, 1).set(0x00620005, "LO", "Liver").set(0x0062000D, "US", red),
              DicomWriter::item().word(0x00620004, 2)});
  return file.items(0x52009230, frames);
}

TEST_F(DicomKinds, ASegmentationIsOneLabelMapWithItsEmptyPlanes) {
  // Three frames of three bits, from the lowest up: 110, 011 and 001.
  DicomWriter file = segmentation({{0, 1}, {0, 2}, {6, 1}}).bits(1, 1, 0, false).pixels("\x33\x01");
  const auto [stack, warnings] = load_bytes(file.bytes(syntax::implicit_little));
  EXPECT_THAT(values_of(stack), ElementsAre(1, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_THAT(center_of(stack, {0, 0, 3}), is_at(0, 0, 6));
  EXPECT_THAT(stack.metadata().labels, ElementsAre(LabelInfo{1, "Liver", Rgb8{255, 0, 0}}, LabelInfo{2}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("overlap")));
}

TEST_F(DicomKinds, ASparseSegmentationKeepsEachPixelThoughItsFramesBeginInsideAByte) {
  // Two frames of 31 x 29 bits.
  std::vector<double> expected(std::size_t{2} * 31 * 29);
  std::string bits(226, '\0');
  for (const std::size_t i : {0, 255, 256, 898, 899, 1151, 1152, 1797}) {
    expected[i] = 1;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
  }
  DicomWriter file = segmentation({{0, 1}, {2, 1}}).word(0x00280010, 29).word(0x00280011, 31);
  EXPECT_EQ(values_of(load_bytes(file.bits(1, 1, 0, false).pixels(bits).bytes()).stack), expected);
}

TEST_F(DicomKinds, AFractionalSegmentCountsFromHalfAndFollowsItsScanInTheList) {
  DicomWriter file =
      segmentation({{0, 2}}).bits(8, 8, 7, false).set(0x00620001, "CS", "FRACTIONAL").word(0x0062000E, 100);
  write("seg", file.series("2.25.5").pixels(stored_as<std::uint8_t>({49, 50, 100})).bytes());
  write("ct", DicomWriter({}, 7, {1, 1}).bytes());
  EXPECT_THAT(values_of(load(folder()).stack), ElementsAre(7));
  EXPECT_THAT(values_of(load(folder(), {.series = 1}).stack), ElementsAre(0, 2, 2));
}

TEST_F(DicomKinds, ADentalCtInOneFileIsAVolumeAtItsSpacingWithAWarning) {
  DicomWriter file({1, 2, 3}, 0, {1, 1});
  file.set(0x00280008, "IS", "3").set(0x00180088, "DS", "0.25").pixels(stored_as<std::int16_t>(counting(3)));
  const auto [stack, warnings] = load_bytes(file.bytes());
  EXPECT_EQ(values_of(stack), counting(3));
  EXPECT_THAT(center_of(stack, {0, 0, 2}), is_at(1, 2, 3.5));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("Spacing Between Slices")));

  file.set(0x00080060, "CS", "XA").set(0x00181063, "DS", "33");
  EXPECT_EQ(Catalog::open(write("film", file.bytes())).series()[0].frames, 3);
}

TEST_F(DicomKinds, AUnitedImagingGridIsCutIntoSlicesWithTheirOwnPositions) {
  DicomWriter grid({}, 0, {3, 2});
  grid.set(0x00080008, "CS", "ORIGINAL\\PRIMARY\\M\\VFRAME");
  EXPECT_THAT(refusal<Unsupported>(grid.bytes()), HasSubstr("United Imaging"));

  std::vector<DicomWriter> slices;
  for (const double z : {8, 6, 4, 2, 0}) slices.push_back(DicomWriter::item().position({1, 2, z}));
  grid.set(0x00650010, "LO", "Image Private Header").set(0x00651050, "DS", "5").items(0x00651051, slices);
  for (const char* encoding : {syntax::implicit_little, syntax::explicit_little}) {
    const Stack stack = load_bytes(grid.bytes(encoding)).stack;
    EXPECT_THAT(values_of(stack), ElementsAre(4, 3, 2, 1, 0));
    EXPECT_THAT(center_of(stack, {0, 0, 4}), is_at(1, 2, 8));
  }
}

TEST_F(DicomKinds, DimensionIndicesOrderFramesThatNothingElseTellsApart) {
  const auto dimension = [](double group, double element) {
    return DicomWriter::item().set(0x00209165, "AT", stored_as<std::uint16_t>({group, element}));
  };
  std::vector<DicomWriter> frames;
  for (const auto& [slice, volume] : {std::pair{1.0, 2.0}, {2, 1}, {2, 2}, {1, 1}}) {
    frames.push_back(
        DicomWriter::item()
            .items(0x00209111, {DicomWriter::item().set(0x00209157, "UL", stored_as<std::uint32_t>({slice, volume}))})
            .items(0x00209113, {DicomWriter::item().position({0, 0, slice})}));
  }
  DicomWriter file({}, 0, {1, 1});
  file.set(0x00280008, "IS", "4").items(0x52009230, frames).pixels(stored_as<std::int16_t>({21, 12, 22, 11}));
  file.items(0x00209222, {dimension(0x0020, 0x9057), dimension(0x2005, 0x1429)});
  EXPECT_THAT(values_of(load_bytes(file.bytes()).stack), ElementsAre(11, 12));
  EXPECT_THAT(values_of(load_bytes(file.bytes(), {.frame = 1}).stack), ElementsAre(21, 22));
}

TEST_F(DicomKinds, ADynamicPetIsOrderedByItsFrameReferenceTime) {
  for (int time = 0; time < 3; ++time) {
    DicomWriter file({}, time, {1, 1});
    file.set(0x00080060, "CS", "PT").set(0x00541300, "DS", std::to_string(9000 * time));
    write(std::to_string(9 - time), file.set(0x00200013, "IS", std::to_string(9 - time)).bytes());
  }
  for (int time = 0; time < 3; ++time) EXPECT_THAT(values_of(load(folder(), {.frame = time}).stack), ElementsAre(time));
}

TEST_F(DicomKinds, FilesWithASeriesUidEachAreJoinedByTheirStudyAndNumber) {
  for (int i = 0; i < 6; ++i) {
    DicomWriter slice({0, 0, 1.0 * i}, i, {1, 1});
    slice.series("2.25." + std::to_string(i)).set(0x0020000D, "UI", "2.25.99").set(0x00200011, "IS", i < 4 ? "1" : "2");
    write(std::to_string(i), slice.bytes());
  }
  EXPECT_EQ(Catalog::open(folder()).series().size(), 3U) << "two files may well be two series";
  const auto [stack, warnings] = load(folder() / "2");
  EXPECT_EQ(values_of(stack), counting(4));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("series UID of its own")));
}

TEST_F(DicomKinds, ImagesWithOnlyASliceLocationAreStackedIfItsStepsAreEven) {
  const auto depth_with = [&](const std::vector<double>& locations) {
    for (std::size_t i = 0; i < locations.size(); ++i) {
      DicomWriter slice({}, locations[i], {1, 1});
      write(std::to_string(i), slice.erase(0x00200032).set(0x00201041, "DS", std::to_string(locations[i])).bytes());
    }
    return Catalog::open(folder()).series()[0].extent.depth;
  };
  EXPECT_EQ(depth_with({0, 7, 40, 42}), 1);
  ASSERT_EQ(depth_with({6, 2, 4, 0}), 4);
  const auto [stack, warnings] = load(folder());
  EXPECT_THAT(values_of(stack), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(center_of(stack, {0, 0, 3}), is_at(0, 0, 6));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("Slice Location")));
}

TEST_F(DicomKinds, ARadiographsPixelSizeIsCorrectedByItsMagnificationOrElseWarnedOf) {
  DicomWriter film;
  film.set(0x00080060, "CS", "DX").erase(0x00280030).set(0x00181164, "DS", "0.5\\0.25");
  const auto expect = [&](double width_mm, bool warns) {
    const SeriesInfo series = Catalog::open(write("scan", film.bytes())).series()[0];
    EXPECT_NEAR(series.spacing_mm.x, width_mm, 1e-12);
    EXPECT_NEAR(series.spacing_mm.y, 2 * width_mm, 1e-12);
    EXPECT_THAT(series.warnings, testing::Contains(HasSubstr("at the detector")).Times(warns ? 1 : 0));
  };
  expect(0.25, true);
  film.set(0x00280030, "DS", "0.5\\0.25");
  expect(0.25, true);
  film.set(0x00181114, "DS", "1.25");
  expect(0.2, false);
  film.set(0x00280030, "DS", "0.2\\0.1");
  expect(0.1, false);
}

}  // namespace
}  // namespace lamina::test
