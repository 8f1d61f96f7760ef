#include <fstream>
#include <random>

#include "fixture.hpp"
#include "pictures/tiff_writer.hpp"

namespace lamina::test {
namespace {

class Tiff : public IoTest {
 protected:
  [[nodiscard]] std::string bytes_of(const TiffWriter& file) const {
    keep_files();
    file.write(folder() / "stack");
    return read_file(folder() / "stack");
  }
  [[nodiscard]] Catalog open(const TiffWriter& file) const { return Catalog::open(write("stack", bytes_of(file))); }
  [[nodiscard]] std::vector<double> frame_of(const TiffWriter& file, int frame) const {
    return values_of(open(file).load({.frame = frame}).stack);
  }
};

TEST_F(Tiff, AStackIsReadInEveryLayout) {
  for (const char* mode : {"wl", "wb", "w8"}) {
    for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
      for (const bool is_tiled : {false, true}) {
        const Catalog catalog = open({.mode = mode, .compression = compression, .is_tiled = is_tiled});
        EXPECT_EQ(values_of(catalog.load().stack), counting(3 * 360)) << mode << compression << is_tiled;
        EXPECT_THAT(catalog.series()[0].warnings, Contains(HasSubstr("voxel size")));
      }
    }
  }
  write_zip(folder() / "a.zip", {{"stack", read_file(folder() / "stack")}});
  EXPECT_EQ(values_of(load(folder() / "a.zip").stack), counting(3 * 360));
}

TEST_F(Tiff, HasTheSpacingThatItsWriterMeant) {
  const auto micrometres = [&](const TiffWriter& file) { return open(file).series()[0].spacing_mm * 1000; };
  for (const std::string unit : {"micron", "um", "\\u00B5m", "\xB5m"}) {
    EXPECT_THAT(
        micrometres({.description = "ImageJ=1.53t\r\nimages=3\r\nunit=" + unit + "\r\nspacing=2.5\r\n", .per_unit = 4}),
        is_at(0.25, 0.25, 2.5));
  }
  EXPECT_THAT(
      micrometres(
          {.description =
               R"(<OME><Image><Pixels PhysicalSizeX="0.5" PhysicalSizeY="0.5" PhysicalSizeZ="300" PhysicalSizeZUnit="nm"/></Image></OME>)"}),
      is_at(0.5, 0.5, 0.3));
  EXPECT_THAT(micrometres({.per_unit = 5000, .unit = RESUNIT_CENTIMETER}), is_at(2, 2, 2));
  EXPECT_THAT(micrometres({.per_unit = 72, .unit = RESUNIT_INCH}), is_at(1000, 1000, 1000));
  EXPECT_THAT([&] { return open({.description = "ImageJ=1\nunit=um\nspacing=2,5\n"}); },
              throws<FileError>("point for decimals"));
}

TEST_F(Tiff, TheChannelsOfAHyperstackAreNotItsSlices) {
  const auto second_channel = [&](const std::string& description) {
    return values_of(open({.size = {1, 1}, .pages = 6, .description = description}).load({.frame = 1}).stack);
  };
  EXPECT_THAT(second_channel("ImageJ=1\nimages=6\nchannels=2\nslices=3\n"), ElementsAre(1, 3, 5));
  EXPECT_THAT(
      second_channel(R"(<OME><Image><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="3" SizeT="1"/></Image></OME>)"),
      ElementsAre(3, 4, 5));
  EXPECT_THAT([&] { return second_channel("ImageJ=1\nimages=8\nslices=8\n"); },
              throws<FileError>("has 6 pages of one size, but describes 8 slices"));
}

TEST_F(Tiff, AFileFromPythonHasTheAxesOfItsArray) {
  const auto second_frame = [&](const std::string& description) {
    return values_of(open({.size = {1, 1}, .pages = 6, .description = description}).load({.frame = 1}).stack);
  };
  EXPECT_THAT(second_frame(R"({"shape": [2, 3, 1, 1], "axes": "TZYX"})"), ElementsAre(3, 4, 5));
  EXPECT_THAT(second_frame(R"({"shape": [2, 3, 1, 1]})"), ElementsAre(3, 4, 5));
  EXPECT_THAT(second_frame(R"({"shape": [3, 2, 1, 1], "axes": "ZCYX"})"), ElementsAre(1, 3, 5));
  EXPECT_EQ(open({.pages = 6, .description = R"({"shape": [2, 18, 20]})"}).series()[0].extent.depth, 6);
  EXPECT_THAT([&] { return open({.pages = 1, .description = R"({"shape": [5, 18, 20], "truncated": true})"}); },
              throws<FileError>("ends after"));
}

TEST_F(Tiff, ImageJsSignedPixelsKeepTheirSign) {
  for (const int pages : {1, 3}) {
    const TiffWriter file{
        .size = {1, 1}, .pages = pages, .description = "ImageJ=1\ncf=0\nc0=-32768.0\nc1=1.0\n", .first = 31'768};
    EXPECT_EQ(values_of(open(file).load().stack), counting(pages, -1000));
  }
  EXPECT_THAT(open({.description = "ImageJ=1\ncf=4\nc0=2\n"}).series()[0].warnings, Contains(HasSubstr("curve")));
}

TEST_F(Tiff, AnImageJStackOver4GibHasOneDirectoryForAllItsImages) {
  const std::string description = std::string("ImageJ=1.53t\nimages=2100\nslices=2100\n") + '\0';
  std::string file = "MM" + stored_as<std::uint16_t>({42, 0, 8, 7}, true);
  for (const auto& [tag, value] :
       {std::pair{256, 2048}, {257, 1024}, {258, 8}, {262, 1}, {270, 200}, {273, 1000}, {279, 2 << 20}}) {
    file += stored_as<std::uint16_t>({1.0 * tag, tag == 270 ? 2.0 : 4.0}, true) +
            stored_as<std::uint32_t>({tag == 270 ? 1.0 * description.size() : 1.0, 1.0 * value}, true);
  }
  file.resize(200);
  const std::filesystem::path path = write("large.tif", file + description);
  EXPECT_THAT([&] { return load(path); }, throws<FileError>("cannot hold"));
  std::filesystem::resize_file(path, 1000 + 2100ULL * 2048 * 1024 - 1);
  EXPECT_THAT([&] { return load(path); }, throws<FileError>("ends after"));
  std::ofstream(path, std::ios::app) << "*";
  EXPECT_EQ(load(path).stack.snapshot().value({2047, 1023, 2099}), 42);
}

TEST_F(Tiff, EachSampleOfAPixelIsAFrameInEveryLayout) {
  std::minstd_rand random(13);
  const auto pick = [&](auto... choices) { return std::array{choices...}[random() % sizeof...(choices)]; };
  for (int round = 0; round < 100; ++round) {
    TiffWriter file{.mode = pick("wl", "wb", "wl8", "wb8"),
                    .size = {pick(1, 16, 21), pick(1, 16, 35)},
                    .pages = 2,
                    .compression = pick(COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE),
                    .is_tiled = pick(false, true),
                    .samples = pick(2, 3, 5),
                    .is_planar = pick(false, true)};
    if (file.samples == 3) file.photometric = PHOTOMETRIC_RGB;
    file.has_predictor = file.compression != COMPRESSION_NONE && pick(false, true);
    const int frame = static_cast<int>(random() % file.samples);
    const int area = file.size.width * file.size.height;
    std::vector<double> expected = counting(area, frame * area);
    for (const double value : counting(area, (file.samples + frame) * area)) expected.push_back(value);
    EXPECT_EQ(frame_of(file, frame), expected) << round;
  }
}

TEST_F(Tiff, DeepColorKeepsItsBitsAsThreeChannels) {
  for (int z = 0; z < 2; ++z) {
    TiffWriter{.size = {1, 1},
               .pages = 1,
               .description = "ImageJ=1.54f\nchannels=3\nmode=composite\n",
               .first = 1000 * z + 300,
               .samples = 3,
               .photometric = PHOTOMETRIC_RGB}
        .write(folder() / ("z" + std::to_string(z) + ".tif"));
  }
  const Catalog catalog = Catalog::open(folder());
  EXPECT_EQ(catalog.series()[0].frames, 3);
  EXPECT_EQ(catalog.series()[0].voxel_type, VoxelType::uint16);
  EXPECT_THAT(values_of(catalog.load({.frame = 2}).stack), ElementsAre(302, 1302));
}

TEST_F(Tiff, ARealImageOfThreeChannelsHasTheValuesThatTifffileReads) {
  LAMINA_REQUIRE_REAL_SCANS();
  const Catalog catalog = Catalog::open(real_scans().value() / "hela-three-channels.tif");
  std::vector<double> values;
  for (int frame = 0; frame < catalog.series()[0].frames; ++frame)
    values.push_back(catalog.load({.frame = frame}).stack.snapshot().value({300, 200, 0}));
  EXPECT_THAT(values, ElementsAre(414, 288, 801));
}

TEST_F(Tiff, ThePlanesOfOnePageAreSlicesUnlessTheyAreNamedOtherwise) {
  TiffWriter file{.size = {2, 2}, .pages = 1, .samples = 3, .is_planar = true};
  EXPECT_EQ(frame_of(file, 0), counting(12));
  EXPECT_THAT(open(file).series()[0].warnings, Contains(HasSubstr("may be channels")));
  file.photometric = PHOTOMETRIC_RGB;
  EXPECT_EQ(frame_of(file, 1), counting(4, 4));
  file.description = R"({"shape": [3, 2, 2]})";
  EXPECT_EQ(frame_of(file, 0), counting(12));
  file.description = R"({"shape": [3, 2, 2], "axes": "CYX"})";
  EXPECT_EQ(frame_of(file, 1), counting(4, 4));

  file.bits = 8;
  file.description = R"({"shape": [3, 2, 2]})";
  EXPECT_EQ(open(file).load().stack.snapshot().color({}), (Rgb8{0, 4, 8}));
  EXPECT_THAT(open(file).series()[0].warnings, Contains(HasSubstr("may be slices")));
  file.pages = 2;
  file.description = R"({"shape": [2, 3, 2, 2], "axes": "TZYX"})";
  EXPECT_EQ(frame_of(file, 1), counting(12, 12));
}

TEST_F(Tiff, APalettesIndicesLoadAsLabels) {
  for (const int bits : {4, 8}) {
    for (const int pages : {1, 2}) {
      const Catalog catalog = open(
          {.size = {3, 2}, .pages = pages, .is_tiled = pages == 2, .bits = bits, .photometric = PHOTOMETRIC_PALETTE});
      EXPECT_TRUE(catalog.series()[0].has_palette);
      EXPECT_EQ(catalog.load().stack.snapshot().color({2, 1, 0}), (Rgb8{5, 0, 250}));
      const Stack labels = catalog.load({.palette_indices = true}).stack;
      EXPECT_EQ(values_of(labels), counting(6 * pages));
      EXPECT_THAT(labels.metadata().labels, Contains(LabelInfo{5, "", Rgb8{5, 0, 250}}));
    }
  }
}

TEST_F(Tiff, RealLengthsConvertAndOtherUnitsWarn) {
  const auto info_in = [&](const std::string& unit) {
    return open({.description = "ImageJ=1.53t\nimages=3\nunit=" + unit + "\n", .per_unit = 0.5}).series()[0];
  };
  for (const auto& [unit, mm] : {std::pair{"\u00C5", 1e-7},
                                 {"\xC5", 1e-7},
                                 {"\\u00C5", 1e-7},
                                 {"\u212B", 1e-7},
                                 {"Angstrom", 1e-7},
                                 {"in", 25.4},
                                 {"NM", 1e-6}}) {
    EXPECT_NEAR(info_in(unit).spacing_mm.x / mm, 2, 1e-6) << unit;
  }
  for (const char* unit : {"a.u.", "reference frame", "1/nm"}) {
    const SeriesInfo info = info_in(unit);
    EXPECT_THAT(info.spacing_mm, is_at(1, 1, 1));
    EXPECT_THAT(info.warnings, Contains(testing::AllOf(HasSubstr(unit), HasSubstr("no length"))).Times(1));
  }
}

TEST_F(Tiff, ImageJsDescriptionMayHaveBeenEdited) {
  for (const char* description : {"ImageJ=1\rchannels=2\rslices=3", "\xEF\xBB\xBFImageJ=1\nChannels = 2\n slices=3\n"})
    EXPECT_THAT(frame_of({.size = {1, 1}, .pages = 6, .description = description}, 1), ElementsAre(1, 3, 5));
}

TEST_F(Tiff, ADamagedDeflateStreamIsNeverTakenForPixels) {
  const std::string file =
      bytes_of({.size = {64, 16}, .pages = 1, .compression = COMPRESSION_ADOBE_DEFLATE, .bits = 8});
  const std::vector<double> right = values_of(load_bytes(file).stack);
  // The only strip follows the header.
  for (std::size_t at = 8; at < 280; ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x10);
    if (refusal<FileError>(damaged) != "loaded") continue;
    EXPECT_EQ(values_of(load_bytes(damaged).stack), right) << at;
  }
}

TEST_F(Tiff, AJpegStripThatEndsEarlyIsNotFilledIn) {
  std::string file = bytes_of({.size = {64, 16}, .pages = 1, .compression = COMPRESSION_JPEG, .bits = 8});
  EXPECT_EQ(refusal<FileError>(file), "loaded");
  file.replace(file.find("\xFF\xDA") + 30, 2, "\xFF\xD9");
  EXPECT_THAT(refusal<FileError>(file), HasSubstr("damaged TIFF"));
}

TEST_F(Tiff, ACutFileIsRefusedWhereverItEnds) {
  for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW}) {
    // With one page, libtiff writes the description last.
    const std::string file =
        bytes_of({.size = {4, 4}, .pages = 1, .compression = compression, .description = "ImageJ=1\ncf=0\nc0=-5\n"});
    for (std::size_t size = 4; size < file.size(); ++size)
      EXPECT_NE(refusal<FileError>(file.substr(0, size)), "loaded") << size;
  }
}

TEST_F(Tiff, ASmallFileCannotDeclareAHugePage) {
  const auto side = [](double tag, double pixels) { return stored_as<std::uint16_t>({tag, 3, 1, 0, pixels}); };
  for (const int compression : {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
    std::string file = bytes_of({.mode = "wl", .size = {9, 9}, .pages = 1, .compression = compression});
    file = replaced(replaced(file, side(256, 9), side(256, 16'000)), side(257, 9), side(257, 16'000));
    EXPECT_THAT(refusal<FileError>(replaced(file, side(278, 16), side(278, 16'000)) + std::string(400'000, '\0')),
                HasSubstr("cannot hold"));
  }
}

}  // namespace
}  // namespace lamina::test
