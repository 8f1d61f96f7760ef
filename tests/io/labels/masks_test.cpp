#include <numeric>

#include "labels/label_fixture.hpp"
#include "lamina/save.hpp"

namespace lamina::test {
namespace {

class Masks : public IoTest {
 protected:
  // A row of voxels.
  std::filesystem::path write_map(const std::string& name, const std::vector<std::int16_t>& values,
                                  const Metadata& metadata = {}) const {
    const Stack map =
        Stack::borrow(std::array{values.data(), values.data()}, {static_cast<int>(values.size()), 1}, {}, {}, metadata);
    create_directories((folder() / name).parent_path());
    static_cast<void>(save(folder() / name, map));
    return folder() / name;
  }
};

TEST_F(Masks, InAFolderAreNamedByTheirFilesAndStayWholeWhereTheyOverlap) {
  write_map("case/rib_10.nii.gz", {0, 0, 0, 255});
  write_map("case/rib_2.NII", {0, 1, 1, 0});
  write_map("case/liver.nrrd", {1, 1, 0, 0});
  write_map("case/prostate.nii.gz", {0, 0, 0, 0});
  write_map("case/ct.nii.gz", {-1000, 40, 50, 700});
  const auto [maps, warnings] = load_labels(folder() / "case");
  EXPECT_THAT(numbers_and_names(maps), ElementsAre("1 liver", "3 rib_2", "4 rib_10"));
  EXPECT_EQ(std::pair(voxels_with(1, maps), voxels_with(3, maps)), std::pair(4L, 4L));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ct.nii.gz is left out")));
}

TEST_F(Masks, TakeTheNumbersOfATableAndANameEvenIfAlone) {
  write_map("case/spleen.nii", {0, 255});
  EXPECT_THAT(numbers_and_names(load_labels(folder() / "case").maps), ElementsAre("1 spleen"));
  write_map("case/aorta.nii", {1, 0});
  const LabelOptions options{.table = write("table.txt", "1 liver\n4 Spleen\n")};
  EXPECT_THAT(numbers_and_names(load_labels(folder() / "case", options).maps), ElementsAre("4 spleen", "5 aorta"));
}

TEST_F(Masks, LeaveOutAScanOf8Bits) {
  std::vector<std::int16_t> greys(40);
  std::iota(greys.begin(), greys.end(), 0);
  write_map("case/t1.nii", greys);
  write_map("case/brain.nii", std::vector<std::int16_t>(40, 1));
  EXPECT_THAT(numbers_and_names(load_labels(folder() / "case").maps), ElementsAre("1 brain"));
}

TEST_F(Masks, OfAnotherSizeOrDamagedAreNamed) {
  write_map("case/a.nii", {1, 0});
  write_map("case/b.nii", {1, 0, 0});
  write_map("case/c.nii", {0, 1});
  const auto load_case = [&] { return load_labels(folder() / "case"); };
  EXPECT_THAT(load_case, throws<FileError>("b.nii has 3 x 1 x 2 voxels"));
  write("case/b.nii", "no mask");
  EXPECT_THAT(load_case, throws<FileError>("b.nii"));
}

TEST_F(Masks, FromSeveralFilesKeepTheirNumbersUnlessTheyAreTaken) {
  const std::vector<LabelSource> sources{{write_map("organs.nii", {1, 2, 0, 0})},
                                         {write_map("bones.nii", {0, 0, 7, 9})},
                                         {write_map("lobes.nii", {1, 2, 2, 0})},
                                         {write_map("tumour.nii", {0, 0, 0, 1})}};
  const auto [maps, warnings] = load_labels(sources);
  EXPECT_THAT(numbers_and_names(maps), ElementsAre("1 ", "2 ", "7 ", "9 ", "10 ", "11 ", "12 tumour"));
  EXPECT_EQ(voxels_with(11, maps), 4);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("lobes.nii have numbers that are taken, so 9 is added")));
}

TEST_F(Masks, HaveTheNamesOfANiftiExtensionAsTotalSegmentatorWritesIt) {
  std::string xml =
      R"(<?xml version="1.0" encoding="UTF-8"?> <CaretExtension> <VolumeInformation Index="0"> <LabelTable>
<Label Key="1" Red="1.0" Green="0.0" Blue="0.0" Alpha="1"><![CDATA[spleen]]></Label>
<Label Key="2" Red="0.0" Green="0.2" Blue="1.0" Alpha="1"><![CDATA[kidney <right>]]></Label>
</LabelTable> <VolumeType><![CDATA[Label]]></VolumeType> </VolumeInformation></CaretExtension>)";
  xml.resize(504);
  std::string file = read_file(write_map("plain.nii", {1, 2}));
  file.replace(348, 4, stored_as<std::int32_t>({1, 512, 0}) + xml);
  file.replace(108, 4, stored_as<float>({352 + 512}));
  const LabelMaps maps = load_labels(write("named.nii.gz", packed(file, Packing::gzip))).maps;
  EXPECT_THAT(numbers_and_names(maps), ElementsAre("1 spleen", "2 kidney <right>"));
  EXPECT_EQ(labels_in(maps).at(1).color, (Rgb8{0, 51, 255}));

  static_cast<void>(save(folder() / "again.nii", maps.at(0)));
  EXPECT_EQ(labels_in(load_labels(folder() / "again.nii").maps), labels_in(maps));
  const LabelResult damaged = load_labels(write("damaged.nii", replaced(file, "</LabelTable>", "</LabelTabel>")));
  EXPECT_THAT(damaged.warnings, ElementsAre(HasSubstr("names is damaged")));
}

TEST_F(Masks, ACtInNiftiIsRecognisedByItsValuesAndOtherSignedDataIsNot) {
  EXPECT_EQ(load(write_map("ct.nii", {-1000, -990, 30, 60, -90, 900})).stack.metadata().modality, "CT");
  std::vector<std::int16_t> phase;
  for (int value = -3000; value < 3000; value += 70) phase.push_back(static_cast<std::int16_t>(value));
  EXPECT_EQ(load(write_map("phase.nii", phase)).stack.metadata().modality, "");
  EXPECT_EQ(load(write_map("mr.nii", {0, 0, 100, 900})).stack.metadata().modality, "");
}

}  // namespace
}  // namespace lamina::test
