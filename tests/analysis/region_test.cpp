#include "lamina/region.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numbers>
#include <optional>
#include <random>
#include <stop_token>
#include <vector>

#include "analysis/phantoms.hpp"
#include "lamina/statistics.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

double ball_mm3(double radius) { return 4 * std::numbers::pi / 3 * radius * radius * radius; }

double gaussian(const Vec3& point, const Vec3& centre, double sigma) {
  return std::exp(-dot(point - centre, point - centre) / (2 * sigma * sigma));
}

double distance_to_segment(const Vec3& point, const Vec3& from, const Vec3& to) {
  const Vec3 axis = to - from;
  return length(point - from - axis * std::clamp(dot(point - from, axis) / dot(axis, axis), 0.0, 1.0));
}

RegionResult region_of(const Stack& scan, const std::vector<RegionStep>& steps) { return make_region(scan, steps); }

LabelShape shape_of(const Stack& labels) { return label_statistics({labels}).labels.at(0).shape; }

Stack blank(const TestGrid& grid) { return Stack::allocate(VoxelType::uint8, grid.extent, grid.geometry); }

// How many voxels are set where `holds` is false, or not set where it is true.
int wrong_voxels(const Stack& stack, const std::function<bool(const Vec3&)>& holds) {
  int count = 0;
  for_each_voxel(stack,
                 [&](Index /*voxel*/, const Vec3& point, double value) { count += (value != 0) != holds(point); });
  return count;
}

class Regions : public testing::TestWithParam<TestGrid> {};
INSTANTIATE_TEST_SUITE_P(Grids, Regions, testing::ValuesIn(test_grids()), name_of_grid);

TEST_P(Regions, GrowToABallAndNotToItsNeighbour) {
  const auto is_in_ball = [](const Vec3& point) { return length(point - Vec3{-4.2, 0.3, 0.1}) < 9; };
  const auto value_at = [&](const Vec3& point) {
    return is_in_ball(point) ? 100 + point.x : length(point - Vec3{11, 0, 0}) < 4 ? 100 : 0;
  };
  const Stack scan = phantom(GetParam(), value_at, {.frame_of_reference = "1.2"}, true);
  const RegionResult region = region_of(scan, {Growth{.seed_mm = {-2, 1, 1}, .radius_mm = 16, .low = 50}});
  EXPECT_THAT(region.warnings, IsEmpty());
  EXPECT_EQ(region.threshold, 50);
  EXPECT_EQ(region.labels.metadata(), (Metadata{.frame_of_reference = "1.2", .labels = {{1, "region"}}}));
  const Stack whole = on_whole_grid(region.labels, scan);
  EXPECT_EQ(whole.extent(), scan.extent());
  EXPECT_EQ(whole.metadata(), region.labels.metadata());
  EXPECT_EQ(wrong_voxels(whole, is_in_ball), 0);

  const LabelStatistics row = label_statistics({region.labels}, {.scan = scan}).labels.at(0);
  EXPECT_NEAR(row.shape.volume_mm3, ball_mm3(9), 0.01 * ball_mm3(9));
  EXPECT_EQ(row.values.value().voxels, row.shape.voxels);
  EXPECT_NEAR(row.values.value().mean, 100 - 4.2, 0.05);
}

TEST_P(Regions, TakeAGaussiansFortyPercentFromItsSlope) {
  const Vec3 centre = Placement(GetParam().geometry, GetParam().extent).voxel_center_mm({22, 22, 18});
  const Stack scan = phantom(GetParam(), [&](const Vec3& point) { return 8 * gaussian(point, centre, 6); });
  const RegionResult region =
      region_of(scan, {Growth{.seed_mm = centre + Vec3{7, -6, 3}, .radius_mm = 25, .share_of_maximum = 0.4}});
  EXPECT_THAT(region.warnings, IsEmpty());
  EXPECT_NEAR(region.threshold.value(), 3.2, 1e-6);
  const double expected = ball_mm3(6 * std::sqrt(-2 * std::log(0.4)));
  EXPECT_NEAR(shape_of(region.labels).volume_mm3, expected, 0.03 * expected);
}

