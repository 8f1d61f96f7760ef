#include <algorithm>
#include <cmath>
#include <future>
#include <random>
#include <stop_token>
#include <string>
#include <vector>

#include "bodies.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

const RigidTransform slight = motion({1, 2, 3}, 10, {9, -6, 12});

// A third of a voxel, at the corners, which lie far outside the body.
void expect_aligns(const Stack& fixed, const Stack& moving, const RigidTransform& truth,
                   const AlignOptions& options = {}) {
  const Alignment found = align(fixed, moving, options);
  EXPECT_LT(corner_error_mm(moving, found.transform, truth), 1);
  EXPECT_THAT(found.warnings, testing::IsEmpty());
}

auto aligning(const Stack& fixed, const Stack& moving, const AlignOptions& options = {}) {
  return [=] { static_cast<void>(align(fixed, moving, options)); };
}

TEST(Align, FindsRandomMisalignmentsOfNoisyScans) {
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  const auto direction = [&] { return normalized({normal(random), normal(random), normal(random)}); };
  const auto noisy = [&](double value, Index /*voxel*/) { return value + 3 * normal(random); };
  const Stack fixed = scan_body({.stored = noisy});
  for (const double angle_deg : {0, 10, 20}) {
    const Vec3 axis = direction();
    const RigidTransform truth = motion(axis, angle_deg, direction() * 15);
    expect_aligns(fixed, scan_body({.to_body = truth, .stored = noisy}), truth);
  }
}

TEST(Align, MatchesInvertedAndFoldedContrast) {
  const auto other = [](double value, Index /*voxel*/) { return std::abs(value - 150); };
  expect_aligns(scan_body(), scan_body({.to_body = slight, .stored = other}), slight);
}

TEST(Align, TakesTiltedUnevenAndMirroredSlicesWithARescaleForEach) {
  BodyScan scan{.extent = {48, 40, 32}, .geometry = {.spacing_mm = {2.5, 2.5, 1}}, .to_body = slight};
  for (int z = 0; z < scan.extent.depth; ++z) {
    const double height_mm = 45 - 2 * z - 2 * std::max(0, z - 16);
    scan.geometry.slice_positions_mm.push_back({-65, -45 + 0.3 * height_mm, height_mm});
  }
  scan.stored = [](double value, Index voxel) { return value / (1 + voxel.z % 3); };
  Stack moving = scan_body(scan);
  for (int z = 0; z < scan.extent.depth; ++z) moving.edit().set_rescale(z, {1.0 + z % 3, 0});
  expect_aligns(scan_body(), moving, slight);
}

TEST(Align, FindsAShortScanInALongOneThatIsFarAway) {
  const Stack whole = scan_body({.extent = {36, 30, 72}, .geometry = {{3, 3, 3}, {-52.5, -43.5, -106.5}}});
  const Vec3 center_mm{200, -150, 900};
  RigidTransform truth = motion({3, 1, 2}, 6, {0, 0, 55});
  truth.translation_mm = truth.translation_mm - truth.rotate(center_mm);
  const Stack part = scan_body({.geometry = {{3, 3, 3}, center_mm - Vec3{52.5, 43.5, 46.5}}, .to_body = truth});
  expect_aligns(whole, part, truth);

  const RigidTransform back = align(part, whole).transform;
  for (const Vec3& corner : part.placement().corners_mm())
    EXPECT_LT(length(back.apply(truth.apply(corner)) - corner), 1);
}

TEST(Align, LeavesOutPaddingWhetherDeclaredOrNotAndNan) {
  // The field of view cuts the body, and is in the same place in both scans.
  const auto padded = [](double padding) {
    return [=](double value, Index voxel) { return std::hypot(voxel.x - 17.5, voxel.y - 14.5) > 13 ? padding : value; };
  };
  expect_aligns(scan_body({.stored = padded(500), .metadata = {.padding_value = 500}}),
                scan_body({.to_body = slight, .stored = padded(500), .metadata = {.padding_value = 500}}), slight);
  expect_aligns(scan_body({.stored = padded(-3024)}), scan_body({.to_body = slight, .stored = padded(-3024)}), slight);
  expect_aligns(scan_body({.stored = padded(INFINITY)}), scan_body({.to_body = slight, .stored = padded(NAN)}), slight);
}

