#pragma once

#include "ray/march.hpp"

// Builds the light volume of `Scene::shadows`. Each cell first gets its optical depth, in bits for its own side. Cones
// are then traced through a pyramid of those: some all around for the ambient light, and one towards the key light.
namespace lamina::ray {

/// The share of the light that some steps of a volume stop, at a point of the main grid.
template <class Reader>
LAMINA_HD float alpha_at(const Cast& cast, const Volume& volume, Float3 point, float steps) {
  const Field& field = volume.field;
  const Float3 own = on_grid_of(field, point);
  if (!field.has_voxels() || emits(volume.appearance) || !is_within(own, field.layout.low, field.layout.high)) return 0;
  const float opacity = volume.appearance == Appearance::labels
                            ? style_of(volume.labels, label_at<Reader>(field, own, true)).a
                            : opacity_at(volume.transfer, value_at<Reader>(field, own, true), true);
  if (!(opacity > 0) || is_hidden<Reader>(volume, point, true)) return 0;
  if (volume.gradient_opacity.count > 0)
    steps *= gradient_density(cast.shading, volume, material_gradient<Reader>(volume, own, true), true);
  return alpha_of(opacity, steps * volume.step_length);
}

LAMINA_HD bool is_cut_away(const Cuts& cuts, Float3 point) {
  for (int i = 0; i < cuts.count; ++i) {
    if (dot(cuts.planes[i].normal, point) < cuts.planes[i].offset) return true;
  }
  return false;
}

/// From the middles of the cell's eight octants.
template <class Reader>
LAMINA_HD float optical_depth(const Cast& cast, const LightGrid& grid, Int3 cell) {
  const Float3 side{1 / grid.cells_per_unit.x, 1 / grid.cells_per_unit.y, 1 / grid.cells_per_unit.z};
  const Float3 middle =
      grid.origin + Float3{static_cast<float>(cell.x), static_cast<float>(cell.y), static_cast<float>(cell.z)} * side;
  if (cast.map.cells != nullptr) {
    const Int found = cast.map.cells[brick_at(cast.map.grid, middle)];
    const auto clear = static_cast<float>((static_cast<int>(found & OccupancyMap::low_bits) - 1) * cast.map.grid.side);
    if (found < OccupancyMap::occupied && clear > 0.25F * greater(side.x, greater(side.y, side.z))) return 0;
  }
  float alpha = 0;
  LAMINA_KEEP_ROLLED
  for (int octant = 0; octant < 8; ++octant) {
    const auto offset = [&](int bit) { return (octant & bit) != 0 ? 0.25F : -0.25F; };
    const Float3 point = middle + Float3{offset(1), offset(2), offset(4)} * side;
    if (is_cut_away(cast.cuts, point)) continue;
    float passing = 1;
    LAMINA_KEEP_ROLLED
    for (int i = 0; i < cast.volume_count; ++i)
      passing *= 1 - alpha_at<Reader>(cast, cast.volume(i), point, 0.5F * grid.side_steps);
    alpha += (1 - passing) / 8;
  }
  // Two terms of -2 log2(1 - alpha). With more, a cone that only grazes a bone would be as dark as one that meets it.
  return 2.885F * alpha * (1 + 0.5F * alpha);
}

/// The passes that follow `optical_depth`, each over the cells of one level.
struct LightPass {
  enum class Step : std::uint8_t { halve, ambient, key };
  static constexpr int levels = 4;

  Step step = Step::halve;
  int level = 0;
  /// Each level's cells, and where they begin in `depths`. The last entry of `starts` is the end.
  Int3 counts[levels];
  int starts[levels + 1] = {};
  float* depths = nullptr;
  std::uint32_t* cells = nullptr;
  /// One cell's side towards the key light, in cells; and the sine of that light's radius.
  Float3 to_lamp;
  float lamp_size = 0;

  LightPass() = default;
  explicit LightPass(Int3 count) {
    for (int i = 0; i < levels; ++i) {
      counts[i] = count;
      starts[i + 1] = starts[i] + count.x * count.y * count.z;
      count = {(count.x + 1) / 2, (count.y + 1) / 2, (count.z + 1) / 2};
    }
  }