TEST_P(Regions, StrokesTakeTheVoxelsNearTheirLine) {
  const Stack scan = blank(GetParam());
  std::mt19937 random(2);
  const auto coordinate = [&] { return static_cast<int>(random() % 40'000) / 1000.0 - 20; };
  const auto anywhere = [&] { return Vec3{coordinate(), coordinate(), coordinate()}; };
  std::vector<Stroke> strokes(4);
  for (int i = 0; i < 4; ++i) strokes[i] = {{anywhere(), anywhere(), anywhere()}, 2.1 + i, {}, i == 2};
  const auto is_painted = [&](const Vec3& point) {
    bool is_set = false;
    for (const auto& [points, radius, normal, erases] : strokes) {
      if (distance_to_segment(point, points[0], points[1]) <= radius ||
          distance_to_segment(point, points[1], points[2]) <= radius)
        is_set = !erases;
    }
    return is_set;
  };
  EXPECT_EQ(wrong_voxels(on_whole_grid(region_of(scan, {strokes.begin(), strokes.end()}).labels, scan), is_painted), 0);

  const RegionResult capsule = region_of(scan, {Stroke{{{-6.1, -2, -3.2}, {5.9, 2, 2.8}}, 6}});
  const double expected = ball_mm3(6) + std::numbers::pi * 36 * 14;
  EXPECT_NEAR(shape_of(capsule.labels).volume_mm3, expected, 0.015 * expected);
}

TEST_P(Regions, ADiscCoversWhatItsPlaneShows) {
  const Stack scan = blank(GetParam());
  for (const Vec3& normal : {Vec3{0, 0, 1}, Vec3{0, -1, 0}, normalized({1, 2, -1.5})}) {
    const Vec3 across = normalized(cross(normal, {1, 0.1, 0.2}));
    const Vec3 from{0.3, -0.2, 0.4};
    const Vec3 to = from + across * 7;
    const Stack labels = region_of(scan, {Stroke{{from, to}, 6, normal * 3}}).labels;
    const Snapshot snapshot = labels.snapshot();
    for (int i = 0; i < 900; ++i) {
      const int column = i % 30 - 10;
      const int row = i / 30 - 15;
      const Vec3 point = from + across * (0.7 * column) + cross(normal, across) * (0.7 * row);
      if (distance_to_segment(point, from, to) > 4.5) continue;
      ASSERT_EQ(snapshot.value(snapshot.placement().voxel_at(point).value()), 1);
    }
    for_each_voxel(labels, [&](Index /*voxel*/, const Vec3& point, double value) {
      if (value == 0) return;
      const double height = dot(point - from, normal);
      ASSERT_LT(std::abs(height), 1.2);
      ASSERT_LT(distance_to_segment(point - normal * height, from, to), 6.001);
    });
  }
}

TEST_P(Regions, MasksKeepOrRemoveThemWithinAnEarlierMask) {
  const Stack scan = blank(GetParam());
  const Vec3 centre{1.1, 2.2, -0.7};
  const Stack labels = region_of(scan, {Stroke{{centre}, 7}}).labels;
  // Two voxels of 100 mm, of which the one below x = 0.13 shows.
  Stack earlier = Stack::allocate(VoxelType::uint8, {2, 1, 1}, {{100, 100, 100}, {-49.87, 0, 0}});
  earlier.edit().voxels<std::uint8_t>(0)[0] = 255;
  for (const bool keeps : {true, false}) {
    const auto shows = [&](const Vec3& point) { return (length(point - centre) <= 7) == keeps; };
    const Stack mask = region_mask(scan, labels, keeps);
    EXPECT_EQ(mask.extent(), scan.extent());
    EXPECT_EQ(wrong_voxels(mask, shows), 0);
    EXPECT_EQ(wrong_voxels(region_mask(scan, labels, keeps, earlier),
                           [&](const Vec3& point) { return shows(point) && point.x < 0.13; }),
              0);
  }
}

TEST(Region, MasksAScanOnAnotherGrid) {
  const Stack coarse = Stack::allocate(VoxelType::uint8, {9, 9, 9}, {{4, 4, 4}, {-16.5, -16.5, -16.5}});
  const Stack one_voxel = region_of(coarse, {Stroke{{{-0.5, -0.5, -0.5}}, 1}}).labels;
  const auto is_in_voxel = [](const Vec3& point) {
    return std::max({std::abs(point.x + 0.5), std::abs(point.y + 0.5), std::abs(point.z + 0.5)}) < 2;
  };
  EXPECT_EQ(wrong_voxels(region_mask(blank(plain_grid()), one_voxel, true), is_in_voxel), 0);
}

TEST(Region, KeepsEachSlicesThicknessOnAnUnevenGrid) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 30; ++trial) {
    Geometry geometry;
    double height = 0;
    for (int z = 0; z < 12; ++z) {
      height += std::pow(2.0, random() % 5);
      geometry.slice_positions_mm.push_back({0, 0, trial % 2 == 0 ? height : -height});
    }
    const Stack scan = Stack::allocate(VoxelType::uint8, {3, 3, 12}, geometry);
    const Placement grid = scan.placement();
    for (int z = 0; z < 12; ++z) {
      const Stack labels = region_of(scan, {Stroke{{grid.voxel_center_mm({1, 1, z})}, 0.1}}).labels;
      const double thickness = (grid.slice(z).z_end - grid.slice(z).z_begin) * grid.geometry().spacing_mm.z;
      ASSERT_NEAR(shape_of(labels).volume_mm3, thickness, 1e-9) << "trial " << trial << ", slice " << z;
    }
  }
}

