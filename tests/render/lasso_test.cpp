#include "lamina/lasso.hpp"

#include <numbers>
#include <random>

#include "pictures.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

Stack tilted_uneven_stack() {
  Geometry geometry{.spacing_mm = {1.5, 0.75, 1}, .y_axis = {0, 0.96, -0.28}};
  for (const double z : {-12, -11, -10, -8, -6, -4, 0, 4, 8, 12}) geometry.slice_positions_mm.push_back({-15, -11, z});
  return constant_stack(VoxelType::int16, {21, 30, 10}, geometry, 0);
}

// `margin` is above 0 where a voxel is to be kept, and below 0 where not. Returns how many are kept.
int expect_mask(const Stack& mask, const std::function<double(Vec3)>& margin) {
  const Snapshot snapshot = mask.snapshot();
  const auto [width, height, depth] = snapshot.extent();
  int kept = 0;
  for (int i = 0; i < width * height * depth; ++i) {
    const Index voxel{i % width, i / width % height, i / width / height};
    const double expected = margin(snapshot.placement().voxel_center_mm(voxel));
    kept += static_cast<int>(snapshot.value(voxel));
    if (std::abs(expected) < 0.05 || snapshot.value(voxel) == (expected > 0)) continue;
    ADD_FAILURE() << "voxel " << voxel.x << ", " << voxel.y << ", " << voxel.z << " has a margin of " << expected;
    break;
  }
  return kept;
}

// A circle about the origin, seen along `direction`.
Lasso circle(const Vec3& direction, double radius_mm, double turns = 1) {
  const CameraAxes axes = axes_of({.direction = direction});
  Lasso lasso{.direction = direction};
  for (int i = 0; i < 200 * turns; ++i) {
    const double angle = i * std::numbers::pi / 100;
    lasso.outline_mm.push_back((axes.right * std::cos(angle) + axes.up * std::sin(angle)) * radius_mm);
  }
  return lasso;
}

TEST(Lasso, ACircleCutsACylinderOrAConeFromAnySide) {
  const Stack stack = tilted_uneven_stack();
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  for (const Vec3& axis :
       {Vec3{1, 0, 0}, Vec3{0, 0, -1}, normalized({normal(random), normal(random), normal(random)})}) {
    Lasso lasso = circle(axis, 6);
    EXPECT_GT(expect_mask(lasso_mask(stack, lasso), [&](Vec3 p) { return length(cross(p, axis)) - 6; }), 1000);
    // The eye is inside the volume, and the cone does not go on behind it.
    lasso.eye_mm = axis * -5;
    lasso.keep_inside = true;
    const auto in_cone = [&](Vec3 p) { return 6 * (dot(p, axis) + 5) / 5 - length(cross(p, axis)); };
    EXPECT_GT(expect_mask(lasso_mask(stack, lasso), in_cone), 500);
  }
}

TEST(Lasso, ALoopDrawnTwiceLeavesNoHoleAndALineCutsNothing) {
  const Stack stack = tilted_uneven_stack();
  expect_mask(lasso_mask(stack, circle({0, 1, 0}, 6, 2)), [](Vec3 p) { return std::hypot(p.x, p.z) - 6; });
  EXPECT_EQ(expect_mask(lasso_mask(stack, {{{0, 0, 0}, {5, 0, 0}, {9, 0, 0}}}), [](Vec3) { return 1; }), 21 * 30 * 10);
}

TEST(Lasso, KeepsHiddenWhatAnEarlierMaskOfAnyGeometryHides) {
  const Stack stack = tilted_uneven_stack();
  const Stack first = lasso_mask(stack, circle({1, 0, 0}, 4));
  expect_mask(lasso_mask(stack, circle({0, 1, 0}, 6), first),
              [](Vec3 p) { return std::min(std::hypot(p.y, p.z) - 4, std::hypot(p.x, p.z) - 6); });
  // It reaches from -8 to 8 mm along each axis, and keeps the half where x is above 0.
  Geometry sagittal{.spacing_mm = {2, 2, 2}, .origin_mm = {-7, -7, -7}, .x_axis = {0, 1, 0}, .y_axis = {0, 0, 1}};
  const Stack half = stack_of(VoxelType::uint8, {8, 8, 8}, sagittal, [](Vec3 p) { return p.x > 0; });
  expect_mask(lasso_mask(stack, circle({0, 1, 0}, 3), half), [](Vec3 p) {
    return std::min({p.x, 8 - p.x, 8 - std::abs(p.y), 8 - std::abs(p.z), std::hypot(p.x, p.z) - 3});
  });
}

TEST(Lasso, ReadsAnEarlierMaskThroughItsRescale) {
  const Stack stack = tilted_uneven_stack();
  Stack inverted = lasso_mask(stack, circle({1, 0, 0}, 4));
  inverted.edit().set_rescale({-1, 1});
  expect_mask(lasso_mask(stack, circle({0, 1, 0}, 6), inverted),
              [](Vec3 p) { return std::min(4 - std::hypot(p.y, p.z), std::hypot(p.x, p.z) - 6); });
}

TEST(Lasso, RefusesWhatIsNoLoop) {
  const Stack stack = tilted_uneven_stack();
  const auto cutting = [&](const Lasso& lasso) { return [=] { static_cast<void>(lasso_mask(stack, lasso)); }; };
  Lasso lasso = circle({0, 1, 0}, 6);
  EXPECT_THAT([&] { static_cast<void>(lasso_mask(stack, lasso, stack)); }, throws<InvalidArgument>("not of int16"));
  EXPECT_THAT(cutting({{{}, {1, 0, 0}}}), throws<InvalidArgument>("from 3 to 4096 corners, not 2"));
  EXPECT_THAT(cutting({lasso.outline_mm, {}}), throws<InvalidArgument>("needs a direction"));
  EXPECT_THAT(cutting({lasso.outline_mm, {0, 1, 0}, Vec3{0, 9, 0}}), throws<InvalidArgument>("ahead of its eye"));
  lasso.outline_mm[3].x = NAN;
  EXPECT_THAT(cutting(lasso), throws<InvalidArgument>("finite corners"));
}

}  // namespace
}  // namespace lamina::test
