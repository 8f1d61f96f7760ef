#include <fstream>

#include "fixture.hpp"
#include "lamina/detail/ascii.hpp"

namespace lamina::test {
namespace {

using OtherVolumes = IoTest;

const std::string vtk_head =
    "# vtk DataFile Version 3.0\nA title\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS 3 2 2\nSPACING 0.5 2 3\nORIGIN "
    "10 20 30\n";
const std::string vtk_scalars = "POINT_DATA 12\nSCALARS values short 1\nLOOKUP_TABLE default\n";

TEST_F(OtherVolumes, VtkIsReadAsBinaryOrTextWhateverAnEditorDid) {
  const std::string voxels = stored_as<std::int16_t>(counting(12, -3), true);
  const std::string as_text =
      replaced(vtk_head, "BINARY", "ascii") + vtk_scalars + "-3 -2 -1 0 1 2\n3 4 5 6 7 8\nMETADATA\n";
  const std::string windows = "\xEF\xBB\xBF" + detail::replaced_all(as_text, "\n", "\r\n");
  const std::array files{vtk_head + vtk_scalars + voxels, vtk_head + "point_data 12\nscalars v short\n" + voxels + "\n",
                         as_text, windows};
  for (const std::string& file : files) {
    const auto [stack, warnings] = load_bytes(file);
    EXPECT_EQ(values_of(stack), counting(12, -3));
    EXPECT_THAT(center_of(stack, {2, 1, 1}), is_at(11, 22, 33));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("no patient orientation")));
  }
}

TEST_F(OtherVolumes, VtkHasCellsBetweenItsPointsAndMayHaveDirectionsAndColours) {
  const Stack stack =
      load_bytes(vtk_head + "DIRECTION 0 -1 0 1 0 0 0 0 1\nCELL_DATA 2\nCOLOR_SCALARS c 3\n\1\2\3\4\5\6").stack;
  EXPECT_EQ(stack.snapshot().color({1, 0, 0}), (Rgb8{4, 5, 6}));
  EXPECT_THAT(center_of(stack, {1, 0, 0}), is_at(9, 20.75, 31.5));
}

TEST_F(OtherVolumes, VtkIsRefusedWithItsCause) {
  EXPECT_THAT(refusal<Unsupported>(replaced(vtk_head, "STRUCTURED_POINTS", "POLYDATA")), HasSubstr("polydata"));
  EXPECT_THAT(refusal<FileError>(replaced(vtk_head, "0.5", "0,5") + vtk_scalars), HasSubstr("point for decimals"));
  EXPECT_THAT(refusal<FileError>(vtk_head + vtk_scalars + "abc"), HasSubstr("3 of 24 pixel bytes"));
  EXPECT_THAT(refusal<FileError>(replaced(vtk_head, "BINARY", "ASCII") + vtk_scalars + "1 2"), HasSubstr("2 values"));
  std::string classic_mac = vtk_head + vtk_scalars;
  std::ranges::replace(classic_mac, '\n', '\r');
  for (const char voxel : {'a', '\n'})
    EXPECT_THAT(refusal<FileError>(classic_mac + std::string(24, voxel)), HasSubstr("CR alone"));
}

TEST_F(OtherVolumes, RawDataMustFitItsStatedSize) {
  const std::filesystem::path path = write("v.raw", "head" + stored_as<std::uint16_t>(counting(6, 40'000), true));
  RawFormat format{{3, 1, 2}, SampleType::uint16, true};
  EXPECT_THAT([&] { return Catalog::open(path, {.raw = format}); },
              throws<FileError>("has 16 bytes, but 3 x 1 x 2 such voxels take 12"));
  format.offset_bytes = 4;
  const Catalog catalog = Catalog::open(path, {.raw = format});
  EXPECT_EQ(values_of(catalog.load().stack), counting(6, 40'000));
  EXPECT_THAT(catalog.series()[0].warnings, testing::Contains(HasSubstr("voxel size")));
  EXPECT_THAT(Catalog::open(path, {.spacing_mm = Vec3{1, 1, 2}, .raw = format}).series()[0].warnings,
              ElementsAre(HasSubstr("orientation")));
}

TEST_F(OtherVolumes, ALargeFileIsMappedAndOutlastsItsName) {
  const std::filesystem::path path =
      write("large.mha", "NDims = 3\nDimSize = 1024 1024 600\nElementType = MET_USHORT\nElementDataFile = LOCAL\n");
  std::filesystem::resize_file(path, file_size(path) + 1200 * 1024 * 1024 - 2);
  std::ofstream(path, std::ios::app) << "\x39\x30";
  std::optional<Stack> stack;
  EXPECT_LT(peak_growth_bytes([&] { stack = load(path, {.map_large_files = true}).stack; }), 16U << 20U);
  remove(path);
  EXPECT_EQ(stack.value().snapshot().value({1023, 1023, 599}), 12'345);
}

TEST_F(OtherVolumes, ALargeFileIsOtherwiseReadAndSoMayShrinkAfterwardsButNotBefore) {
  const std::filesystem::path path =
      write("large.mha", "NDims = 3\nDimSize = 1024 1024 64\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n");
  std::filesystem::resize_file(path, file_size(path) + 64 * mebibyte - 1);
  std::ofstream(path, std::ios::app) << "\x07";
  const Catalog catalog = Catalog::open(path);
  const Stack stack = catalog.load().stack;
  std::filesystem::resize_file(path, mebibyte);
  EXPECT_EQ(stack.snapshot().value({1023, 1023, 63}), 7);
  for (const bool maps : {false, true})
    EXPECT_THAT([&] { return catalog.load({.map_large_files = maps}); }, throws<FileError>("large.mha"));
}

TEST_F(OtherVolumes, SayWhetherTheirSpacingAndOrientationAreKnown) {
  const auto known = [](const Stack& stack) {
    return std::pair(stack.metadata().has_spacing, stack.metadata().has_orientation);
  };
  const std::string head = "NRRD0005\ntype: uchar\nencoding: raw\ndimension: 3\nsizes: 1 1 2\n";
  EXPECT_EQ(known(load_bytes(head + "\nab").stack), std::pair(false, false));
  EXPECT_EQ(known(Catalog::open(write("v.nrrd", head + "\nab"), {.spacing_mm = Vec3{1, 2, 3}}).load().stack),
            std::pair(true, false));
  EXPECT_EQ(known(load_bytes(head + "space: LPS\nspace directions: (1,0,0) (0,1,0) (0,0,1)\n\nab").stack),
            std::pair(true, true));
}

}  // namespace
}  // namespace lamina::test
