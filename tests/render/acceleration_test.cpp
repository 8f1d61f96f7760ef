#include <rapidcheck.h>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

int number(int low, int end) { return *rc::gen::resize(100, rc::gen::inRange(low, end)); }
double real(double low, double end) { return low + (end - low) * number(0, 1000) / 1000; }

// A few soft balls in empty space, on a random geometry, with values from 0 to 120 in any type.
Stack random_stack() {
  const Extent extent{number(1, 40), number(1, 40), number(1, 30)};
  Geometry geometry{.spacing_mm = {real(0.7, 1.5), real(0.7, 1.5), real(0.7, 3)},
                    .z_axis = Vec3{real(-0.3, 0.3), 0, number(0, 2) - 0.5}};
  const int kind = number(0, 4);
  for (Vec3 position; kind == 0 && std::ssize(geometry.slice_positions_mm) < extent.depth;) {
    geometry.slice_positions_mm.push_back(position);
    position = position + Vec3{real(-1, 1), real(-1, 1), number(0, 9) == 0 ? 12 : real(0.3, 2)};
  }
  std::vector<Vec3> centers(3);
  const Placement placement(geometry, extent);
  for (Vec3& center : centers)
    center = placement.voxel_center_mm({number(0, extent.width), number(0, extent.height), number(0, extent.depth)});
  const auto type = static_cast<VoxelType>(number(0, 5));
  const double slope = voxel_bytes(type) == 1 ? 1 : 0.01;
  Stack stack = stack_of(type, extent, geometry, [&](Vec3 p) {
    double value = 0;
    for (const Vec3& center : centers) value = std::max(value, 120 - 18 * length(p - center));
    return value / slope;
  });
  for (int z = 0; z < extent.depth; ++z) stack.edit().set_rescale(z, {slope * (kind == 1 ? real(0.8, 1.2) : 1), 0});
  return stack;
}

Scene random_scene() {
  const double start = real(0, 50);
  Scene scene = plain_scene({{start, 0}, {start + 30, real(0.1, 0.9)}, {start + 60, real(0, 1)}},
                            {number(20, 40), number(20, 40)});
  scene.transfer_function.color = {{0, {1, 0.2, 0}}, {120, {0.5, 1, 1}}};
  scene.mode = number(0, 2) == 0 ? static_cast<Mode>(number(1, 6)) : Mode::composite;
  scene.slab = {number(0, 2) * real(0, 30), static_cast<Mode>(number(1, 4))};
  scene.isosurface.value = start + 20;
  scene.window = Window{80, start + 40};
  scene.lighting.enabled = number(0, 2) == 0;
  scene.camera.projection = static_cast<Projection>(number(0, 2));
  scene.camera.direction = {real(-1, 1), real(0.01, 1), real(-1, 1)};
  if (number(0, 4) == 0) scene.camera.look_from(static_cast<View>(number(0, 6)));
  if (number(0, 5) == 0) scene.camera.distance_mm = real(0, 10);
  return scene;
}

class Acceleration : public OnEachBackend {
 protected:
  [[nodiscard]] Renderer without_skipping() const {
    RendererOptions plain = options;
    plain.skip_empty_space = false;
    return Renderer(plain);
  }
};

TEST_P(Acceleration, AgreesWithTheReferenceAndSkippingChangesNothing) {
  const Renderer reference({.backend = Backend::reference});
  const Renderer plain = without_skipping();
  EXPECT_TRUE(rc::check([&] {
    const Stack stack = random_stack();
    const Scene scene = random_scene();
    const Frame frame = render(stack, scene);
    RC_ASSERT(largest_difference(frame, plain.render(stack, scene)) <= 1);
    RC_ASSERT(psnr_db(frame, reference.render(stack, scene)) >= 40);
  }));
}

TEST_P(Acceleration, LosesNoLoneVoxelWhereverItLiesInItsBrick) {
  const Renderer plain = without_skipping();
  Stack stack = Stack::allocate(VoxelType::int16, {19, 18, 17});
  Scene scene = plain_scene({{0, 0}, {1000, 1}}, {48, 48});
  scene.camera.direction = {-0.3, 1, 0.2};
  for (int i = 0; i < 17; ++i) {
    const int place = (17 - i) * 19 + (i * 5) % 19;
    stack.edit().voxels<std::int16_t>(i)[place] = 4000;
    const Frame frame = render(stack, scene);
    EXPECT_GT(lit_pixels(frame), 0);
    EXPECT_EQ(largest_difference(frame, plain.render(stack, scene)), 0) << i;
    stack.edit().voxels<std::int16_t>(i)[place] = 0;
  }
}

