#include <random>

#include "gpu_double/devices.hpp"
#include "gpu_double/fake_array.hpp"
#include "lamina/uploader.hpp"

// On a real GPU, examples/own_kernel.cu checks the same against a ramp.
namespace lamina::test {
namespace {

double ramp(const Vec3& mm) { return 3 * mm.x - 2 * mm.y + 5 * mm.z; }

Stack ramp_stack(const Geometry& geometry, bool varies_rescale) {
  Stack stack = Stack::allocate(VoxelType::float32, {6, 5, 6}, geometry);
  const Placement placement = stack.placement();
  Edit edit = stack.edit();
  for (int z = 0; z < 6; ++z) {
    const Rescale rescale{varies_rescale ? z + 1.0 : 2, -100};
    edit.set_rescale(z, rescale);
    for (int i = 0; i < 30; ++i) {
      const double value = ramp(placement.voxel_center_mm({i % 6, i / 6, z}));
      edit.voxels<float>(z)[i] = static_cast<float>((value - rescale.intercept) / rescale.slope);
    }
  }
  return stack;
}

double sampled(const VolumeSampler& sampler, const Vec3& mm) {
  return sampler.value_at({static_cast<float>(mm.x), static_cast<float>(mm.y), static_cast<float>(mm.z)},
                          FakeAccess::sample);
}

using Samplers = OnTheDouble;

TEST_F(Samplers, GiveARampItsValueAnywhereAndNothingOutsideOrInAGap) {
  const Geometry oblique{
      .spacing_mm = {0.5, 2, 3}, .origin_mm = {-200, 10, 40}, .x_axis = {0, 3, 4}, .y_axis = {1, 0, 0}};
  const Geometry tilted_with_gap{
      .slice_positions_mm = {{0, 0, 0}, {0, 0.2, 1}, {0, 0.3, 2.5}, {0, 2.4, 12}, {0, 2.6, 13}, {0, 2.8, 14}}};
  for (const Stack& stack :
       {ramp_stack(oblique, false), ramp_stack(oblique, true), ramp_stack(tilted_with_gap, false)}) {
    DeviceVolume volume({.capacity = 9});
    const Ticket ticket = Uploader(device).upload(stack, volume);
    const VolumeSampler sampler = ticket.sampler();
    ticket.wait();
    const Placement& placement = ticket.placement();
    std::mt19937 random(1);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    for (int i = 0; i < 500; ++i) {
      const Vec3 anywhere = placement.to_patient({between(-1, 6), between(-1, 5), between(-1, 6)});
      ASSERT_EQ(std::isnan(sampled(sampler, anywhere)), !placement.voxel_at(anywhere));
      const int z = std::array{0, 1, 3, 4}[i % 4];
      const double share = between(0, 1);
      const Vec3 inside =
          placement.voxel_center_mm({1, 1, z}) * (1 - share) + placement.voxel_center_mm({4, 3, z + 1}) * share;
      ASSERT_NEAR(sampled(sampler, inside), ramp(inside), 0.1);
    }
  }
}

TEST_F(Samplers, AVolumeHasThoseOfItsLastUploadAfterTheStackHasEnded) {
  DeviceVolume volume;
  EXPECT_THAT([&] { return volume.texture(); }, throws<InvalidArgument>("nothing has been uploaded"));
  {
    Stack stack = ramp_stack({}, true);
    const Uploader uploader(device);
    uploader.upload(stack, volume).wait();
    static_cast<void>(volume.sampler());
    stack.edit().set_geometry({.origin_mm = {10, 0, 0}});
    EXPECT_EQ(uploader.upload(stack, volume).report().bytes_in, 0U);
  }
  gpu->wait(volume.ready_event());
  EXPECT_EQ(volume.placement().geometry().origin_mm, (Vec3{10, 0, 0}));
  EXPECT_EQ(volume.texture().extent, (Extent{6, 5, 6}));
  EXPECT_NEAR(sampled(volume.sampler(), {12, 1, 3}), ramp({2, 1, 3}), 1e-3);
}

TEST_F(Samplers, RefuseColour) {
  DeviceVolume volume;
  const Ticket ticket = Uploader(device).upload(Stack::allocate(VoxelType::rgb8, {1, 1, 1}), volume);
  EXPECT_THAT([&] { return ticket.sampler(); }, throws<Unsupported>("colour"));
}

}  // namespace
}  // namespace lamina::test
