#include "lamina/placement.hpp"

#include <rapidcheck.h>

#include "lamina/error.hpp"
#include "support/support.hpp"

namespace lamina {
namespace {

using test::throws;

Placement axial(const std::vector<double>& heights) {
  Geometry geometry;
  for (const double z : heights) geometry.slice_positions_mm.push_back({0, 0, z});
  return {geometry, {4, 4, static_cast<int>(heights.size())}};
}

int slice_at(const Placement& placement, double z) { return placement.voxel_at({0, 0, z}).value_or(Index{0, 0, -1}).z; }

TEST(Placement, ReachesHalfAVoxelPastItsOuterCentres) {
  const Placement placement({.spacing_mm = {0.5, 1, 2}, .origin_mm = {10, 20, 30}}, {4, 3, 2});
  EXPECT_EQ(placement.corners_mm().front(), (Vec3{9.75, 19.5, 29}));
  EXPECT_EQ(placement.corners_mm().back(), (Vec3{11.75, 22.5, 33}));
  EXPECT_EQ(placement.voxel_at({11.74, 22.49, 32.99}), (Index{3, 2, 1}));
  EXPECT_FALSE(placement.voxel_at({11.76, 22, 32}));
  EXPECT_FALSE(placement.voxel_at({NAN, 22, 32}));
  EXPECT_FALSE(placement.voxel_at({1e300, 22, 32}));
}

TEST(Placement, GivesALoneSliceItsStatedThickness) {
  const Placement placement({.spacing_mm = {1, 1, 5}}, {2, 2, 1});
  EXPECT_EQ(slice_at(placement, 2.49), 0);
  EXPECT_EQ(slice_at(placement, -2.51), -1);
  EXPECT_DOUBLE_EQ(placement.spacing_mm().z, 5);
}

TEST(Placement, TakesRoundedPositionsAsRegular) {
  EXPECT_TRUE(axial({0, 0.63, 1.25, 1.88, 2.5}).is_regular());
  EXPECT_TRUE(axial({3, 2, 1}).is_regular());
  EXPECT_FALSE(axial({0, 1, 2, 4}).is_regular());
}

TEST(Placement, TakesTiltAsAShear) {
  const Placement placement({.slice_positions_mm = {{0, 0, 0}, {0, 1, 1}, {0, 2, 2}}}, {4, 4, 3});
  EXPECT_TRUE(placement.is_regular());
  EXPECT_NEAR(placement.tilt_deg(), 45, 1e-9);
  EXPECT_NEAR(placement.spacing_mm().z, 1, 1e-9);
  EXPECT_EQ(placement.voxel_at({3, 5, 2}), (Index{3, 3, 2}));
}

TEST(Placement, BridgesAMissingSliceAndLeavesAWideGapEmpty) {
  EXPECT_EQ(slice_at(axial({0, 1, 3, 4}), 1.9), 1);
  const Placement placement = axial({0, 1, 2, 12, 14});
  EXPECT_EQ(slice_at(placement, 2.49), 2);
  EXPECT_EQ(slice_at(placement, 2.51), -1);
  EXPECT_EQ(slice_at(placement, 10.99), -1);
  EXPECT_EQ(slice_at(placement, 11.01), 3);
}

TEST(Placement, DoesNotTakeAChangeOfSpacingForAGap) {
  const Placement placement = axial({0, 1, 2, 12, 22});
  EXPECT_EQ(slice_at(placement, 6.9), 2);
  EXPECT_EQ(slice_at(placement, 26.9), 4);
}

TEST(Placement, GivesASliceBeyondAGapTheSpacingOfTheRest) {
  const Placement placement = axial({-20, 0, 1, 2});
  EXPECT_EQ(slice_at(placement, -20.49), 0);
  EXPECT_EQ(slice_at(placement, -20.51), -1);
  EXPECT_EQ(slice_at(placement, -19.49), -1);
}

TEST(Placement, NamesWhatIsWrongWithAGeometry) {
  const auto place = [](const Geometry& geometry) { return [=] { return Placement(geometry, {2, 2, 2}); }; };
  EXPECT_THAT(place({.spacing_mm = {1, 1, -1}}), throws<InvalidArgument>("spacing_mm is (1, 1, -1)"));
  EXPECT_THAT(place({.origin_mm = {NAN, 0, 0}}), throws<InvalidArgument>("origin_mm"));
  EXPECT_THAT(place({.x_axis = {}}), throws<InvalidArgument>("x_axis"));
  EXPECT_THAT(place({.y_axis = {-2, 0, 0}}), throws<InvalidArgument>("parallel"));
  EXPECT_THAT(place({.z_axis = Vec3{1, 1, 0}}), throws<InvalidArgument>("plane of the slices"));
  EXPECT_THAT(place({.slice_positions_mm = {Vec3{}}}), throws<InvalidArgument>("1 slice positions for 2"));
  EXPECT_THAT([] { return axial({0, 1, 1}); }, throws<InvalidArgument>("slices 1 and 2 lie in the same plane"));
  EXPECT_THAT([] { return axial({0, 2, 1}); }, throws<InvalidArgument>("slice 2"));
}

TEST(PlacementProperty, FindsEachVoxelAtItsOwnCentre) {
  EXPECT_TRUE(rc::check([] {
    const auto number = [](int low, int end) { return *rc::gen::resize(100, rc::gen::inRange(low, end)); };
    const auto real = [&](int low, int end) { return number(100 * low, 100 * end) / 100.0; };
    const Vec3 x_axis = normalized({real(1, 3), real(-3, 3), real(-3, 3)});
    const Vec3 y_axis = normalized(cross(x_axis, {0, 1, real(-2, 2)}));
    const Vec3 normal = cross(x_axis, y_axis) * (number(0, 2) == 0 ? 1 : -1);
    Geometry geometry{.spacing_mm = {real(1, 4), real(1, 4), 1}, .x_axis = x_axis, .y_axis = y_axis};
    const Extent extent{5, 4, number(1, 9)};
    Vec3 position{real(-2000, 2000), real(-2000, 2000), real(-2000, 2000)};
    for (int z = 0; z < extent.depth; ++z) {
      position = position + normal * real(1, 9) + x_axis * real(-2, 2) + y_axis * real(-2, 2);
      geometry.slice_positions_mm.push_back(position);
    }
    const Index voxel{number(0, 5), number(0, 4), number(0, extent.depth)};
    const Vec3 center = geometry.slice_positions_mm[voxel.z] + x_axis * (voxel.x * geometry.spacing_mm.x) +
                        y_axis * (voxel.y * geometry.spacing_mm.y);
    const Placement placement(geometry, extent);
    RC_ASSERT(placement.voxel_at(center) == voxel);
    RC_ASSERT(length(placement.voxel_center_mm(voxel) - center) < 1e-9);
    RC_ASSERT(length(placement.to_patient(placement.to_grid(center)) - center) < 1e-9);
  }));
}

}  // namespace
}  // namespace lamina
