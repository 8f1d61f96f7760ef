// Stacks whose values follow from a formula, on grids of every kind.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lamina/pyramid.hpp"
#include "lamina/stack.hpp"

namespace lamina::test {

/// Each covers at least the ball of 19 mm around the origin.
struct TestGrid {
  std::string name;
  Extent extent;
  Geometry geometry;
};

inline void PrintTo(const TestGrid& grid, std::ostream* out) { *out << grid.name; }
inline std::string name_of_grid(const testing::TestParamInfo<TestGrid>& info) { return info.param.name; }

inline TestGrid plain_grid() { return {"plain", {41, 41, 41}, {.origin_mm = {-20, -20, -20}}}; }

inline std::vector<TestGrid> test_grids() {
  const Vec3 x = normalized({1, 0.4, 0.2});
  const Vec3 y = normalized(cross({0, 0, 1}, x));
  const Vec3 z = -cross(x, y);
  const Vec3 tilted{0, std::cos(0.3), std::sin(0.3)};
  // Thin slices, and then thick ones that zigzag by more than a voxel.
  Geometry uneven{.spacing_mm = {0.9, 1, 1}, .y_axis = tilted};
  for (int i = 0; i < 42; ++i) {
    const double height = i < 26 ? -20.3 + 0.8 * i : -0.3 + 1.4 * (i - 25);
    uneven.slice_positions_mm.push_back(Vec3{-21.6 + (i < 26 ? 0 : 1.3 * (i % 2)), 0, height} - tilted * 26.3);
  }
  return {plain_grid(),
          {"mirrored", {46, 38, 32}, {{0.9, 1.1, 1.3}, (x + y + z) * -20.2, x, y, z}},
          {"tilted",
           {46, 53, 37},
           {{0.9, 1, 1.2}, Vec3{-20.2, 0, -21.5} - tilted * 26.3, {1, 0, 0}, tilted, Vec3{0, 0, 1}}},
          {"uneven", {48, 53, 42}, uneven}};
}

/// Float voxels, with another rescale for each slice if `is_rescaled`.
inline Stack phantom(const TestGrid& grid, const std::function<double(const Vec3&)>& value_at, Metadata metadata = {},
                     bool is_rescaled = false) {
  Stack stack = Stack::allocate(VoxelType::float32, grid.extent, grid.geometry, std::move(metadata));
  const Placement placement = stack.placement();
  Edit edit = stack.edit();
  for (int z = 0; z < grid.extent.depth; ++z) {
    const Rescale rescale = is_rescaled ? Rescale{z % 2 == 0 ? 0.5 : -2.0, 1.0 * z} : Rescale{};
    edit.set_rescale(z, rescale);
    float* voxel = edit.voxels<float>(z).data();
    for (int y = 0; y < grid.extent.height; ++y) {
      for (int x = 0; x < grid.extent.width; ++x)
        *voxel++ =
            static_cast<float>((value_at(placement.voxel_center_mm({x, y, z})) - rescale.intercept) / rescale.slope);
    }
  }
  return stack;
}

/// Calls `visit` with each voxel's index, centre and rescaled value.
inline void for_each_voxel(const Stack& stack, const std::function<void(Index, const Vec3&, double)>& visit) {
  const Snapshot snapshot = stack.snapshot();
  const auto [width, height, depth] = snapshot.extent();
  for (int z = 0; z < depth; ++z) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x)
        visit({x, y, z}, snapshot.placement().voxel_center_mm({x, y, z}), snapshot.value({x, y, z}));
    }
  }
}

/// Two levels of a formula, far too large to read whole. It remembers the last part that it was asked for.
class FormulaPyramid : public Pyramid {
 public:
  explicit FormulaPyramid(std::function<double(const Vec3&)> value_at) : value_at_(std::move(value_at)) {}

  [[nodiscard]] std::span<const Level> levels() const override { return levels_; }
  [[nodiscard]] VoxelType voxel_type() const override { return VoxelType::float32; }
  [[nodiscard]] Metadata metadata() const override { return {}; }
  [[nodiscard]] std::uint64_t cache_bytes() const override { return 1 << 20; }
  [[nodiscard]] bool is_cached(const PyramidPart& /*part*/) const override { return false; }
  [[nodiscard]] Stack read(const PyramidPart& part, int /*threads*/, const std::stop_token& /*stop*/) const override {
    if (part.box.extent.voxel_count() > 100'000) throw Unsupported("the part is too large");
    last_part = part;
    const Level level = level_of_part(levels_[part.level], part);
    return phantom({"part", level.extent, level.geometry}, value_at_);
  }

  mutable PyramidPart last_part;

 private:
  std::function<double(const Vec3&)> value_at_;
  std::vector<Level> levels_{{{100'000, 100'000, 200}, {}, {64, 64, 64}},
                             {{50'000, 50'000, 100}, {{2, 2, 2}, {0.5, 0.5, 0.5}}, {64, 64, 64}}};
};

}  // namespace lamina::test
