#include "lamina/phantom.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "support/support.hpp"

namespace lamina::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

auto between(double low, double high) { return AllOf(Ge(low), Le(high)); }

// Textbook ranges of Hounsfield units, with contrast agent in the arteries.
auto is_air() { return between(-1024, -980); }
auto is_lung() { return between(-900, -700); }
auto is_muscle() { return between(30, 60); }
auto is_liver() { return between(80, 130); }
auto is_artery() { return between(250, 400); }
auto is_spongy_bone() { return between(250, 500); }

class Phantom : public testing::Test {
 protected:
  [[nodiscard]] double hu_at(const Vec3& point_mm) const {
    return chest_.value(chest_.placement().voxel_at(point_mm).value());
  }

  Snapshot chest_ = make_phantom().snapshot();
};

TEST_F(Phantom, IsAnAxialCtWithOneAllocationForEachSlice) {
  EXPECT_EQ(chest_.voxel_type(), VoxelType::int16);
  EXPECT_EQ(chest_.metadata().modality, "CT");
  EXPECT_EQ(chest_.metadata().unit, "HU");
  EXPECT_EQ(chest_.placement().to_patient({1, 2, 3}) - chest_.placement().to_patient({}), (Vec3{1, 2, 3}));
  std::set<const void*> owners;
  for (const Slice& slice : chest_.slices()) owners.insert(slice.owner.get());
  EXPECT_EQ(std::ssize(owners), chest_.extent().depth);
}

TEST_F(Phantom, HasEachTissueAtItsLandmark) {
  EXPECT_THAT(hu_at({150, -110, 0}), is_air()) << "outside";
  EXPECT_THAT(hu_at({0, -12, 100}), is_air()) << "trachea";
  EXPECT_THAT(hu_at({0, -113, -150}), between(-120, -80)) << "fat under the skin";
  EXPECT_THAT(hu_at({70, -70, 50}), is_muscle()) << "pectoral muscle";
  EXPECT_THAT(hu_at({-112, 4, -20}), is_lung()) << "right lung";
  EXPECT_THAT(hu_at({112, 4, -20}), is_lung()) << "left lung";
  EXPECT_THAT(hu_at({0, 56, -10}), is_spongy_bone()) << "seventh thoracic vertebra";
  EXPECT_THAT(hu_at({0, 56, -22}), between(70, 130)) << "the disc below it";
  EXPECT_THAT(hu_at({0, 76, -10}), is_muscle()) << "spinal canal";
  EXPECT_THAT(hu_at({162, 22, 92}), is_spongy_bone()) << "head of the humerus";
  EXPECT_THAT(hu_at({80, -29, 111}), Ge(700)) << "cortex of the clavicle";
}

TEST_F(Phantom, HasItsHeartAndAortaOnTheLeftAndItsLiverOnTheRight) {
  EXPECT_THAT(hu_at({62, -53, -50}), is_artery()) << "left ventricle";
  EXPECT_THAT(hu_at({-62, -60, -50}), is_lung());
  EXPECT_THAT(hu_at({27, 34, 22}), is_artery()) << "descending aorta";
  EXPECT_THAT(hu_at({-27, 34, 22}), Le(60));
  EXPECT_THAT(hu_at({-64, -34, -138}), is_liver());
  EXPECT_THAT(hu_at({64, -34, -138}), is_air()) << "gas in the stomach";
}

TEST_F(Phantom, HasTwelveRibsOnEachSide) {
  // Between the spine and the shoulder blade, the back holds no other bones.
  for (const double x : {-48.0, 48.0}) {
    int ribs = 0;
    bool inside = false;
    for (int z = -170; z < 135; ++z) {
      bool bone = false;
      for (int y = 20; y < 100; ++y) bone = bone || hu_at({x, 1.0 * y, 1.0 * z}) > 400;
      ribs += bone && !inside ? 1 : 0;
      inside = bone;
    }
    EXPECT_EQ(ribs, 12) << "at x = " << x;
  }
}

TEST_F(Phantom, FitsItsFieldOfView) {
  const auto [width, height, depth] = chest_.extent();
  double densest = -1024;
  for (int z = 0; z < depth; ++z) {
    for (int x = 0; x < width; ++x) {
      densest = std::max({densest, chest_.value({x, 0, z}), chest_.value({x, height - 1, z})});
    }
    for (int y = 0; y < height; ++y) {
      densest = std::max({densest, chest_.value({0, y, z}), chest_.value({width - 1, y, z})});
    }
  }
  EXPECT_THAT(densest, is_air());
}

TEST_F(Phantom, IsTheSameEveryTime) {
  const Snapshot again = make_phantom().snapshot();
  const auto [width, height, depth] = chest_.extent();
  ASSERT_EQ(again.extent(), chest_.extent());
  EXPECT_NE(again.id(), chest_.id());
  for (int z = 0; z < depth; ++z) {
    ASSERT_EQ(std::memcmp(again.slices()[z].data, chest_.slices()[z].data, sizeof(std::int16_t) * width * height), 0)
        << "slice " << z;
  }
}

}  // namespace
}  // namespace lamina::test
