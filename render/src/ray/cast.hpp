#pragma once

#include <cstdint>

#include "ray/bricks.hpp"
#include "ray/color.hpp"
#include "ray/material.hpp"

namespace lamina::ray {

/// The stacks of a frame.
enum Role : std::uint8_t { main_role, mask_role, labels_role, fused_role };
inline constexpr int role_count = 4;

/// What a ray does. An isosurface is a composite with a step for its transfer function, and a slice a short projection.
enum class Method : std::uint8_t { composite, maximum, minimum, mean, paths };

/// Takes the main stack's grid to another's.
struct Affine {
  Float3 columns[3];
  Float3 origin;

  [[nodiscard]] LAMINA_HD Float3 direction(Float3 d) const {
    return columns[0] * d.x + columns[1] * d.y + columns[2] * d.z;
  }
  [[nodiscard]] LAMINA_HD Float3 point(Float3 p) const { return origin + direction(p); }
  [[nodiscard]] LAMINA_HD Ray ray(const Ray& r) const {
    return {point(r.origin), direction(r.step), r.begin, r.end, r.eye};
  }
  /// The other way, for a gradient.
  [[nodiscard]] LAMINA_HD Float3 gradient_back(Float3 g) const {
    return {dot(columns[0], g), dot(columns[1], g), dot(columns[2], g)};
  }
};

/// One stack, apart from its voxels. A layer that is not there has no slices.
struct Volume {
  VolumeLayout layout;
  BrickMap bricks;
  Affine from_main;

  [[nodiscard]] LAMINA_HD bool is_there() const { return layout.size.z > 0; }
};

/// Each label's colour and opacity.
struct LabelTable {
  static constexpr int cycle = 12;

  /// For the labels below `count`.
  const Rgba* styled = nullptr;
  int count = 0;
  Rgba others[cycle];
  bool outline = false;

  [[nodiscard]] LAMINA_HD Rgba at(int label) const {
    if (label == 0) return {};
    return label < count ? styled[label] : others[(label - 1) % cycle];
  }
};

struct PathSettings {
  std::uint32_t seed = 0;
  int bounces = 1;
  float exposure = 1;
  float gloss = 0;
  /// Rays after the first take steps this many times as long.
  float pace = 1;
  /// And start this many steps above a surface.
  float lift = 1;
};

/// All that the rays of one frame share. Its pointers are into the memory of whoever casts them.
struct Cast {
  Method method = Method::composite;
  /// The rows of the picture that are drawn.
  int width = 0;
  int top = 0;
  int height = 0;
  int supersampling = 1;
  float step_mm = 1;
  Lens lens;
  Cuts cuts;
  /// For each pixel of the whole picture, where its rays end; or null.
  const float* far_mm = nullptr;
  Volume volumes[role_count];
  bool has_color_voxels = false;
  Rgba background;  // premultiplied

  Transfer transfer;
  /// In its alpha. It has no segments if there is none.
  Transfer gradient_opacity;
  Shading shading;
  /// Lights flat what a ray meets at its very start, which is the face of a cut through a solid.
  bool has_caps = false;
  /// A ray ends once it lets less light through than this.
  float least_transmittance = 0;
  PathSettings paths;

  Palette palette;
  LabelTable labels;
  Palette fused_palette;
  float fused_opacity = 0;

  [[nodiscard]] LAMINA_HD Ray clipped(Ray ray) const {
    cuts.apply(ray);
    ray.keep_inside(volumes[main_role].layout.low, volumes[main_role].layout.high);
    if (!volumes[main_role].is_there()) ray.end = ray.begin;
    return ray;
  }

  /// Whether it needs no more than the main stack's field.
  [[nodiscard]] LAMINA_HD bool is_plain() const {
    return !volumes[mask_role].is_there() && !volumes[labels_role].is_there() && !volumes[fused_role].is_there() &&
           !has_color_voxels && gradient_opacity.count == 0 && !has_caps;
  }
};

/// What a ray brings back.
struct Shot {
  Rgba color;  // premultiplied
  /// The ray's parameter at what it shows.
  float time = infinity;
};

/// Where the rows that are drawn go. Any may be null.
struct Output {
  std::uint32_t* pixels = nullptr;
  float* depths_mm = nullptr;
  /// For `Method::paths`: the light and the coverage of the paths so far.
  Rgba* sums = nullptr;
};

}  // namespace lamina::ray
