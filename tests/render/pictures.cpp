#include "render/pictures.hpp"

#include <cmath>

namespace lamina::test {
namespace {

std::vector<double> differences(const Frame& a, const Frame& b) {
  const auto premultiplied = [](std::span<const std::uint8_t> rgba, std::size_t i) {
    return rgba[i] * (i % 4 == 3 ? 1 : rgba[i | 3U] / 255.0);
  };
  const auto first = a.pixels();
  const auto second = b.pixels();
  std::vector<double> all(first.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::abs(premultiplied(first, i) - premultiplied(second, i));
  return all;
}

}  // namespace

Stack stack_of(VoxelType type, Extent extent, const Geometry& geometry, const std::function<double(Vec3)>& stored) {
  Stack stack = Stack::allocate(type, extent, geometry);
  const Placement placement = stack.placement();
  Edit edit = stack.edit();
  visit_voxel_type(type, [&]<class T>(T /*zero*/) {
    for (int z = 0; z < extent.depth; ++z) {
      T* voxel = edit.voxels<T>(z).data();
      for (int i = 0; i < extent.width * extent.height; ++i) {
        const double value = stored(placement.voxel_center_mm({i % extent.width, i / extent.width, z}));
        if constexpr (std::is_arithmetic_v<T>) {
          voxel[i] = static_cast<T>(std::is_integral_v<T> ? std::round(value) : value);
        } else {
          const auto level = static_cast<std::uint8_t>(value);
          voxel[i] = {static_cast<std::uint8_t>(2 * level), level, 0};
        }
      }
    }
  });
  return stack;
}

Stack constant_stack(VoxelType type, Extent extent, const Geometry& geometry, double stored) {
  return stack_of(type, extent, geometry, [=](Vec3 /*point*/) { return stored; });
}

Geometry centred(Extent extent, double spacing_mm) {
  return {.spacing_mm = Vec3{1, 1, 1} * spacing_mm,
          .origin_mm = Vec3{1.0 - extent.width, 1.0 - extent.height, 1.0 - extent.depth} * (spacing_mm / 2)};
}

Scene plain_scene(std::vector<OpacityPoint> opacity, Size size) {
  return {.size = size,
          .camera = {.projection = Projection::orthographic},
          .transfer_function = {std::move(opacity), {{0, {1, 1, 1}}}},
          .lighting = {.enabled = false},
          .background = std::nullopt};
}

Scene grey_scene(Mode mode) {
  Scene scene = plain_scene({});
  scene.mode = mode;
  scene.window = Window{255, 127.5};
  return scene;
}

Pixel pixel(const Frame& frame, int x, int y) {
  const auto rgba = frame.pixels().subspan(4 * (y * frame.size().width + x), 4);
  return {rgba[0], rgba[1], rgba[2], rgba[3]};
}

Pixel middle_pixel(const Frame& frame) { return pixel(frame, frame.size().width / 2, frame.size().height / 2); }

double middle_alpha(const Frame& frame) { return middle_pixel(frame)[3] / 255.0; }

int lit_pixels(const Frame& frame) {
  const auto rgba = frame.pixels();
  int count = 0;
  for (std::size_t i = 0; i < rgba.size(); i += 4) count += rgba[i] > 20 && rgba[i + 3] > 20 ? 1 : 0;
  return count;
}

double psnr_db(const Frame& a, const Frame& b) {
  const std::vector<double> all = differences(a, b);
  double squares = 0;
  for (const double difference : all) squares += difference * difference;
  return 10 * std::log10(255.0 * 255 * 0.75 * static_cast<double>(all.size()) / squares);
}

int largest_difference(const Frame& a, const Frame& b) {
  const std::vector<double> all = differences(a, b);
  return static_cast<int>(std::lround(*std::max_element(all.begin(), all.end())));
}

void OnEachBackend::SetUp() {
  if (GetParam() == "cuda" && why_no_gpu()) GTEST_SKIP() << *why_no_gpu();
  options.backend = GetParam() == "double" ? Backend::cuda : parse_backend(GetParam());
  if (GetParam() == "double") options.device = detail::make_device(FakeGpu::make());
  renderer_.emplace(options);
}

}  // namespace lamina::test
