#include "labels/label_fixture.hpp"
#include "lamina/detail/ascii.hpp"

namespace lamina::test {
namespace {

using LabelTables = IoTest;

TEST_F(LabelTables, OfEachProgramReadAlikeWithAnyLineEnds) {
  const std::vector<LabelInfo> expected{{1, "liver", Rgb8{221, 130, 101}}, {5, "rib 2", Rgb8{0, 9, 255}}};
  for (const std::string table :
       {"# Color table file\n0 Background 0 0 0 0\n1 liver 221 130 101 255\n5 'rib 2' 0 9 255 255\n",
        "#No. Label Name: R G B A\n1\tliver   221 130 101 0\n\n  5 rib 2 0 9 255 0",
        "# ITK-SnAP\n 0 0 0 0 0 0 0 \"Clear Label\"\n 1 221 130 101 1 1 1 \"liver\"\n5 0 9 255 0.5 1 1 \"rib 2\"\n",
        "Label Value,Name,Color R,Color G,Color B\n1,liver,221,130,101\n5,rib 2,0,9,255\n",
        "1,liver,221,130,101\n5,rib 2,0,9,255\n",
        "LabelValue,Name,Color_R,Color_G,Color_B,Color_A\n1,liver,221,130,101,255\n5,\"rib 2\",0,9,255,255\n",
        "\xEF\xBB\xBFNAME;labelvalue;color_r;color_g;color_b\nliver;1;221;130;101\nrib 2;5;0;9;255\n;;;;\n"}) {
    for (const char* line_end : {"\n", "\r\n", "\r"})
      EXPECT_EQ(read_label_table(write("table.txt", detail::replaced_all(table, "\n", line_end))), expected) << table;
  }
  EXPECT_THAT(read_label_table(write("names.txt", "3 left lung\n")), ElementsAre(LabelInfo{3, "left lung"}));
}

TEST_F(LabelTables, OfEachVersionOfNnUnetGiveTheirNames) {
  for (const char* json : {R"({"labels": {"background": 0, "vein": 2, "artery": 10}, "file_ending": ".nii.gz"})",
                           R"({"labels": {"0": "background", "2": "vein", "10": "artery"}})",
                           R"({"labels": {"background": "0", "vessels": [2, 10], "vein": "2", "artery": [10]}})"})
    EXPECT_THAT(read_label_table(write("dataset.json", json)),
                ElementsAre(LabelInfo{2, "vein"}, LabelInfo{10, "artery"}))
        << json;
}

TEST_F(LabelTables, ThatAreWrongNameTheCause) {
  for (const auto& [table, cause] :
       std::map<std::string, std::string>{{"1 a\n1 b\n", "the label 1 twice"},
                                          {"liver 1\n", "liver 1"},
                                          {R"({"labels": {"a": 1.5}})", "not a whole number"},
                                          {R"({"names": 1})", "nnU-Net"},
                                          {"id,organ\n1,liver\n", "headings of a CSV"},
                                          {"Label,Organ\n1,liver\n", "no label a name"},
                                          {"1,a\n#REF!,b\n", "#REF!"},
                                          {"1 liver 0.5 0.1 0.2 1\n", "whole numbers"},
                                          {"# nothing\n", "lists no label"},
                                          {std::string("1\0 \0a\0", 6), "UTF-8"}}) {
    EXPECT_THAT([file = write("table.txt", table)] { return read_label_table(file); }, throws<FileError>(cause));
  }
}

}  // namespace
}  // namespace lamina::test
