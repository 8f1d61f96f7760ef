#include "dicom_writer.hpp"
#include "fixture.hpp"

namespace lamina::test {
namespace {

using testing::AllOf;
using testing::AnyOf;

class EverySyntax : public IoTest, public testing::WithParamInterface<const char*> {};

// GDCM's encoders need room for their own headers, which a smaller image does not give.
constexpr Size image_size{33, 31};
constexpr int pixel_count = image_size.width * image_size.height;

std::vector<double> ramp(int period, int first) {
  std::vector<double> values(pixel_count);
  for (int i = 0; i < pixel_count; ++i) values[i] = first + i % period;
  return values;
}

TEST_P(EverySyntax, GivesBackSigned16BitPixels) {
  EXPECT_EQ(values_of(load_bytes(DicomWriter({}, -500, image_size).bytes(GetParam())).stack),
            counting(pixel_count, -500));
}

TEST_P(EverySyntax, GivesBackSigned12BitPixels) {
  const std::string file = DicomWriter({}, -500, image_size).bits(16, 12, 11, true).bytes(GetParam());
  EXPECT_EQ(values_of(load_bytes(file).stack), counting(pixel_count, -500));
}

TEST_P(EverySyntax, GivesBackUnsignedPixelsAbove32767) {
  DicomWriter slice({}, 0, image_size);
  slice.bits(16, 16, 15, false).pixels(stored_as<std::uint16_t>(ramp(100, 65'000)));
  EXPECT_EQ(values_of(load_bytes(slice.bytes(GetParam())).stack), ramp(100, 65'000));
}

TEST_P(EverySyntax, GivesBackAnOddNumberOf8BitPixels) {
  DicomWriter slice({}, 0, image_size);
  slice.bits(8, 8, 7, false).pixels(stored_as<std::uint8_t>(ramp(256, 0)));
  EXPECT_EQ(values_of(load_bytes(slice.bytes(GetParam())).stack), ramp(256, 0));
}

TEST_P(EverySyntax, GivesBackColours) {
  std::string pixels;
  for (const double red : ramp(200, 0)) pixels += stored_as<std::uint8_t>({red, 7, 250});
  const Stack stack = load_bytes(DicomWriter({}, 0, image_size).rgb(false).pixels(pixels).bytes(GetParam())).stack;
  EXPECT_EQ(stack.snapshot().color({5, 2, 0}), (Rgb8{71, 7, 250}));
}

TEST_P(EverySyntax, PlacesAndRescalesEachFrameOfAnEnhancedImage) {
  const auto group = [](std::uint32_t tag, const DicomWriter& values) {
    return DicomWriter::item().items(tag, {values});
  };
  std::vector<DicomWriter> frames;
  // Two echoes of two sagittal slices, in no order.
  for (const auto& [x, time] : {std::pair{-3.0, 2}, {0, 1}, {0, 2}, {-3, 1}}) {
    frames.push_back(group(0x00209113, DicomWriter::item().position({x, 0, 0})));
    frames.back().items(0x00289145, {DicomWriter::item().set(0x00281053, "DS", std::to_string(time))});
    frames.back().items(0x00209111,
                        {DicomWriter::item().set(
                            0x00209128, "UL",
                            stored_as<std::uint32_t>({1.0 * time}, GetParam() == std::string(syntax::explicit_big)))});
  }
  DicomWriter file({}, 0, image_size);
  file.erase(0x00200032).erase(0x00200037).erase(0x00280030).set(0x00280008, "IS", "4").items(0x52009230, frames);
  file.items(0x52009229, {group(0x00209116, DicomWriter::item().axes({0, 1, 0}, {0, 0, -1}))
                              .items(0x00289110, {DicomWriter::item().set(0x00280030, "DS", "2\\0.5")})});
  const Catalog catalog =
      Catalog::open(write("scan", file.pixels(stored_as<std::int16_t>(counting(4 * pixel_count))).bytes(GetParam())));
  ASSERT_EQ(catalog.series()[0].frames, 2);
  const Stack first = catalog.load().stack;
  EXPECT_THAT(center_of(first, {2, 1, 1}), is_at(-3, 1, -2));
  EXPECT_EQ(first.snapshot().value({2, 0, 0}), pixel_count + 2);
  EXPECT_EQ(first.snapshot().value({2, 0, 1}), 3 * pixel_count + 2);
  EXPECT_EQ(catalog.load({.frame = 1}).stack.snapshot().value({2, 0, 1}), 2 * 2);
}

TEST_P(EverySyntax, TurnsLumaAndChromaIntoRgb) {
  std::string pixels;
  for (int i = 0; i < pixel_count; ++i) pixels += stored_as<std::uint8_t>({76, 85, 255});
  const std::string file =
      DicomWriter({}, 0, image_size).rgb(false).set(0x00280004, "CS", "YBR_FULL").pixels(pixels).bytes(GetParam());
  EXPECT_EQ(load_bytes(file).stack.snapshot().color({5, 2, 0}), (Rgb8{254, 0, 0}));
}

TEST_P(EverySyntax, Reduces16BitColourByItsStoredBitsWithAWarning) {
  std::string pixels;
  for (int i = 0; i < pixel_count; ++i) pixels += stored_as<std::uint16_t>({4095, 819, 0});
  const auto [stack, warnings] =
      load_bytes(DicomWriter({}, 0, image_size).rgb(false).bits(16, 12, 11, false).pixels(pixels).bytes(GetParam()));
  EXPECT_EQ(stack.snapshot().color({5, 2, 0}), (Rgb8{255, 51, 0}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("12 bits is reduced to 8")));
}

TEST_P(EverySyntax, Scales16BitColourByTheBitsThatTheWholeSeriesUses) {
  const auto write_slice = [&](double z, double red) {
    std::string pixels;
    for (int i = 0; i < pixel_count; ++i) pixels += stored_as<std::uint16_t>({red, 819, 0});
    write(z == 0 ? "a" : "b",
          DicomWriter({0, 0, z}, 0, image_size).rgb(false).bits(16, 16, 15, false).pixels(pixels).bytes(GetParam()));
  };
  write_slice(0, 273);
  write_slice(1, 4095);
  const auto [stack, warnings] = load(folder());
  // 273 and 819 are a fifteenth and a fifth of 4095.
  EXPECT_EQ(stack.snapshot().color({5, 2, 0}), (Rgb8{17, 51, 0}));
  EXPECT_EQ(stack.snapshot().color({5, 2, 1}), (Rgb8{255, 51, 0}));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("only 12 of their 16 bits")));
  write_slice(1, 65'535);
  EXPECT_EQ(load(folder()).stack.snapshot().color({5, 2, 0}), (Rgb8{273 / 257, 819 / 257, 0}));
}

TEST_P(EverySyntax, SkipsAFileCutAtAnyByteAndOpensTheRest) {
  const Size small{16, 16};
  write("good", DicomWriter({0, 0, 0}, 0, small).bytes(GetParam()));
  const std::string whole = DicomWriter({0, 0, 1}, 0, small).bytes(GetParam());
  for (std::size_t length = 0; length < whole.size(); ++length) {
    write("cut", whole.substr(0, length));
    const auto [stack, warnings] = load(folder());
    ASSERT_EQ(stack.extent().depth, 1) << length;
    ASSERT_THAT(warnings, ElementsAre(AllOf(AnyOf(HasSubstr("cut ends "), HasSubstr("cut is empty")),
                                            HasSubstr("copy it again or remove it"))))
        << length;
  }
}

INSTANTIATE_TEST_SUITE_P(Dicom, EverySyntax,
                         testing::Values(syntax::implicit_little, syntax::explicit_little, syntax::explicit_big,
                                         syntax::deflated, syntax::jpeg_lossless, syntax::jpeg_ls, syntax::jpeg_2000,
                                         syntax::rle));

using DicomPixels = IoTest;

TEST_F(DicomPixels, MasksOverlayBitsAndExtendsTheSign) {
  DicomWriter slice({}, 0, {4, 1});
  slice.pixels(stored_as<std::uint16_t>({0x0FFF, 0xF001, 0x8800, 0x17FF}));
  EXPECT_THAT(values_of(load_bytes(slice.bits(16, 12, 11, true).bytes()).stack), ElementsAre(-1, 1, -2048, 2047));
  EXPECT_THAT(values_of(load_bytes(slice.bits(16, 12, 11, false).bytes()).stack), ElementsAre(4095, 1, 2048, 2047));
  EXPECT_THAT(values_of(load_bytes(slice.bits(16, 12, 15, true).bytes()).stack), ElementsAre(255, -256, -1920, 383));
}

TEST_F(DicomPixels, KeepsEachSlicesOwnFractionalRescale) {
  write("a", DicomWriter({0, 0, 0}, 3, {1, 1}).set(0x00281053, "DS", "0.25").set(0x00281052, "DS", "-1.5").bytes());
  write("b", DicomWriter({0, 0, 1}, 3, {1, 1}).set(0x00281053, "DS", "1e3").set(0x00281052, "DS", "0").bytes());
  EXPECT_THAT(values_of(load(folder()).stack), ElementsAre(-0.75, 3000));
}

TEST_F(DicomPixels, Turns32BitIntegersIntoFloatsAndWarnsOnlyIfThatRounds) {
  DicomWriter slice({}, 0, {2, 1});
  slice.bits(32, 32, 31, true);
  const LoadResult exact = load_bytes(slice.pixels(stored_as<std::int32_t>({-70'000, 16'777'216})).bytes());
  EXPECT_THAT(values_of(exact.stack), ElementsAre(-70'000, 16'777'216));
  EXPECT_THAT(exact.warnings, IsEmpty());
  EXPECT_THAT(load_bytes(slice.pixels(stored_as<std::int32_t>({0, 16'777'217})).bytes()).warnings,
              ElementsAre(HasSubstr("32-bit integers were rounded")));
}

TEST_F(DicomPixels, InterleavesColourPlanes) {
  const Stack stack = load_bytes(DicomWriter({}, 0, {2, 1}).rgb(true).pixels("\1\2\3\4\5\6").bytes()).stack;
  EXPECT_EQ(stack.snapshot().color({1, 0, 0}), (Rgb8{2, 4, 6}));
}

TEST_F(DicomPixels, SharesChromaBetweenPairsOfPixels) {
  const std::string file = DicomWriter({}, 0, {2, 1})
                               .rgb(false)
                               .set(0x00280004, "CS", "YBR_FULL_422")
                               .pixels(stored_as<std::uint8_t>({100, 50, 128, 138}))
                               .bytes();
  const Snapshot snapshot = load_bytes(file).stack.snapshot();
  EXPECT_EQ(snapshot.color({0, 0, 0}), (Rgb8{114, 93, 100}));
  EXPECT_EQ(snapshot.color({1, 0, 0}), (Rgb8{64, 43, 50}));
}

TEST_F(DicomPixels, LooksColoursUpInAPaletteAndHoldsOthersToItsEnds) {
  DicomWriter slice({}, 4, {4, 1});
  slice.bits(16, 16, 15, false)
      .set(0x00280004, "CS", "PALETTE COLOR")
      .set(0x00281101, "US", stored_as<std::uint16_t>({2, 5, 16}));
  for (int channel = 0; channel < 3; ++channel)
    slice.set(0x00281201 + channel, "OW", stored_as<std::uint16_t>({256.0 * channel, 65'535}));
  for (const char* encoding : {syntax::implicit_little, syntax::explicit_big}) {
    const Snapshot snapshot = load_bytes(slice.bytes(encoding)).stack.snapshot();
    for (int x = 0; x < 4; ++x) EXPECT_EQ(snapshot.color({x, 0, 0}), (x < 2 ? Rgb8{0, 1, 2} : Rgb8{255, 255, 255}));
  }
}

TEST_F(DicomPixels, ReadsBytesThatArePackedIntoBigEndianWords) {
  DicomWriter file({}, 0, {3, 1});
  file.bits(8, 8, 7, false).set(0x00280008, "IS", "2").set(0x7FE00010, "OW", "\1\2\3\4\5\6");
  for (const int frame : {0, 1})
    EXPECT_EQ(values_of(load_bytes(file.bytes(syntax::explicit_big), {.frame = frame}).stack),
              counting(3, 1 + 3 * frame));
}

TEST_F(DicomPixels, ReadsFloats) {
  const std::string file = DicomWriter({}, 0, {2, 1})
                               .bits(32, 32, 31, false)
                               .erase(0x7FE00010)
                               .set(0x7FE00008, "OF", stored_as<float>({-0.5, 1e9}))
                               .bytes();
  EXPECT_THAT(values_of(load_bytes(file).stack), ElementsAre(-0.5, 1e9));
}

TEST_F(DicomPixels, CarriesWhatTheValuesMean) {
  DicomWriter slice;
  slice.set(0x00281052, "DS", "-1024").word(0x00280120, -2000).set(0x00280004, "CS", "MONOCHROME1");
  slice.set(0x00281050, "DS", "40\\-600").set(0x00281051, "DS", "400\\1500").set(0x00200052, "UI", "2.25.77");
  const Metadata expected{"CT", "HU", -2000, Window{400, 40}, true, "2.25.77"};
  EXPECT_EQ(load_bytes(slice.bytes(syntax::implicit_little)).stack.metadata(), expected);
  EXPECT_EQ(load_bytes(slice.bytes(syntax::explicit_big)).stack.metadata(), expected);
  slice.set(0x00080060, "CS", "PT").set(0x00541001, "CS", "BQML").set(0x00281051, "DS", "0");
  const Metadata pet = load_bytes(slice.bytes()).stack.metadata();
  EXPECT_EQ(pet.unit, "Bq/ml");
  EXPECT_FALSE(pet.window.has_value());
}

TEST_F(DicomPixels, ReadsAFileWithNoPreambleOrNoFileMeta) {
  const std::string file = DicomWriter().bytes(syntax::implicit_little);
  EXPECT_EQ(values_of(load_bytes(file.substr(132)).stack), counting(12));
  EXPECT_EQ(values_of(load_bytes(file.substr(file.find(std::string("\x08\0\x16\0", 4)))).stack), counting(12));
}

TEST_F(DicomPixels, ReadsPastAnUnknownSequenceWhoseItemsAreImplicitOrExplicit) {
  for (const std::string& element :
       {std::string("\x09\0\1\x10\2\0\0\0ab", 10), std::string("\x09\0\1\x10LO\2\0ab", 10)}) {
    const std::string items = stored_as<std::uint32_t>({0xFFFFFFFF, 0xE000FFFE, 0xFFFFFFFF}) + element +
                              stored_as<std::uint32_t>({0xE00DFFFE, 0, 0xE0DDFFFE, 0});
    const std::string file = DicomWriter().set(0x00091000, "UN", "here").bytes();
    EXPECT_EQ(values_of(load_bytes(replaced(file, std::string("\4\0\0\0here", 8), items)).stack), counting(12));
  }
}

TEST_F(DicomPixels, ReadsADataSetThatBeginsWithAnOlderFilesMetaGroup) {
  const std::string file = DicomWriter().set(0x00020010, "UI", syntax::jpeg_ls).bytes(syntax::implicit_little);
  EXPECT_EQ(values_of(load_bytes(file).stack), counting(12));
}

TEST_F(DicomPixels, ReadsOneBitFramesThatEachBeginOnANewByteWithAWarning) {
  DicomWriter file({}, 0, {3, 1});
  file.bits(1, 1, 0, false).set(0x00280008, "IS", "4").pixels("\1\2\4\7");
  const auto [stack, warnings] = load_bytes(file.bytes(), {.frame = 2});
  EXPECT_THAT(values_of(stack), ElementsAre(0, 0, 1));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("new byte")));
}

TEST_F(DicomPixels, ReadsPastALongPrivateElement) {
  const std::string file = DicomWriter().set(0x00291010, "OB", std::string(100'000, 'x')).bytes();
  EXPECT_EQ(values_of(load_bytes(file).stack), counting(12));
}

}  // namespace
}  // namespace lamina::test
