// The C API's alignment, curves and regions, in what Python's tests cannot reach.
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "c/owned.hpp"
#include "c/status_matchers.hpp"
#include "lamina_alignment.h"
#include "lamina_curve.h"
#include "lamina_region.h"

namespace lamina::test {
namespace {

TEST(CAlignment, MovesAStackByTheRowsOfAMatrixAndSharesItsSlices) {
  const Cube cube;
  CStack stack;
  ASSERT_THAT(cube.borrow(&stack), works());
  std::array<double, LAMINA_TRANSFORM_DOUBLES> quarter_turn_about_x{1, 0, 0, 10, 0, 0, -1, 20, 0, 1, 0, 30};
  CStack moved;
  ASSERT_THAT(lamina_stack_moved(stack, quarter_turn_about_x.data(), &moved), works());
  lamina_slice slice{sizeof slice};
  std::array<double, 3> position{};
  ASSERT_THAT(lamina_stack_get_slice(moved, 5, &slice, position.data()), works());
  EXPECT_EQ(slice.data, cube.voxels[5].data());
  EXPECT_THAT(position, testing::Pointwise(testing::DoubleNear(1e-9), std::vector<double>{10, 15, 30}));

  quarter_turn_about_x[0] = 2;
  EXPECT_THAT(lamina_stack_moved(stack, quarter_turn_about_x.data(), &moved),
              fails_with(LAMINA_INVALID_ARGUMENT, "no rotation"));
  EXPECT_THAT(lamina_stack_moved(stack, nullptr, &moved), fails_with(LAMINA_INVALID_ARGUMENT, "NULL"));
}

TEST(CAlignment, FindsAShiftAndTellsItsProgressIfTheBuildHasItk) {
  // Three blobs of different sizes, in a cube of 24 voxels of 3 mm.
  constexpr int side = 24;
  std::vector<float> voxels(std::size_t{side} * side * side);
  for (int i = 0; i < side * side * side; ++i) {
    const std::array at{i % side, i / side % side, i / (side * side)};
    for (const auto& [x, y, z, size] : {std::array{8, 9, 8, 30}, {16, 10, 12, 16}, {11, 16, 16, 10}})
      voxels[i] += 100 * std::exp(-std::pow(std::hypot(at[0] - x, at[1] - y, at[2] - z), 2) / size);
  }
  std::vector<lamina_slice> slices(side, {sizeof(lamina_slice)});
  for (int z = 0; z < side; ++z) slices[z].data = &voxels[z * side * side];
  const lamina_stack_info info{sizeof info, LAMINA_FLOAT32, side, side, side};
  const lamina_geometry here{sizeof here, {3, 3, 3}};
  const lamina_geometry there{sizeof there, {3, 3, 3}, {7, -4, 5}};
  CStack fixed;
  CStack moving;
  ASSERT_THAT(lamina_stack_borrow(&info, slices.data(), &here, &fixed), works());
  ASSERT_THAT(lamina_stack_borrow(&info, slices.data(), &there, &moving), works());

  double done = 0;
  const auto note = [](void* context, double share) { *static_cast<double*>(context) = share; };
  const lamina_align_options options{.struct_size = sizeof options, .progress = note, .context = &done};
  std::array<double, LAMINA_TRANSFORM_DOUBLES> rows{};
  const lamina_status status = lamina_align(fixed, moving, &options, rows.data(), nullptr);
#if LAMINA_HAS_ALIGNMENT
  ASSERT_THAT(status, works());
  const auto moved_centre = [&](int row) {
    return rows[4 * row] * 43 + rows[4 * row + 1] * 32 + rows[4 * row + 2] * 41 + rows[4 * row + 3];
  };
  EXPECT_THAT((std::array{moved_centre(0), moved_centre(1), moved_centre(2)}),
              testing::Each(testing::DoubleNear(36, 0.5)));
  EXPECT_GT(done, 0.5);

  Owned<lamina_stop, lamina_stop_release> stop;
  ASSERT_THAT(lamina_stop_create(&stop), works());
  const auto cancel = [](void* context, double /*share*/) { lamina_stop_request(static_cast<lamina_stop*>(context)); };
  const lamina_align_options cancelling{
      .struct_size = sizeof options, .stop = stop, .progress = cancel, .context = stop};
  EXPECT_EQ(lamina_align(fixed, moving, &cancelling, rows.data(), nullptr), LAMINA_CANCELLED);
#else
  EXPECT_THAT(status, fails_with(LAMINA_UNSUPPORTED, "ITK"));
  EXPECT_THAT(rows, testing::Each(0));
#endif
}

TEST(CCurve, HasALengthAndStationsAndStraightensWithTheDefaultOptions) {
  const std::array<double, 6> points{1, 1, 1, 3, 4, 7};
  Owned<lamina_curve, lamina_curve_release> curve;
  EXPECT_THAT(lamina_curve_create(nullptr, 2, &curve), fails_with(LAMINA_INVALID_ARGUMENT, "NULL"));
  EXPECT_THAT(lamina_curve_create(points.data(), 5000, &curve), fails_with(LAMINA_UNSUPPORTED, "4096"));
  ASSERT_THAT(lamina_curve_create(points.data(), 2, &curve), works());
  double length_mm = 0;
  ASSERT_THAT(lamina_curve_get_length(curve, &length_mm), works());
  EXPECT_NEAR(length_mm, 7, 1e-9);
  lamina_station station{sizeof station};
  ASSERT_THAT(lamina_curve_get_station(curve, 3.5, &station), works());
  EXPECT_THAT(station.point_mm, testing::Pointwise(testing::DoubleNear(1e-6), std::vector<double>{2, 2.5, 4}));

  const Cube cube;
  CStack stack;
  CStack straight;
  ASSERT_THAT(cube.borrow(&stack), works());
  ASSERT_THAT(lamina_straighten(stack, curve, nullptr, &straight, nullptr), works());
  lamina_stack_info info{sizeof info};
  ASSERT_THAT(lamina_stack_get_info(straight, &info), works());
  EXPECT_THAT((std::array{info.width, info.height, info.depth}), testing::ElementsAre(81, 81, 8));
}

TEST(CRegion, TakesStepsOfALaterReleaseAndGivesABoxIfAsked) {
  struct LaterStep {
    lamina_region_step step;
    double later_field = 0;
  };
  const std::array<double, 3> seed{3, 3, 3};
  // A sphere of 1.1 mm holds a voxel and its six neighbours, and the brush takes the middle one out.
  std::array<LaterStep, 2> steps{{{{sizeof(LaterStep), seed.data(), 1, LAMINA_REGION_GROW, 1.1}},
                                  {{sizeof(LaterStep), seed.data(), 1, LAMINA_REGION_ERASE, 0.5}}}};
  const lamina_region_options options{.struct_size = sizeof options, .cropped = 1};
  const Cube cube;
  CStack scan;
  CStack labels;
  double threshold = 0;
  ASSERT_THAT(cube.borrow(&scan), works());
  ASSERT_THAT(lamina_make_region(scan, &steps[0].step, 2, &options, &labels, &threshold, nullptr), works());
  EXPECT_TRUE(std::isnan(threshold));
  lamina_stack_info info{sizeof info};
  ASSERT_THAT(lamina_stack_get_info(labels, &info), works());
  EXPECT_LT(info.depth, 8);
  int count = 0;
  for (int z = 0; z < info.depth; ++z) {
    lamina_slice slice{sizeof slice};
    ASSERT_THAT(lamina_stack_get_slice(labels, z, &slice, nullptr), works());
    for (int i = 0; i < info.width * info.height; ++i)
      count += static_cast<const std::uint8_t*>(slice.data)[i / info.width * slice.row_stride_bytes + i % info.width];
  }
  EXPECT_EQ(count, 6);

  steps[0].step.point_count = 0;
  EXPECT_THAT(lamina_make_region(scan, &steps[0].step, 2, nullptr, &labels, nullptr, nullptr),
              fails_with(LAMINA_INVALID_ARGUMENT, "seed"));
}

}  // namespace
}  // namespace lamina::test
