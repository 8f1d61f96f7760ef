#include "lamina/curve.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <random>
#include <set>
#include <stop_token>
#include <utility>
#include <vector>

#include "analysis/phantoms.hpp"
#include "lamina/resample.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using std::numbers::pi;

struct Helix {
  double radius = 10;
  double rise_per_radian = 2;

  [[nodiscard]] Vec3 at(double angle) const {
    return {radius * std::cos(angle), radius * std::sin(angle), rise_per_radian * angle};
  }
  [[nodiscard]] double mm_per_radian() const { return std::hypot(radius, rise_per_radian); }
  [[nodiscard]] Curve through(int segments, double from, double to) const {
    std::vector<Vec3> points;
    for (int i = 0; i <= segments; ++i) points.push_back(at(std::lerp(from, to, 1.0 * i / segments)));
    return Curve(points);
  }
  // For a point near the helix, by Newton's method.
  [[nodiscard]] double distance_to(const Vec3& point) const {
    double angle = std::atan2(point.y, point.x);
    angle += 2 * pi * std::round((point.z / rise_per_radian - angle) / (2 * pi));
    for (int i = 0; i < 3; ++i) {
      const Vec3 here = at(angle);
      const Vec3 velocity{-here.y, here.x, rise_per_radian};
      const double curvature = dot(velocity, velocity) + dot(point - here, {here.x, here.y, 0});
      angle += dot(point - here, velocity) / std::max(curvature, radius);
    }
    return length(point - at(angle));
  }
};

double ramp(const Vec3& point) { return 100 + point.x + 2 * point.y - 3 * point.z; }

void expect_same(const Vec3& actual, const Vec3& expected, double tolerance = 1e-9) {
  EXPECT_LT(length(actual - expected), tolerance) << actual.x << ", " << actual.y << ", " << actual.z;
}

TEST(Curve, HasTheLengthOfItsHelix) {
  for (const Helix helix : {Helix{20, 0}, Helix{20, 3}, Helix{5, 10}}) {
    for (const auto& [points_per_turn, share] : {std::pair{6, 0.015}, {8, 0.005}, {12, 0.001}, {64, 2e-6}}) {
      for (const int half_turns : {1, 4}) {
        const double expected = half_turns * pi * helix.mm_per_radian();
        EXPECT_NEAR(helix.through(half_turns * points_per_turn / 2, 0, half_turns * pi).length_mm(), expected,
                    share * expected)
            << points_per_turn << " points to a turn, " << half_turns << " half turns";
      }
    }
  }
}

TEST(Curve, StaysStraightThroughUnevenPointsOnALine) {
  const Vec3 along = normalized({1, 2, -2});
  const Curve curve({{}, along * 0.01, along * 50, along * 50, along * 51, along * 300});
  EXPECT_NEAR(curve.length_mm(), 300, 1e-9);
  for (const double distance : {0.005, 7.0, 50.5, 299.0}) expect_same(curve.at(distance).point_mm, along * distance);
  expect_same(curve.at(-5).point_mm, {});
  expect_same(curve.at(INFINITY).point_mm, along * 300);
}

TEST(Curve, FramesTurnAgainstAHelixsNormalByItsTorsion) {
  const Helix helix{10, 4};
  const Curve curve = helix.through(128, 0, 4 * pi);
  const auto normal_angle = [&](double distance) {
    const Curve::Station station = curve.at(distance);
    const Vec3 inwards{-station.point_mm.x, -station.point_mm.y, 0};
    return std::atan2(dot(inwards, station.right), dot(inwards, station.down));
  };
  const double torsion = helix.rise_per_radian / std::pow(helix.mm_per_radian(), 2);
  EXPECT_NEAR(std::remainder(normal_angle(110) - normal_angle(10) - 100 * torsion, 2 * pi), 0, 1e-3);
}