  LAMINA_HD void run(Int3 cell) const {
    const int own = index(level, cell);
    if (step == Step::halve) {
      depths[own] = mean_below(cell);
      return;
    }
    const Float3 p{static_cast<float>(cell.x), static_cast<float>(cell.y), static_cast<float>(cell.z)};
    // No sample reads a cell that is far from all material.
    const float visible = depth_at(2, p) == 0 ? 1 : step == Step::ambient ? ambient_at(p) : key_at(p);
    auto* bytes = reinterpret_cast<std::uint8_t*>(cells + own) + (step == Step::key ? 1 : 0);
    bytes[0] = static_cast<std::uint8_t>(to_byte(visible));
    if (cell.x > 0) bytes[-2] = bytes[0];
  }

 private:
  [[nodiscard]] LAMINA_HD int index(int of_level, Int3 cell) const {
    return starts[of_level] + (cell.z * counts[of_level].y + cell.y) * counts[of_level].x + cell.x;
  }

  [[nodiscard]] LAMINA_HD float mean_below(Int3 cell) const {
    const Int3 count = counts[level - 1];
    float sum = 0;
    for (int i = 0; i < 8; ++i) {
      const Int3 part{2 * cell.x + (i & 1), 2 * cell.y + (i >> 1 & 1), 2 * cell.z + (i >> 2)};
      if (part.x < count.x && part.y < count.y && part.z < count.z) sum += depths[index(level - 1, part)];
    }
    return sum / 8;
  }

  [[nodiscard]] LAMINA_HD bool is_inside(Float3 p) const {
    const Int3 count = counts[0];
    return is_within(
        p, {}, {static_cast<float>(count.x - 1), static_cast<float>(count.y - 1), static_cast<float>(count.z - 1)});
  }

  // `p` is in the cells of level 0.
  [[nodiscard]] LAMINA_HD float depth_at(int of_level, Float3 p) const {
    const Int3 count = counts[of_level];
    const float scale = quotient(1, static_cast<float>(1 << of_level));
    const float shift = 0.5F * scale - 0.5F;
    const Neighbours x = neighbours(p.x * scale + shift, count.x);
    const Neighbours y = neighbours(p.y * scale + shift, count.y);
    const Neighbours z = neighbours(p.z * scale + shift, count.z);
    const auto in_row = [&](float row, float plane) {
      const float* first = depths + index(of_level, {0, static_cast<int>(row), static_cast<int>(plane)});
      return mix(first[static_cast<int>(x.first)], first[static_cast<int>(x.second)], x.share);
    };
    return mix(mix(in_row(y.first, z.first), in_row(y.second, z.first), y.share),
               mix(in_row(y.first, z.second), in_row(y.second, z.second), y.share), z.share);
  }

  // Towards the faces and the corners of a cube.
  [[nodiscard]] LAMINA_HD float ambient_at(Float3 p) const {
    constexpr int cones = 14;
    float sum = 0;
    LAMINA_KEEP_ROLLED
    for (int cone = 0; cone < cones; ++cone) {
      const auto to_corner = [&](int bit) { return (cone & bit) != 0 ? 0.57735F : -0.57735F; };
      const auto to_face = [&](int axis) { return (cone - 8) / 2 != axis ? 0.0F : cone % 2 != 0 ? 1.0F : -1.0F; };
      const Float3 direction =
          cone < 8 ? Float3{to_corner(1), to_corner(2), to_corner(4)} : Float3{to_face(0), to_face(1), to_face(2)};
      float depth = 0;
      for (int i = 0; i < levels; ++i) {
        const auto width = static_cast<float>(1 << i);
        const Float3 point = p + direction * (1.5F * width);
        if (is_inside(point)) depth += depth_at(greater(0, i - 1), point) * width;
      }
      sum += power_of_two(-depth);
    }
    // An open surface sees somewhat under half of the cones, and is to have all of the ambient light.
    // Some is left in a closed cavity, for a camera that is inside it.
    constexpr float least = 0.15F;
    return least + sum * ((1 - least) * 2.3F / cones);
  }

  [[nodiscard]] LAMINA_HD float key_at(Float3 p) const {
    constexpr float black = 8;
    float depth = 0;
    for (float distance = 1; depth < black;) {
      const float width = clamp(2 * lamp_size * distance, 1.0F, 1 << (levels - 1));
      const Float3 point = p + to_lamp * (distance + 0.5F * width);
      if (!is_inside(point)) break;
      depth += depth_at(width < 2 ? 0 : width < 4 ? 1 : width < 8 ? 2 : 3, point) * width;
      distance += width;
    }
    return power_of_two(-depth);
  }
};

}  // namespace lamina::ray
