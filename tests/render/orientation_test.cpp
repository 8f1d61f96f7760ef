#include <numbers>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

// At the patient's left, front and head, each by a different amount so that no two axes can be mistaken.
constexpr Vec3 marker_mm{8, -5, 11};
constexpr Extent marked_extent{31, 31, 31};

// Where that is in each view: how far to the picture's right, how far up, and how far towards the eye.
const std::vector<std::pair<View, Vec3>> seen_at{{View::anterior, {8, 11, 5}},  {View::posterior, {-8, 11, -5}},
                                                 {View::left, {-5, 11, 8}},     {View::right, {5, 11, -8}},
                                                 {View::superior, {-8, 5, 11}}, {View::inferior, {8, 5, -11}}};

Geometry with_axes(Vec3 x_axis, Vec3 y_axis, Vec3 z_axis) {
  return {.origin_mm = (x_axis + y_axis + z_axis) * -15, .x_axis = x_axis, .y_axis = y_axis, .z_axis = z_axis};
}

// Unevenly spaced, and each slice pushed aside by its own amount.
Geometry ragged() {
  Geometry geometry;
  for (int z = 0; z < marked_extent.depth; ++z)
    geometry.slice_positions_mm.push_back({-15 + z % 3 * 0.7, -17 + z * 0.1, 16 - z * (0.6 + z * 0.015)});
  return geometry;
}

const std::vector<std::pair<std::string, Geometry>> geometries{
    {"axial", with_axes({1, 0, 0}, {0, 1, 0}, {0, 0, 1})},
    {"axial reversed", with_axes({1, 0, 0}, {0, 1, 0}, {0, 0, -1})},
    {"coronal", with_axes({1, 0, 0}, {0, 0, -1}, {0, 1, 0})},
    {"coronal reversed", with_axes({1, 0, 0}, {0, 0, -1}, {0, -1, 0})},
    {"sagittal", with_axes({0, 1, 0}, {0, 0, -1}, {-1, 0, 0})},
    {"sagittal reversed", with_axes({0, 1, 0}, {0, 0, -1}, {1, 0, 0})},
    {"oblique", with_axes({0.8, 0.6, 0}, {-0.6, 0.8, 0}, {0, 0, 1})},
    {"tilted", with_axes({1, 0, 0}, {0, 0.96, -0.28}, {0, 0, 1})},
    {"ragged", ragged()}};

// In pixels to the right of the picture's middle, and up from it.
Vec3 centroid(const Frame& frame) {
  const auto [width, height] = frame.size();
  Vec3 sum;
  for (int i = 0; i < width * height; ++i) {
    const int x = i % width;
    const int y = i / width;
    sum = sum + Vec3{x + 0.5 - width / 2.0, height / 2.0 - y - 0.5, 1} * pixel(frame, x, y)[0];
  }
  return sum / sum.z;
}

using Orientation = OnEachBackend;

TEST_P(Orientation, AMarkerAtTheLeftFrontAndHeadShowsThereInAllSixViews) {
  constexpr double distance_mm = 80;
  Scene scene = plain_scene({{100, 0}, {1000, 0.9}}, {44, 36});
  scene.background = Color{};
  scene.window = Window{900, 550};
  // One pixel is one millimetre at the target.
  scene.camera = {.target_mm = Vec3{},
                  .distance_mm = distance_mm,
                  .field_of_view_deg = std::atan(18 / distance_mm) * 360 / std::numbers::pi,
                  .height_mm = 36};
  for (const auto& [name, geometry] : geometries) {
    const Stack stack = stack_of(VoxelType::int16, marked_extent, geometry,
                                 [](Vec3 p) { return 400 * std::max(0.0, 3 - length(p - marker_mm)); });
    for (const auto& [view, expected] : seen_at) {
      for (const auto& [mode, projection] : {std::pair{Mode::composite, Projection::orthographic},
                                             {Mode::composite, Projection::perspective},
                                             {Mode::mip, Projection::orthographic}}) {
        scene.mode = mode;
        scene.camera.projection = projection;
        scene.camera.look_from(view);
        const double scale = projection == Projection::perspective ? distance_mm / (distance_mm - expected.z) : 1;
        const Vec3 found = centroid(render(stack, scene));
        EXPECT_NEAR(found.x, expected.x * scale, 0.2) << name << ", " << to_string(view);
        EXPECT_NEAR(found.y, expected.y * scale, 0.2) << name << ", " << to_string(view);
      }
    }
  }
}

TEST_P(Orientation, AFittedCameraShowsTheWholeVolumeAndLittleElse) {
  const Stack block = constant_stack(VoxelType::uint8, {30, 10, 6}, {.origin_mm = {100, 200, 300}}, 1);
  for (const Size size : {Size{80, 60}, Size{60, 90}}) {
    for (const Projection projection : {Projection::orthographic, Projection::perspective}) {
      Scene scene = plain_scene({{0, 1}}, size);
      scene.camera = {.projection = projection, .direction = {0.2, 1, -0.5}};
      const Frame frame = render(block, scene);
      int margin = 100;
      for (int i = 0; i < size.width * size.height; ++i) {
        const int x = i % size.width;
        const int y = i / size.width;
        if (pixel(frame, x, y)[3] > 0) margin = std::min({margin, x, y, size.width - 1 - x, size.height - 1 - y});
      }
      EXPECT_GE(margin, 1);
      EXPECT_LE(margin, 3);
    }
  }
}

LAMINA_ON_EACH_BACKEND(Orientation);

}  // namespace
}  // namespace lamina::test