TEST(Curve, AnyPointsGiveRightAnglesAndUnitSpeed) {
  std::mt19937 random(1);
  // Few places, so that points repeat, line up and turn straight back.
  const auto coordinate = [&] { return 10.0 * static_cast<int>(random() % 3); };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Vec3> points{{-10, 0, 0}};
    for (int i = 0; i <= trial % 6; ++i) points.push_back({coordinate(), coordinate(), trial % 2 * coordinate()});
    const Curve curve(points);
    expect_same(curve.at(0).point_mm, points.front());
    expect_same(curve.at(curve.length_mm()).point_mm, points.back());
    const double step = curve.length_mm() / 40;
    for (int i = 0; i < 40; ++i) {
      const auto [point, tangent, right, down] = curve.at(i * step);
      expect_same(cross(down, right), tangent);
      expect_same(cross(right, tangent), down);
      ASSERT_NEAR(length(right), 1, 1e-9);
      ASSERT_LT(length(curve.at((i + 1) * step).point_mm - point), 1.01 * step);
    }
  }
}

TEST(Curve, KeepsTheHeadUpAlongAJawInEitherDirection) {
  for (const double tilt : {0.0, 0.4}) {
    for (const double direction : {1.0, -1.0}) {
      const Vec3 back = normalized({0.3 * tilt, 1, tilt});
      const Vec3 side = normalized(cross(back, {0.2 * tilt, 0, 1}));
      std::vector<Vec3> points;
      for (int x = -45; x <= 45; x += 15) points.push_back(side * (direction * x) + back * (x * x / 35.0));
      const Curve curve(points);
      for (const double distance : {0.0, 33.0, 120.0}) expect_same(curve.at(distance).down, cross(back, side));
    }
  }
}

TEST(Curve, KeepsTheFrontUpAlongTheBodyDespiteSmallBends) {
  const Curve upwards({{0, 0, 0}, {0, 0, 100}});
  expect_same(upwards.at(50).down, {0, 1, 0});
  const Curve wavy({{0, 0, 0}, {3, 3, -100}, {0, 0, -200}});
  expect_same(wavy.at(100).down, {0, 1, 0}, 0.01);
  const Curve spine({{0, 0, 0}, {0, 60, -100}, {0, 20, -200}, {0, 30, -300}});
  expect_same(spine.at(70).right, {1, 0, 0});
}

TEST(Curve, RefusesBadPoints) {
  EXPECT_THAT([] { return Curve({}); }, throws<InvalidArgument>("two different points"));
  EXPECT_THAT(([] { return Curve({{1, 2, 3}, {1, 2, 3}}); }), throws<InvalidArgument>("two different points"));
  EXPECT_THAT(([] { return Curve({{1, 2, 3}, {NAN, 0, 0}}); }), throws<InvalidArgument>("must be finite"));
  EXPECT_THAT(([] { return Curve({{1, 2, 3}, {1e200, 0, 0}}); }), throws<InvalidArgument>("kilometre"));
  EXPECT_THAT([] { return Curve(std::vector<Vec3>(max_curve_points + 1)); }, throws<Unsupported>("limit of 4096"));
  EXPECT_THAT(([] { return Curve({{1, 2, 3}, {}}).at(NAN); }), throws<InvalidArgument>("NaN"));
}

class Straightening : public testing::TestWithParam<TestGrid> {};
INSTANTIATE_TEST_SUITE_P(Grids, Straightening, testing::ValuesIn(test_grids()), name_of_grid);

TEST_P(Straightening, GivesARampsValuesAtTheStations) {
  const Curve curve = Helix{}.through(12, -4, 4);
  const Stack straight =
      straighten(phantom(GetParam(), ramp, {}, true), curve, {.width_mm = 6, .spacing_mm = 0.75, .angle_deg = 25});
  EXPECT_EQ(straight.extent().width, 9);
  expect_same(straight.placement().voxel_center_mm({4, 4, 0}), {});
  expect_same(straight.placement().voxel_center_mm({4, 4, straight.extent().depth - 1}), {0, 0, -curve.length_mm()});
  for_each_voxel(straight, [&](Index /*voxel*/, const Vec3& point, double value) {
    const Curve::Station station = curve.at(-point.z).turned(25);
    ASSERT_NEAR(value, ramp(station.point_mm + station.right * point.x + station.down * point.y), 1e-3);
  });
}

