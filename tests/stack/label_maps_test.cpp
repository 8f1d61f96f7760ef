#include "lamina/label_maps.hpp"

#include <array>
#include <cmath>

#include "support/support.hpp"

namespace lamina::test {
namespace {

using testing::ElementsAre;

// CIELAB under D65, from IEC 61966-2-1 and CIE 15.
Vec3 lab_of(Rgb8 color) {
  const auto linear = [](double v) { return v <= 10.31475 ? v / 3294.6 : std::pow((v / 255 + 0.055) / 1.055, 2.4); };
  const Vec3 rgb{linear(color.r), linear(color.g), linear(color.b)};
  const auto f = [&](Vec3 row, double white) {
    const double t = dot(row, rgb) / white;
    return t > 0.008856 ? std::cbrt(t) : 7.787 * t + 4.0 / 29;
  };
  const double y = f({0.2126, 0.7152, 0.0722}, 1);
  return {116 * y - 16, 500 * (f({0.4124, 0.3576, 0.1805}, 0.9505) - y),
          200 * (y - f({0.0193, 0.1192, 0.9505}, 1.089))};
}

TEST(LabelColours, AllDifferAndConsecutiveOnesDifferMuch) {
  static_assert(default_label_color_count >= 120);
  for (int a = 1; a <= default_label_color_count; ++a) {
    for (int b = a + 1; b <= default_label_color_count; ++b)
      EXPECT_GT(length(lab_of(color_of({a})) - lab_of(color_of({b}))), b == a + 1 ? 40 : 12) << a << " and " << b;
  }
  EXPECT_EQ(color_of({3, "", Rgb8{1, 2, 3}}), (Rgb8{1, 2, 3}));
}

TEST(LabelChoice, TakesNumbersRangesNamesAndPatterns) {
  const std::vector<LabelInfo> labels{{1, "Liver"}, {2, "rib_left_1"}, {3, "rib_right_1"}, {8}, {9, "heart"}};
  const auto choose = [&](const std::vector<std::string>& selectors) { return choose_labels(labels, selectors); };
  EXPECT_THAT(choose({"LIVER", "rib left 1"}).labels, ElementsAre(1, 2));
  EXPECT_THAT(choose({"rib*,8"}).labels, ElementsAre(2, 3, 8));
  EXPECT_THAT(choose({"3-8"}).labels, ElementsAre(3, 8));
  EXPECT_THAT(choose({"3-8"}).warnings, ElementsAre());
  EXPECT_THAT(choose({"spleen", "1", "40"}).warnings,
              ElementsAre(testing::HasSubstr("spleen"), testing::HasSubstr("40")));
  for (const char* wrong : {"", "8-3", "0", "70000"}) EXPECT_THROW(choose({wrong}), InvalidArgument) << wrong;
}

TEST(LabelTable, NamesByNumberAndColoursByName) {
  const std::array<float, 5> voxels{1, 2, 2.5, -1, NAN};
  LabelMaps maps{Stack::borrow(std::array{voxels.data()}, {5, 1}, {}, {}, {.labels = {{2, "heart"}}})};
  apply_label_table(maps,
                    std::vector<LabelInfo>{{1, "liver", Rgb8{9, 9, 9}}, {2, "lung"}, {7, "Heart", Rgb8{7, 0, 0}}});
  EXPECT_THAT(labels_in(maps), ElementsAre(LabelInfo{1, "liver", Rgb8{9, 9, 9}}, LabelInfo{2, "heart", Rgb8{7, 0, 0}}));
}

}  // namespace
}  // namespace lamina::test
