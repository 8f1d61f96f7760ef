#include <png.h>
#include <zlib.h>

#include <cstdio>
// After a header that declares FILE.
#include <jpeglib.h>

#include <random>

#include "dicom_writer.hpp"
#include "fixture.hpp"
#include "pictures/tiff_writer.hpp"

namespace lamina::test {
namespace {

std::string png_of(std::uint32_t format, Size size, const std::string& pixels, const std::string& palette = "") {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(size.width),
                  .height = static_cast<png_uint_32>(size.height),
                  .format = format,
                  .colormap_entries = static_cast<png_uint_32>(palette.size() / 3)};
  std::string bytes(4096, '\0');
  std::size_t count = bytes.size();
  png_image_write_to_memory(&image, bytes.data(), &count, 0, pixels.data(), 0, palette.data());
  return bytes.substr(0, count);
}

std::string grey_png(int value) { return png_of(PNG_FORMAT_GRAY, {1, 1}, {static_cast<char>(value)}); }

using Pictures = IoTest;

TEST_F(Pictures, AreInTheOrderOfDecimalsSignsAndClocks) {
  const std::vector<std::vector<std::string>> folders{
      {"slice_0.0mm", "slice_0.5mm", "slice_1.0mm", "slice_1.5mm"},
      {"z-0.5", "z-0.25", "z0.0", "z0.25", "z0.5", "z0.75", "z1.0"},
      {"s_-2", "s_-1", "s_0", "s_1", "s_2"},
      {"s-1", "s-2", "s-3"},
      {"img_10-59-20", "img_10-59-40", "img_11-00-00", "img_11-00-20", "img_11-00-40"},
      {"1.1", "1.2", "1.3", "1.4", "1.5", "1.6", "1.7", "1.8", "1.9", "1.10"}};
  for (const auto& names : folders) {
    std::filesystem::remove_all(folder());
    for (int z = 0; z < std::ssize(names); ++z) write(names[z] + ".png", grey_png(z));
    const auto [stack, warnings] = load(folder());
    EXPECT_EQ(values_of(stack), counting(static_cast<int>(names.size()))) << names.front();
    EXPECT_EQ(warnings.size(), 2U) << names.front();
  }
}

TEST_F(Pictures, AreNotStackedAlongTime) {
  for (int i = 0; i < 18; ++i) write("t" + std::to_string(i / 3) + "_s" + std::to_string(i % 3) + ".png", grey_png(i));
  const auto [stack, warnings] = load(folder());
  EXPECT_EQ(values_of(stack), counting(3));
  EXPECT_THAT(warnings, Contains(HasSubstr("leaves out 15 pictures")));
}

TEST_F(Pictures, AFolderIsInNaturalOrderWithoutItsJunkFiles) {
  for (int z = 1; z <= 10; ++z)
    TiffWriter{.size = {1, 1}, .pages = 1, .first = z}.write(
        folder() / ((z == 3 ? "Slice" : "slice") + std::to_string(z) + ".tif"));
  for (const char* junk : {"Thumbs.db", "._slice2.tif", "__MACOSX/slice4.tif"}) write(junk, "II*");
  for (const std::filesystem::path& path : {folder(), folder() / "slice2.tif"}) {
    const auto [stack, warnings] = load(path);
    EXPECT_EQ(values_of(stack), counting(10, 1));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("voxel size"), HasSubstr("orientation")));
  }
}

TEST_F(Pictures, ChannelsAndMasksInOneFolderAreVolumesOfTheirOwn) {
  for (int z = 0; z < 3; ++z) {
    write("img_z" + std::to_string(z) + "_c1.png", grey_png(z));
    write("img_z" + std::to_string(z) + "_c2.png", grey_png(10 + z));
    write("mask" + std::to_string(z) + ".png", grey_png(20 + z));
  }
  write("preview.png", grey_png(99));
  for (int series = 0; series < 3; ++series)
    EXPECT_EQ(values_of(load(folder(), {.series = series}).stack), counting(3, 10 * series));
}

TEST_F(Pictures, AMissingOrDamagedSliceLeavesItsPlaceEmpty) {
  for (const int z : {0, 1, 2, 3, 5, 6}) write(std::to_string(z) + ".png", grey_png(z).substr(0, z == 1 ? 60 : 999));
  const auto [stack, warnings] = load(folder());
  EXPECT_THAT(values_of(stack), ElementsAre(0, 2, 3, 5, 6));
  EXPECT_THAT(center_of(stack, {0, 0, 3}), is_at(0, 0, 5));
  EXPECT_THAT(warnings,
              testing::AllOf(Contains(HasSubstr("seem to be missing")), Contains(HasSubstr("1.png is a damaged PNG"))));
}