TEST_P(Straightening, MakesAHelicalTubeStraightAndRound) {
  const Helix helix{10, 3};
  const Stack scan = phantom(GetParam(), [&](const Vec3& point) { return helix.distance_to(point); });
  const Stack straight = straighten(scan, helix.through(16, -4, 4), {.width_mm = 8, .spacing_mm = 1});
  for_each_voxel(straight, [&](Index /*voxel*/, const Vec3& point, double value) {
    const double radius = std::hypot(point.x, point.y);
    if (radius < 2 || radius > 4) return;
    ASSERT_NEAR(value, radius, 0.25);
  });
}

TEST(Straighten, GivesBackTheScanAlongALineFromHeadToFeet) {
  const Metadata metadata{.modality = "MR", .unit = "ms", .window = Window{10, 5}, .channel = ChannelInfo{1, "dye"}};
  Metadata placed = metadata;
  placed.frame_of_reference = "1.2.3";
  const Stack scan = phantom(plain_grid(), ramp, placed);
  const Curve curve({{2, 3, 10}, {2, 3, -10}});
  const Stack straight = straighten(scan, curve, {.width_mm = 10});
  EXPECT_EQ(straight.extent(), (Extent{11, 11, 21}));
  for_each_voxel(straight, [](Index /*voxel*/, const Vec3& point, double value) {
    ASSERT_NEAR(value, ramp(point + Vec3{2, 3, 10}), 1e-4);
  });
  Metadata expected = metadata;
  expected.has_orientation = false;
  EXPECT_EQ(straight.metadata(), expected);
  // A quarter turn brings the patient's back to the right.
  EXPECT_NEAR(straighten(scan, curve, {.width_mm = 10, .angle_deg = 90}).snapshot().value({10, 5, 0}), ramp({2, 8, 10}),
              1e-4);
}

TEST(Straighten, AgreesWithResamplingOnUnevenSlicesWithAGap) {
  TestGrid grid{"gap", {6, 7, 8}, {.y_axis = {0, 1, 0.3}}};
  for (const double z : {0.0, 1.0, 1.5, 3.0, 12.0, 14.0, 15.0, 17.5})
    grid.geometry.slice_positions_mm.push_back({0, 0, z});
  std::mt19937 random(5);
  const Stack scan = phantom(
      grid, [&](const Vec3& /*point*/) { return random() % 100; }, {}, true);
  const Curve line({{1.1, 2.2, -3}, {4.3, 3.7, 22}});
  const Stack straight = straighten(scan, line, {.width_mm = 8, .spacing_mm = 0.8});
  const auto [point, tangent, right, down] = line.at(0);
  const Geometry placed{straight.placement().spacing_mm(), point - (right + down) * 4, right, down, tangent};
  const Snapshot expected =
      resample(scan, {.like = Stack::allocate(VoxelType::uint8, straight.extent(), placed)}).stack.snapshot();
  for_each_voxel(straight, [&](Index voxel, const Vec3& /*point*/, double value) {
    ASSERT_NEAR(value, expected.value(voxel), 1e-3);
  });
}

TEST(Straighten, MarksWhatLiesOutsideAsPadding) {
  const Curve curve({{0, 0, 0}, {0, 0, -30}});
  const auto step = [](const Vec3& point) { return point.z < -5 ? 0 : 7; };
  const Snapshot unpadded = straighten(phantom(plain_grid(), step), curve, {.width_mm = 2}).snapshot();
  EXPECT_EQ(unpadded.value({1, 1, 20}), 0);
  EXPECT_EQ(unpadded.value({1, 1, 21}), unpadded.metadata().padding_value);
  EXPECT_THAT(unpadded.value({1, 1, 21}), testing::AllOf(testing::Lt(0), testing::Gt(-1e-6)));

  Stack padded = phantom(plain_grid(), step, {.padding_value = -1000});
  padded.edit().set_rescale({2, -24});
  const Snapshot result = straighten(padded, curve, {.width_mm = 2}).snapshot();
  EXPECT_EQ(result.value({1, 1, 0}), -10);
  EXPECT_EQ(result.value({1, 1, 30}), -2024);
  EXPECT_EQ(result.metadata().padding_value, -2024);
}

