#include "lamina/table_mask.hpp"

#include "support/support.hpp"

namespace lamina::test {
namespace {

constexpr Extent table_extent{201, 122, 14};

// A trunk with a lung and an ear, an arm apart from it, and a hollow table that the trunk lies on.
double tissue_at(const Vec3& p) {
  if (std::hypot(p.x - 60, p.y - 50) < 20) return -850;
  if (std::hypot(p.x - 70, p.y - 50) < 45 || std::hypot(p.x - 170, p.y - 50) < 14) return 40;
  return p.x > 110 && p.x < 135 && std::abs(p.y - 50) < 2 && std::abs(p.z - 50) < 12 ? 20 : -1000;
}

bool is_table(const Vec3& p) { return std::abs(p.x - 100) < 90 && std::abs(std::abs(p.y - 104) - 7.5) < 1.5; }

Stack make_ct(const Geometry& geometry, const Metadata& metadata = {.modality = "CT"}) {
  Stack ct = Stack::allocate(VoxelType::uint16, table_extent, geometry, metadata);
  const Placement placement = ct.placement();
  Edit edit = ct.edit();
  edit.set_rescale({0.5, -1000});
  for (int z = 0; z < table_extent.depth; ++z) {
    const std::span<std::uint16_t> voxels = edit.voxels<std::uint16_t>(z);
    for (int i = 0; i < std::ssize(voxels); ++i) {
      const Vec3 p = placement.voxel_center_mm({i % table_extent.width, i / table_extent.width, z});
      voxels[i] = 2 * ((is_table(p) ? 400 : tissue_at(p)) + 1000);
    }
  }
  return ct;
}

TEST(TableMask, KeepsAllOfThePatientAndHidesTheTableAlsoOnTiltedUnevenSlices) {
  Geometry tilted{.y_axis = {0, std::cos(0.3), std::sin(0.3)}};
  for (int z = 0; z < table_extent.depth; ++z) tilted.slice_positions_mm.push_back({0, 0, z * (4 + 0.25 * z)});
  for (const Geometry& geometry : {Geometry{.spacing_mm = {1, 1, 8}}, tilted}) {
    const Stack ct = make_ct(geometry);
    const Placement placement = ct.placement();
    const Snapshot mask = table_mask(ct).snapshot();
    int patient_hidden = 0;
    int table_kept = 0;
    for (int i = 0; i < table_extent.voxel_count(); ++i) {
      const int row = i / table_extent.width;
      const Vec3 p =
          placement.voxel_center_mm({i % table_extent.width, row % table_extent.height, row / table_extent.height});
      const bool kept = mask.value(mask.placement().voxel_at(p).value()) != 0;
      patient_hidden += tissue_at(p) > -1000 && !kept ? 1 : 0;
      table_kept += is_table(p) && kept && std::hypot(p.x - 70, p.y - 50) > 45 + 8 ? 1 : 0;
    }
    EXPECT_EQ(patient_hidden, 0);
    EXPECT_EQ(table_kept, 0);
  }
}

TEST(TableMask, RefusesWhatIsNoCtOfAPatient) {
  EXPECT_THAT([] { return table_mask(make_ct({}, {.modality = "MR"})); }, throws<Unsupported>("this scan is MR"));
  Stack even = Stack::allocate(VoxelType::int16, {20, 20, 3});
  EXPECT_THAT([&] { return table_mask(even); }, throws<Unsupported>("may not be in Hounsfield units"));
  even.edit().set_rescale({1, -1000});
  EXPECT_THAT([&] { return table_mask(even); }, throws<Unsupported>("no patient"));
  EXPECT_THAT(
      [] {
        return table_mask(Stack::allocate(VoxelType::int16, {20, 20, 0}));
      },
      throws<Unsupported>("no slices"));
}

}  // namespace
}  // namespace lamina::test
