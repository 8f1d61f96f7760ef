// The numbers of the C API's statistics. Python's tests cover its other calls for labels.
#include <cmath>

#include "c/owned.hpp"
#include "c/status_matchers.hpp"
#include "lamina_labels.h"

namespace lamina::test {
namespace {

TEST(CLabels, GiveEachNumberInItsField) {
  // Slice z of the scan holds 10 z. The label is in slices 1 to 3, and the reference in slices 2 and 3.
  std::array<Cube, 3> cubes;
  std::array<CStack, 3> stacks;
  for (int z = 0; z < 8; ++z) {
    cubes[0].voxels[z].assign(64, static_cast<std::int16_t>(10 * z));
    cubes[1].voxels[z].assign(64, z >= 1 && z <= 3 ? 5 : 0);
    cubes[2].voxels[z].assign(64, z >= 2 && z <= 3 ? 5 : 0);
  }
  for (int i = 0; i < 3; ++i) ASSERT_THAT(cubes[i].borrow(&stacks[i]), works());
  const lamina_stack* map = stacks[1];
  const lamina_stack* reference = stacks[2];
  const lamina_statistics_options options{
      .struct_size = sizeof options, .scan = stacks[0], .reference = &reference, .reference_count = 1};
  Owned<lamina_statistics, lamina_statistics_release> statistics;
  ASSERT_THAT(lamina_statistics_create(&map, 1, &options, &statistics, nullptr), works());

  lamina_label_statistics row{sizeof row};
  ASSERT_THAT(lamina_statistics_get_label(statistics, 0, &row), works());
  EXPECT_EQ(row.label, 5);
  EXPECT_EQ(row.voxels, 192);
  EXPECT_THAT(
      (std::array{row.volume_ml, row.centroid_mm[2], row.low_mm[2], row.high_mm[2], row.mean, row.deviation, row.min,
                  row.max, row.median, row.dice, row.reference_volume_ml, row.hausdorff_mm}),
      testing::Pointwise(testing::DoubleNear(1e-6),
                         std::vector<double>{0.192, 2, 0.5, 3.5, 20, std::sqrt(200.0 / 3), 10, 30, 20, 0.8, 0.128, 1}));
  EXPECT_TRUE(std::isnan(row.peak));
  EXPECT_EQ(lamina_statistics_get_label(statistics, 1, &row), LAMINA_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace lamina::test