TEST(Straighten, KeepsLabelsWholeAndColoursApart) {
  const Curve curve({{0.3, 0.2, 0.1}, {0.6, 0.9, 8}});
  const std::vector<LabelInfo> labels{{2, "left"}, {9, "right"}};
  Stack map = Stack::allocate(VoxelType::uint8, {2, 2, 4}, {}, {.labels = labels});
  Stack picture = Stack::allocate(VoxelType::rgb8, {2, 2, 4});
  for (int z = 0; z < 4; ++z) {
    std::ranges::copy(std::vector<std::uint8_t>{2, 9, 2, 9}, map.edit().voxels<std::uint8_t>(z).begin());
    std::ranges::fill(picture.edit().voxels<Rgb8>(z), Rgb8{200, 100, 7});
  }
  const Stack straight = straighten(map, curve, {.width_mm = 3, .spacing_mm = 0.25});
  EXPECT_EQ(straight.voxel_type(), VoxelType::uint8);
  EXPECT_EQ(straight.metadata().labels, labels);
  std::set<double> values;
  for_each_voxel(straight, [&](Index /*voxel*/, const Vec3& /*point*/, double value) { values.insert(value); });
  EXPECT_THAT(values, testing::ElementsAre(0, 2, 9));

  const Snapshot colours = straighten(picture, curve, {.width_mm = 2}).snapshot();
  EXPECT_EQ(colours.color({1, 1, 1}), (Rgb8{200, 100, 7}));
  EXPECT_EQ(colours.color({1, 1, 7}), Rgb8{});
}

TEST(Straighten, ReadsOnlyAroundTheCurveOfAPyramid) {
  const auto pyramid = std::make_shared<FormulaPyramid>(ramp);
  const Curve curve({{500, 400, 100}, {510, 405, 90}, {505, 410, 80}});
  for (const int level : {0, 1}) {
    const Stack straight = straighten(Stack::of(pyramid), curve, {.width_mm = 8, .spacing_mm = 1 + 1.5 * level});
    EXPECT_EQ(pyramid->last_part.level, level);
    for_each_voxel(straight, [&](Index /*voxel*/, const Vec3& point, double value) {
      const Curve::Station station = curve.at(-point.z);
      ASSERT_NEAR(value, ramp(station.point_mm + station.right * point.x + station.down * point.y), 1e-2);
    });
  }
}

TEST(Straighten, LimitsTheDefaultSizeForTinyVoxels) {
  const Stack scan =
      Stack::allocate(VoxelType::uint8, {2, 2, 2}, {.spacing_mm = {1e-4, 1e-4, 1e-4}}, {.labels = {{1}}});
  EXPECT_NEAR(static_cast<double>(straighten(scan, Curve({{}, {0, 0, 300}})).extent().voxel_count()), 1 << 25, 1 << 20);
}

TEST(Straighten, RefusesBadOptions) {
  const Stack scan = Stack::allocate(VoxelType::int16, {4, 4, 4});
  const Curve curve({{}, {0, 0, 300}});
  const auto with = [&](const StraightenOptions& options) { return [=] { return straighten(scan, curve, options); }; };
  EXPECT_THAT(with({.width_mm = 0}), throws<InvalidArgument>("width"));
  EXPECT_THAT(with({.spacing_mm = NAN}), throws<InvalidArgument>("spacing"));
  EXPECT_THAT(with({.angle_deg = INFINITY}), throws<InvalidArgument>("angle"));
  EXPECT_THAT(with({.threads = -1}), throws<InvalidArgument>("threads"));
  EXPECT_THAT(with({.spacing_mm = 0.01}), throws<Unsupported>("use a larger spacing"));
  EXPECT_THAT(with({.spacing_mm = 1e-300}), throws<Unsupported>("use a larger spacing"));
  std::stop_source source;
  source.request_stop();
  EXPECT_THAT(with({.stop = source.get_token()}), throws<Cancelled>("cancelled"));
  EXPECT_THAT(([&] {
                return straighten(Stack::allocate(VoxelType::int16, {4, 4, 0}), curve);
              }),
              throws<InvalidArgument>("no slices"));
}

}  // namespace
}  // namespace lamina::test