TEST(Region, ADiscBetweenTwoSlicesTakesTheOneThatIsShown) {
  const Stack scan = blank(plain_grid());
  for (const double sign : {1.0, -1.0}) {
    const LabelShape shape = shape_of(region_of(scan, {Stroke{{{0, 0, 2.5}}, 5, Vec3{0, 0, sign}}}).labels);
    // Gauss's circle problem for a radius of 5.
    EXPECT_EQ(shape.voxels, 81);
    EXPECT_NEAR(shape.centroid_mm.z, 3, 1e-9);
  }
}

TEST(Region, AHotterOrganDoesNotSetALesionsThreshold) {
  const auto threshold_beside = [](const Vec3& organ, double radius_mm) {
    const Stack scan = phantom(plain_grid(), [&](const Vec3& point) {
      return std::max(5 * gaussian(point, {-5, 0, 0}, 3), 50 * gaussian(point, organ, 3));
    });
    return region_of(scan, {Growth{.seed_mm = {-6, 1, 0}, .radius_mm = radius_mm, .share_of_maximum = 0.4}});
  };
  const RegionResult apart = threshold_beside({12, 0, 0}, 25);
  EXPECT_NEAR(apart.threshold.value(), 2, 1e-6);
  EXPECT_THAT(apart.warnings, IsEmpty());
  const RegionResult touching = threshold_beside({5, 0, 0}, 25);
  EXPECT_NEAR(touching.threshold.value(), 2, 1e-6);
  EXPECT_THAT(touching.warnings, ElementsAre(HasSubstr("values up to 50")));
  EXPECT_NEAR(threshold_beside({5, 0, 0}, 5).threshold.value(), 2, 1e-6);
}

TEST(Region, ALesserPeakOfTheLesionDoesNotLowerItsThreshold) {
  const Stack scan = phantom(plain_grid(), [](const Vec3& point) {
    return std::max(7 * gaussian(point, {-4, 0, 0}, 4), 10 * gaussian(point, {4, 0, 0}, 4));
  });
  const RegionResult region = region_of(scan, {Growth{.seed_mm = {-5, 0, 0}, .share_of_maximum = 0.4}});
  EXPECT_NEAR(region.threshold.value(), 4, 1e-6);
  EXPECT_THAT(region.warnings, IsEmpty());
}

TEST(Region, GrowthStopsAtItsSphereAtGapsAndAtMissingValues) {
  const Growth growth{.radius_mm = 5, .low = -10};
  const RegionResult cut = region_of(blank(plain_grid()), {growth});
  // The lattice points within a radius of 5.
  EXPECT_EQ(shape_of(cut.labels).voxels, 515);
  EXPECT_THAT(cut.warnings, ElementsAre(HasSubstr("cut the growth short")));
  for (const double wall : {double{NAN}, double{INFINITY}, -7.0}) {
    const Stack scan = phantom(plain_grid(), [&](const Vec3& p) { return p.x == 1 ? wall : 0; }, {.padding_value = -7});
    EXPECT_EQ(shape_of(region_of(scan, {growth}).labels).voxels, (515 + 81) / 2);
  }
  const Stack split =
      Stack::allocate(VoxelType::uint8, {1, 1, 4}, {.slice_positions_mm = {{}, {0, 0, 1}, {0, 0, 9}, {0, 0, 10}}});
  EXPECT_EQ(shape_of(region_of(split, {Growth{}}).labels).voxels, 2);
}

TEST(Region, GrowthMatchesRepeatedDilationInNoise) {
  std::mt19937 random(4);
  const TestGrid grid{"small", {9, 8, 7}, {}};
  for (int trial = 0; trial < 10; ++trial) {
    const Vec3 seed{4, 3, 3};
    const Stack scan = phantom(grid, [&](const Vec3& point) { return point == seed ? 1 : random() % 5; });
    std::vector<Vec3> waiting;
    for_each_voxel(scan, [&](Index /*voxel*/, const Vec3& point, double value) {
      if (value >= 1 && value <= 2 && point != seed && length(point - seed) <= 4.5) waiting.push_back(point);
    });
    std::vector<Vec3> joined{seed};
    for (std::size_t i = 0; i < joined.size(); ++i) {
      const auto rest = std::partition(waiting.begin(), waiting.end(),
                                       [&](const Vec3& point) { return length(point - joined[i]) > 1; });
      joined.insert(joined.end(), rest, waiting.end());
      waiting.erase(rest, waiting.end());
    }
    const Stack labels = on_whole_grid(region_of(scan, {Growth{seed, 4.5, 1, 2}}).labels, scan);
    EXPECT_EQ(wrong_voxels(labels, [&](const Vec3& point) { return std::ranges::count(joined, point) > 0; }), 0);
  }
}