TEST(Align, BeginsAtTheGivenStart) {
  const RigidTransform truth = motion({0, 0.1, 1}, 175, {3, 2, -4});
  const Stack moving = scan_body({.to_body = truth});
  expect_aligns(scan_body(), moving, truth, {.start = motion({0, 0, 1}, 180, {})});
  EXPECT_THAT(aligning(scan_body(), moving, {.start = RigidTransform{.translation_mm = {500, 0, 0}}}),
              throws<InvalidArgument>("do not overlap"));
}

TEST(Align, GivesOneResultWithAnyThreadsAndPrintsNothing) {
  const Stack fixed = scan_body();
  const Stack moving = scan_body({.to_body = slight});
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  auto alone = std::async(std::launch::async, [&] { return align(fixed, moving, {.threads = 1}); });
  const RigidTransform shared = align(fixed, moving).transform;
  const RigidTransform single = alone.get().transform;
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(shared, single);
  EXPECT_TRUE(holds_in_child([&] { return align(fixed, moving).transform == single; }));
}

TEST(Align, WarnsOfScansThatDoNotFixTheAlignment) {
  std::mt19937 random(3);
  const Stack noise = scan_body({.stored = [&](double /*value*/, Index /*voxel*/) { return random() % 100; }});
  EXPECT_THAT(align(scan_body(), noise).warnings, Contains(HasSubstr("little in common")));

  const auto tube = [](double /*value*/, Index voxel) { return std::hypot(voxel.x - 17.5, 2 * (voxel.y - 14.5)); };
  EXPECT_THAT(align(scan_body({.stored = tube}), scan_body({.extent = {36, 30, 16}, .stored = tube})).warnings,
              Contains(HasSubstr("other positions")));
}

TEST(Align, WarnsOfAnObliqueLimbEvenFromOneStart) {
  // The limb is the same all along its axis, so the start decides where the search ends.
  const auto limb = [](double /*value*/, Index voxel) {
    const double y = voxel.y - 14.5 - 0.5 * (voxel.z - 15.5);
    return std::min(12.0, std::hypot(voxel.x - 17.5, 2 * y));
  };
  const Stack scan = scan_body({.stored = limb});
  EXPECT_THAT(align(scan, scan, {.start = RigidTransform{}}).warnings, Contains(HasSubstr("other positions")));
}

TEST(Align, ReportsProgressThatGrowsToOne) {
  std::vector<double> shares;
  static_cast<void>(align(scan_body(), scan_body(), {.progress = [&](double share) { shares.push_back(share); }}));
  ASSERT_GT(shares.size(), 10U);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.front(), 0);
  EXPECT_EQ(shares.back(), 1);
}

TEST(Align, StopsInEveryStage) {
  const Stack stack = scan_body();
  for (const double at : {0.0, 0.3, 0.4, 0.7}) {
    std::stop_source source;
    double last = 0;
    const auto progress = [&](double share) {
      last = share;
      if (share >= at) source.request_stop();
    };
    EXPECT_THAT(aligning(stack, stack, {.threads = 1, .stop = source.get_token(), .progress = progress}),
                throws<Cancelled>("cancel"));
    EXPECT_LT(last, at + 0.15);
  }
}

TEST(Align, RefusesWhatItCannotAlignAndNamesTheStack) {
  const Stack body = scan_body();
  const auto filled = [](double value) {
    return scan_body({.extent = {8, 8, 8}, .stored = [=](double /*own*/, Index /*voxel*/) { return value; }});
  };
  EXPECT_THAT(aligning(body, scan_body({.extent = {36, 30, 3}})),
              throws<InvalidArgument>("moving stack has 36 x 30 x 3"));
  EXPECT_THAT(aligning(Stack::allocate(VoxelType::rgb8, {8, 8, 8}), body),
              throws<Unsupported>("fixed stack has colour"));
  EXPECT_THAT(aligning(filled(0), body), throws<InvalidArgument>("fixed stack has one value"));
  EXPECT_THAT(aligning(body, filled(0.1)), throws<InvalidArgument>("moving stack has one value"));
  EXPECT_THAT(aligning(body, filled(NAN)), throws<InvalidArgument>("NaN"));
  EXPECT_THAT(aligning(body, body, {.threads = -1}), throws<InvalidArgument>("threads"));
  EXPECT_THAT(aligning(body, body, {.start = RigidTransform{{Vec3{2, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}}}),
              throws<InvalidArgument>("no rotation"));
}

}  // namespace
}  // namespace lamina::test