TEST_F(Pictures, BesideDicomDoNotComeFirst) {
  write("scan", DicomWriter({}, 7, {1, 1}).bytes());
  for (const char* name : {"export/1.png", "export/2.png", "logo.png"}) write(name, grey_png(1));
  const auto [stack, warnings] = load(folder());
  EXPECT_THAT(values_of(stack), ElementsAre(7));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("logo.png is a lone picture")));
}

TEST_F(Pictures, APngKeepsItsNumbers) {
  EXPECT_THAT(values_of(load_bytes(png_of(PNG_FORMAT_LINEAR_Y, {1, 2}, stored_as<std::uint16_t>({300, 65'000}))).stack),
              ElementsAre(300, 65'000));
  EXPECT_THAT(
      values_of(
          load_bytes(png_of(PNG_FORMAT_RGB_COLORMAP, {2, 1}, std::string("\1\0", 2), "\7\7\7\x63\x63\x63")).stack),
      ElementsAre(99, 7));
  EXPECT_EQ(load_bytes(png_of(PNG_FORMAT_RGBA, {1, 1}, "\1\2\3\4")).stack.snapshot().color({}), (Rgb8{1, 2, 3}));
}

TEST_F(Pictures, ABmpIsTurnedTopRowFirst) {
  const auto bmp = [](double height, double bits, const std::string& palette, const std::string& rows) {
    return "BM" +
           stored_as<std::int32_t>(
               {0, 0, 54.0 + palette.size(), 40, 1, height, 1 + bits * 65'536, 0, 0, 0, 0, 0.25 * palette.size(), 0}) +
           palette + rows;
  };
  EXPECT_EQ(load_bytes(bmp(2, 24, "", "\1\2\3.\4\5\6.")).stack.snapshot().color({}), (Rgb8{6, 5, 4}));
  EXPECT_THAT(values_of(load_bytes(bmp(-2, 8, "\7\7\7.\x63\x63\x63.", std::string("\1...\0...", 8))).stack),
              ElementsAre(99, 7));
  EXPECT_THAT(
      values_of(
          load_bytes(bmp(-2, 8, "\1\2\3.\4\5\6.", std::string("\1...\0...", 8)), {.palette_indices = true}).stack),
      ElementsAre(1, 0));
  EXPECT_THAT(refusal<FileError>(bmp(3, 24, "", "\1\2\3.")), HasSubstr("4 of 12 pixel bytes"));
}

// Two bands of grey, with a texture that the seed chooses.
std::string jpeg_of(bool is_progressive, unsigned seed = 0) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::array<unsigned char, 8192> buffer{};
  unsigned char* start = buffer.data();
  unsigned long count = buffer.size();
  jpeg_mem_dest(&jpeg, &start, &count);
  jpeg.image_width = jpeg.image_height = 64;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  if (is_progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::minstd_rand random(seed);
  for (int y = 0; y < 64; ++y) {
    std::vector<unsigned char> row(64);
    for (unsigned char& grey : row) grey = (y < 32 ? 200 : 40) + (seed > 0 ? random() % 32 : 0);
    unsigned char* rows = row.data();
    jpeg_write_scanlines(&jpeg, &rows, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return {buffer.begin(), buffer.begin() + count};
}

TEST_F(Pictures, AJpegThatIsCutShortIsNotFilledIn) {
  for (const bool is_progressive : {false, true}) {
    const std::string file = jpeg_of(is_progressive);
    EXPECT_NEAR(load_bytes(file).stack.snapshot().value({5, 60, 0}), 40, 1);
    EXPECT_THAT(refusal<FileError>(file.substr(0, file.size() - 20)), HasSubstr("Premature end"));
  }
  const std::string file = jpeg_of(true, 1);
  EXPECT_THAT(refusal<FileError>(file.substr(0, file.rfind("\xFF\xDA")) + "\xFF\xD9"),
              HasSubstr("before its last scan"));
}

TEST_F(Pictures, AJpegMayHavePaddingButNoDataLeftOver) {
  const std::string file = jpeg_of(false, 1);
  const std::string scan = file.substr(0, file.size() - 2);
  const std::vector<double> values = values_of(load_bytes(file).stack);
  EXPECT_EQ(values_of(load_bytes(scan + std::string(40, '\0') + "\xFF\xD9").stack), values);
  // As when a block of a disk is written twice.
  EXPECT_THAT(refusal<FileError>(scan.substr(0, 900) + scan.substr(600) + "\xFF\xD9"), HasSubstr("Corrupt JPEG"));
}

TEST_F(Pictures, ASmallFileCannotDeclareAHugePicture) {
  const std::string sides = stored_as<std::uint16_t>({16'000, 16'000}, true);
  const std::string jpeg = replaced(jpeg_of(false), stored_as<std::uint16_t>({64, 64}, true), sides);
  EXPECT_THAT(refusal<FileError>(jpeg), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal<FileError>(replaced(jpeg, "\xFF\xC0", "\xFF\xC9")), HasSubstr("cannot hold"));

  std::string png = grey_png(1) + std::string(20'000, '\0');
  png.replace(16, 8, stored_as<std::uint32_t>({16'000, 16'000}, true));
  const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(&png[12]), 17);
  png.replace(29, 4, stored_as<std::uint32_t>({static_cast<double>(checksum)}, true));
  EXPECT_THAT(refusal<FileError>(png), HasSubstr("cannot hold"));
}

TEST_F(Pictures, ADeepColorPngKeepsItsBitsAsThreeChannels) {
  const Catalog catalog = Catalog::open(
      write("a.png", png_of(PNG_FORMAT_LINEAR_RGB, {2, 1}, stored_as<std::uint16_t>({4095, 0, 257, 1, 65'535, 3}))));
  ASSERT_EQ(catalog.series()[0].frames, 3);
  EXPECT_EQ(catalog.series()[0].channel_count(), 3);
  EXPECT_THAT(values_of(catalog.load().stack), ElementsAre(4095, 1));
  EXPECT_THAT(values_of(catalog.load({.frame = 1}).stack), ElementsAre(0, 65'535));
  EXPECT_THAT(values_of(catalog.load({.frame = 2}).stack), ElementsAre(257, 3));
}

TEST_F(Pictures, TheOutputOfABatchIsSkippedUnlessItIsOpenedDirectly) {
  for (const char* name : {"1.png", "2.png"}) write(name, grey_png(1));
  for (const char* name : {"out/1.png", "out/2.png", "out/3.png"}) write(name, grey_png(9));
  write("out/.finished/1.json", "{}");
  const Catalog study = Catalog::open(folder());
  EXPECT_EQ(study.series().size(), 1);
  EXPECT_THAT(values_of(study.load().stack), ElementsAre(1, 1));
  EXPECT_THAT(values_of(load(folder() / "out").stack), ElementsAre(9, 9, 9));
}

TEST_F(Pictures, APalettesIndicesLoadAsLabels) {
  const std::string palette("\0\0\0\xFF\0\0\0\x80\0", 9);
  write("m0.png", png_of(PNG_FORMAT_RGB_COLORMAP, {3, 1}, std::string("\0\1\2", 3), palette));
  // An empty slice, with its palette trimmed to black.
  write("m1.png", png_of(PNG_FORMAT_RGB_COLORMAP, {3, 1}, std::string(3, '\0'), palette.substr(0, 3)));
  const Catalog catalog = Catalog::open(folder());
  EXPECT_TRUE(catalog.series()[0].has_palette);
  EXPECT_EQ(catalog.load().stack.snapshot().color({2, 0, 0}), (Rgb8{0, 128, 0}));
  const auto [stack, warnings] = catalog.load({.palette_indices = true});
  EXPECT_THAT(values_of(stack), ElementsAre(0, 1, 2, 0, 0, 0));
  EXPECT_THAT(stack.metadata().labels,
              ElementsAre(LabelInfo{1, "", Rgb8{255, 0, 0}}, LabelInfo{2, "", Rgb8{0, 128, 0}}));
  EXPECT_THAT(warnings, testing::IsEmpty());

  write("m2.png", png_of(PNG_FORMAT_RGB_COLORMAP, {3, 1}, "\1\1\1", "\1\2\3\4\5\6"));
  EXPECT_THAT(load(folder(), {.palette_indices = true}).warnings, Contains(HasSubstr("different palettes")));
}

TEST_F(Pictures, AGreyPaletteGivesItsGreysAsLabels) {
  const std::string file = png_of(PNG_FORMAT_RGB_COLORMAP, {2, 1}, std::string("\1\0", 2), "\7\7\7\x63\x63\x63");
  EXPECT_THAT(values_of(load_bytes(file, {.palette_indices = true}).stack), ElementsAre(99, 7));
}

}  // namespace
}  // namespace lamina::test