TEST_P(Acceleration, LosesNeitherAWireOneVoxelThickNorASpikeOfOneValue) {
  const Renderer plain = without_skipping();
  const Stack stack = stack_of(VoxelType::int16, {33, 33, 33}, {}, [](Vec3 p) {
    const bool on_wire = p.x == 8 && p.y == 11;
    return on_wire || p.x + p.y > 48 ? 1000 : 0;
  });
  for (const auto& opacity : {std::vector<OpacityPoint>{{100, 0}, {1000, 1}}, {{299, 0}, {300, 1}, {301, 0}}}) {
    Scene scene = plain_scene(opacity, {66, 33});
    scene.transfer_function.opacity_distance_mm = 0.001;
    scene.camera.direction = {0.3, 1, 0};
    scene.camera.target_mm = Vec3{8, 11, 16};
    scene.camera.height_mm = 30;
    const Frame frame = render(stack, scene);
    for (int y = 0; y < 33; ++y) ASSERT_GT(pixel(frame, 32, y)[3] + pixel(frame, 33, y)[3], 100) << y;
    EXPECT_EQ(largest_difference(frame, plain.render(stack, scene)), 0);
  }
}

TEST_P(Acceleration, FollowsEveryKindOfChange) {
  std::vector<std::vector<std::int16_t>> slices(21, std::vector<std::int16_t>(24 * 24));
  Stack stack = Stack::borrow({}, VoxelType::int16, {24, 24});
  Scene scene = plain_scene({{100, 0}, {500, 0.9}}, {32, 32});
  scene.camera.direction = {0.2, 1, -0.6};
  const auto expect_current = [&](const char* after, bool shows) {
    const Frame frame = render(stack, scene);
    EXPECT_EQ(lit_pixels(frame) > 0, shows) << after;
    EXPECT_GE(psnr_db(frame, Renderer({.backend = Backend::reference}).render(stack, scene)), 45) << after;
  };
  expect_current("no slices", false);
  for (int z = 0; z < 20; ++z) stack.edit().append({slices[z].data()});
  expect_current("empty slices", false);
  slices[12][5 * 24 + 7] = 3000;
  stack.mark_changed(Box{{7, 5, 12}, {1, 1, 1}});
  expect_current("a voxel in empty space", true);
  stack.edit().set_rescale({0.01, 0});
  expect_current("a new rescale", false);
  scene.transfer_function.opacity = {{1, 0}, {5, 0.9}};
  expect_current("a new transfer function", true);
  std::fill(slices[20].begin(), slices[20].end(), 3000);
  stack.edit().append({.data = slices[20].data(), .rescale = {0.01, 0}});
  expect_current("one more slice", true);
  stack.edit().set_geometry({.spacing_mm = {1, 2, 0.5}, .z_axis = Vec3{0, 0, -1}});
  expect_current("a new geometry", true);
  for (const int z : {12, 20}) stack.edit().replace(z, {.data = slices[0].data(), .rescale = {0.01, 0}});
  expect_current("replaced slices", false);
}

TEST_P(Acceleration, ReadsBottomUpAndUnalignedSlicesInPlace) {
  const Stack tidy =
      stack_of(VoxelType::uint16, {13, 11, 7}, {}, [](Vec3 p) { return 40 * p.x + 7 * p.y * p.y + 90 * p.z; });
  constexpr std::ptrdiff_t stride = 13 * 2 + 3;
  std::vector<std::byte> memory(1 + 7 * 11 * stride - 3);
  std::vector<Slice> slices;
  for (int z = 0; z < 7; ++z) {
    std::byte* top = &memory[1 + (z * 11 + 10) * stride];
    for (int y = 0; y < 11; ++y) std::copy_n(tidy.snapshot().slices()[z].row(y), 13 * 2, top - y * stride);
    slices.push_back({top, -stride});
  }
  const Scene scene{.size = {24, 24}, .camera = {.direction = {1, 1, 1}}};
  EXPECT_GT(lit_pixels(render(tidy, scene)), 50);
  EXPECT_EQ(largest_difference(render(Stack::borrow(slices, VoxelType::uint16, {13, 11}), scene), render(tidy, scene)),
            0);
}

LAMINA_ON_EACH_FAST_BACKEND(Acceleration);

}  // namespace
}  // namespace lamina::test
