#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "bodies.hpp"
#include "lamina/renderer.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

TEST(Moved, PutsEveryVoxelWhereTheTransformTakesIt) {
  const RigidTransform quarter_turn{{Vec3{0, -1, 0}, Vec3{1, 0, 0}, Vec3{0, 0, 1}}, {10, 20, 30}};
  const std::array geometries{
      Geometry{.spacing_mm = {1, 2, 3}, .origin_mm = {4, 5, 6}}, Geometry{.z_axis = Vec3{0, 0.3, -1}},
      Geometry{.x_axis = {0, 1, 0}, .y_axis = {0, 0, -1}, .slice_positions_mm = {{0, 0, 0}, {1, 0, 1}, {9, 2, 1}}}};
  for (const Geometry& geometry : geometries) {
    const Stack stack = Stack::allocate(VoxelType::uint8, {2, 2, 3}, geometry);
    const Placement after = moved(stack, quarter_turn).placement();
    for (int i = 0; i < 12; ++i) {
      const Index voxel{i % 2, i / 2 % 2, i / 4};
      const Vec3 before = stack.placement().voxel_center_mm(voxel);
      EXPECT_LT(length(after.voxel_center_mm(voxel) - Vec3{10 - before.y, 20 + before.x, 30 + before.z}), 1e-9);
    }
  }
}

TEST(Moved, SharesTheSlicesAndKeepsTheirOwnersAlive) {
  auto voxels = std::make_shared<std::array<std::int16_t, 4>>(std::array<std::int16_t, 4>{1, 2, 3, 4});
  const std::weak_ptr watch = voxels;
  std::optional<Stack> result =
      moved(Stack::borrow({{voxels->data() + 2, -4, {2, 100}, voxels}}, VoxelType::int16, {2, 2}, {}, {.unit = "HU"}),
            {.translation_mm = {1, 0, 0}});
  EXPECT_EQ(result->snapshot().slice(0).data, voxels->data() + 2);
  voxels.reset();
  EXPECT_EQ(result->snapshot().value({1, 1, 0}), 2 * 2 + 100);
  EXPECT_EQ(result->metadata().unit, "HU");
  result.reset();
  EXPECT_TRUE(watch.expired());
}

TEST(Moved, IsFusedWithoutAWarningAboutFramesOfReference) {
  const Stack current = Stack::allocate(VoxelType::uint8, {4, 4, 4}, {}, {.frame_of_reference = "1.2"});
  const Stack earlier = Stack::allocate(VoxelType::uint8, {4, 4, 4}, {}, {.frame_of_reference = "1.3"});
  const auto warnings = [&](const Stack& fused) {
    return Renderer({.backend = Backend::cpu})
        .render(current, {.size = {4, 4}}, {.layers = {.fused = fused}})
        .warnings();
  };
  EXPECT_THAT(warnings(earlier), testing::Contains(testing::HasSubstr("frame of reference")));
  EXPECT_THAT(warnings(moved(earlier, {.translation_mm = {1, 0, 0}})), testing::IsEmpty());
}

TEST(Moved, RefusesATransformThatIsNotRigid) {
  const Stack stack = Stack::allocate(VoxelType::uint8, {2, 2, 2});
  const auto by = [&](const RigidTransform& transform) { return [=] { static_cast<void>(moved(stack, transform)); }; };
  EXPECT_THAT(by({{Vec3{-1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}}), throws<InvalidArgument>("mirror"));
  EXPECT_THAT(by({{Vec3{2, 0, 0}, Vec3{0, 2, 0}, Vec3{0, 0, 2}}}), throws<InvalidArgument>("scale"));
  EXPECT_THAT(by({.translation_mm = {NAN, 0, 0}}), throws<InvalidArgument>("translation_mm"));
}

}  // namespace
}  // namespace lamina::test