TEST(Region, MayBeEmptyAndSaysWhy) {
  const Stack scan = blank(plain_grid());
  const auto warnings_of = [&](const std::vector<RegionStep>& steps) {
    const RegionResult region = region_of(scan, steps);
    EXPECT_EQ(shape_of(region.labels).voxels, 0);
    return region.warnings;
  };
  EXPECT_THAT(warnings_of({}), IsEmpty());
  EXPECT_THAT(warnings_of({Stroke{}, Stroke{{{500, 0, 0}}}, Stroke{{{0, 0, 0}}, 3, {}, true}}), IsEmpty());
  EXPECT_THAT(warnings_of({Growth{.seed_mm = {0, 0, 900}}}), Contains(HasSubstr("outside the scan")));
  EXPECT_THAT(warnings_of({Growth{.low = 3}}), Contains(HasSubstr("value of 0 is below 3")));
  EXPECT_THAT(warnings_of({Growth{.high = -3}}), Contains(HasSubstr("value of 0 is above -3")));
  EXPECT_THAT(warnings_of({Growth{.share_of_maximum = 0.4}}), Contains(HasSubstr("needs one above 0")));
  EXPECT_THAT(warnings_of({Growth{{0.4, 0.4, 0.4}, 0.1}}), Contains(HasSubstr("smaller than a voxel")));
  const Stack nothing = region_of(scan, {}).labels;
  EXPECT_EQ(shape_of(on_whole_grid(nothing, scan)).voxels, 0);
  EXPECT_EQ(shape_of(region_mask(scan, nothing, false)).voxels, scan.extent().voxel_count());
}

TEST(Region, RefusesBadSteps) {
  const Stack scan = blank(plain_grid());
  const auto with = [&](const RegionStep& step) { return [=] { return region_of(scan, {step}); }; };
  EXPECT_THAT(with(Growth{.seed_mm = {NAN, 0, 0}}), throws<InvalidArgument>("the seed"));
  EXPECT_THAT(with(Growth{.radius_mm = 0}), throws<InvalidArgument>("sphere's radius"));
  EXPECT_THAT(with(Growth{.low = 2, .high = 1}), throws<InvalidArgument>("lower first"));
  EXPECT_THAT(with(Growth{.share_of_maximum = 40}), throws<InvalidArgument>("from 0 to 1"));
  EXPECT_THAT(with(Stroke{.radius_mm = INFINITY}), throws<InvalidArgument>("brush's radius"));
  EXPECT_THAT(with(Stroke{.normal = Vec3{}}), throws<InvalidArgument>("normal"));
  EXPECT_THAT(with(Stroke{std::vector<Vec3>(max_region_points + 1)}), throws<Unsupported>("past the limit"));
}

TEST(Region, RefusesScansThatItCannotRead) {
  const Stack scan = blank(plain_grid());
  const Stack pyramid = Stack::of(std::make_shared<FormulaPyramid>([](const Vec3& point) { return point.x; }));
  const auto on = [](const Stack& stack) { return [=] { return region_of(stack, {}); }; };
  EXPECT_THAT(on(Stack::allocate(VoxelType::rgb8, {2, 2, 2})), throws<Unsupported>("colour"));
  EXPECT_THAT(on(Stack::allocate(VoxelType::uint8, {2, 2, 0})), throws<InvalidArgument>("no slices"));
  EXPECT_THAT(on(pyramid), throws<Unsupported>("pyramid"));
  EXPECT_THAT([&] { return region_mask(pyramid, scan, true); }, throws<Unsupported>("pyramid"));
  const Stack wide = Stack::allocate(VoxelType::int16, {2, 2, 2});
  EXPECT_THAT([&] { return region_mask(scan, scan, true, wide); }, throws<InvalidArgument>("uint8"));
  std::stop_source source;
  source.request_stop();
  EXPECT_THAT([&] { return make_region(scan, {}, source.get_token()); }, throws<Cancelled>("cancelled"));
}

}  // namespace
}  // namespace lamina::test
