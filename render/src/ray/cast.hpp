#pragma once

#include "lamina/layers.hpp"
#include "ray/illumination.hpp"
#include "ray/volume.hpp"

// All that the rays of one frame share. Points are on the main stack's grid, and distances along rays are in steps.
namespace lamina::ray {

/// The main stack, its labels, its fused stack and `Layers::volumes`.
inline constexpr int max_frame_volumes = max_volumes + 3;

/// Rays advance by groups of this many steps. In 3D, groups begin at multiples of it, so that the same steps share a
/// gradient with and without skipping.
inline constexpr int group_steps = 4;

/// Only a ray that all but lies in the plane t = 0 meets the volume further out, where floats no longer count steps.
inline constexpr float max_t = 4e6F;

/// A kernel finds this many volumes among its arguments.
inline constexpr int max_inline_volumes = 4;

/// An isosurface is a composite with a step for its transfer function, and a slice is a short projection.
enum class Method : std::uint8_t { composite, projection, path_tracing };

/// Makes the ray through each point of the picture: a camera, a plane, or an X-ray source and its detector.
///
/// t is 0 on a plane that faces the source, through the volume's centre or the slice, and not at the eye: floats then
/// stay exact to a thousandth of a voxel however far away the eye and the patient's origin are.
struct RaySource {
  /// Where the optical axis passes through the picture, in pixels from its top left corner.
  float axis_x = 0;
  float axis_y = 0;
  /// Where that axis meets the plane t = 0, and the picture's axes, each one step long.
  Float3 anchor;
  Float3 forward;
  Float3 right;
  Float3 down;
  /// For each pixel off the axis: the tangent of a ray's angle to it, and how many steps aside it meets the plane.
  float tangent_x = 0;
  float tangent_y = 0;
  float shift_x = 0;
  float shift_y = 0;
  /// From the eye to the plane, which is negative if the plane is behind it; and from the plane to the detector.
  float eye_distance = 0;
  float detector_distance = infinity;
  /// A slice's rays run over this range of t, wherever the eye is. Empty for all else.
  Range slab;

  [[nodiscard]] LAMINA_HD bool is_slice() const { return slab.low < slab.high; }
};

/// The clip planes and the crop box's faces.
struct Cuts {
  /// Keeps the points whose product with `normal` is at least `offset`.
  struct Plane {
    Float3 normal;
    float offset = 0;
  };

  Plane planes[12];
  int count = 0;
};

/// The map of empty space, which all volumes share. Each cell is a byte:
///
///     1 e vvvvvv   Volumes may show here. Volume i has the bit i % 6. e is set if a ray must check the edge of a
///                  mask, of a volume's box, of a gap or of padding.
///     0 1 dddddd   A dark cell. In a projection, the main stack is here but below its window. In a composite, only
///                  the faint glow of one coarse volume is here. The nearest cell of the kind above is d cells away.
///     0 0 dddddd   Nothing is here. The nearest cell of the other two kinds is d cells away.
///
/// A cell is occupied if the main stack may show in it, or another volume near it. Its bits hold for any group of steps
/// that passes through it. Distances are Chebyshev distances, as in Deakin and Knackstedt, "Accelerated volume
/// rendering with Chebyshev distance maps" (2019).
struct OccupancyMap {
  static constexpr std::uint32_t occupied = 0x80;
  static constexpr std::uint32_t edge = 0x40;
  static constexpr std::uint32_t dark = 0x40;
  static constexpr std::uint32_t low_bits = 0x3F;
  static constexpr std::uint32_t everything = 0xFF;
  static constexpr int volume_bits = 6;
  static constexpr int max_distance = 32;

  /// Set it with `set_grid`.
  BrickGrid grid;
  /// A point of the main grid, times `cells_per_unit` and plus `cell_offset`, is in cells. A ray would spend a tenth of
  /// each look at the map on working these out.
  float cells_per_unit = 0;
  Float3 cell_offset;
  Float3 last_cell;
  /// Null turns skipping off.
  const std::uint8_t* cells = nullptr;
  bool has_dark_cells = false;
  /// In a composite: the volume whose faint glow is all that its dark cells have, and how many steps may share one
  /// sample of it there.
  int glowing_volume = 0;
  float glow_steps = 0;
  /// Its greatest value that counts as faint.
  float glow_limit = 0;

  void set_grid(const BrickGrid& cell_grid) {
    grid = cell_grid;
    cells_per_unit = 1 / static_cast<float>(grid.side);
    cell_offset = grid.origin * -cells_per_unit;
    last_cell = last_brick_of(grid);
  }

  [[nodiscard]] static LAMINA_HD std::uint32_t bit_of(int volume) { return 1U << volume % volume_bits; }
};

/// Blinn-Phong with the light at the eye, lit from both sides.
struct Shading {
  bool enabled = false;
  float ambient = 0;
  float diffuse = 0;
  float specular = 0;
  float specular_power = 1;
  /// The columns of the matrix that takes a gradient from the grid to patient space, times the finest spacing.
  Float3 to_patient[3];
  /// Scales the product of a gradient and a ray's step alike.
  float step_scale = 0;
};

/// What a ray in 3D keeps of its samples: their colour and the place of the heaviest, their colour and their mean
/// place, or the one with which a path collides.
enum class Record : std::uint8_t { heaviest, mean_depth, collision };

/// Its pointers are into the memory of the back end that casts the rays.
struct Cast {
  Method method = Method::composite;
  /// The rows of the picture that are drawn.
  int width = 0;
  int top = 0;
  int height = 0;
  int supersampling = 1;
  float step_mm = 1;
  RaySource source;
  /// For a batch of views one below the other: the source of each, in place of `source`, and the rows of each.
  const RaySource* view_sources = nullptr;
  int view_height = 0;
  /// A slice with no thickness.
  bool is_plane = false;
  Cuts cuts;
  /// For each pixel of the whole picture, where its rays end; or null.
  const float* far_mm = nullptr;
  /// The box that encloses the volumes.
  Float3 low;
  Float3 high;

  /// The volumes after the main stack, in the order channels, material, and then fusions and labels.
  const Volume* others = nullptr;
  /// The main stack is here, so that a kernel finds it among its arguments.
  Volume main;
  /// On the GPU, copies of the first others. A texture that a kernel names by a constant place among its arguments is
  /// read with one instruction; for any other, the compiler loops over the threads of a warp.
  Volume first_others[max_inline_volumes - 1];
  int volume_count = 1;
  OccupancyMap map;

  Rgba background;  // premultiplied
  Shading shading;
  /// A ray ends once its transmittance has fallen to this.
  float min_transmittance = 0;
  /// The length of the CPU's steps, in the frame's steps.
  float step_scale = 1;
  /// Null for a frame that is lit from the eye.
  const Illumination* illumination = nullptr;
  /// How wide the outline of a label is, in pixels.
  float outline_pixels = 2;
  /// The values are wanted as numbers, so the extreme of a projection is sampled exactly.
  bool needs_exact_values = false;
  /// Without this, `Output::depths_mm` is not asked for, and a back end may leave depth out.
  bool needs_depth = false;
  Record record = Record::heaviest;
  /// With `Record::mean_depth`, a pixel casts so many rays of the denoiser's guide. They lie on a Fibonacci lattice:
  /// each is one place further across than the last, and `guide_stride` places further down.
  std::uint8_t guide_rays = 0;
  std::uint8_t guide_stride = 0;
  /// A GPU draws a scan with layers in two launches. The quick kernel for one volume marks each pixel whose ray meets
  /// another volume. The second launch has this set, and draws only those.
  bool redraws_marked_pixels = false;

  [[nodiscard]] LAMINA_HD const Volume& volume(int index) const { return index == 0 ? main : others[index - 1]; }
};

/// How much a kernel can draw. A kernel for less has fewer branches and needs fewer registers.
enum class Generality : std::uint8_t {
  /// One unmasked volume with `Sampling::uniform` and no extras.
  plain,
  /// One volume that is common and filtered; in 3D, only of material. A common stack has numbers, and no gaps or
  /// shifted slices. A filtered one takes one fetch for each sample.
  common,
  /// Any one volume; in 3D, only of material.
  one_volume,
  /// Up to `max_inline_volumes` that are each common. In 3D, the main stack is filtered, and only it is material.
  layers,
  /// The maxima of up to `max_inline_volumes` that are each plain, and whose bricks are the map's cells.
  maxima,
  any,
};

/// What the stages ask of their `Reader` to leave code out.
template <Generality Kind>
struct ReaderTraits {
  static constexpr bool is_plain = Kind == Generality::plain || Kind == Generality::maxima;
  static constexpr bool takes_only_maxima = Kind == Generality::maxima;
  /// It may read others than a main stack of material.
  static constexpr bool has_other_volumes = Kind >= Generality::layers;
  /// It finds those in `Cast::first_others`.
  static constexpr bool has_inline_volumes = has_other_volumes && Kind != Generality::any;
  static constexpr int max_volumes = has_inline_volumes  ? max_inline_volumes
                                     : has_other_volumes ? max_frame_volumes
                                                         : 1;
  /// It may read stacks that are not common.
  static constexpr bool reads_any_stack = Kind == Generality::one_volume || Kind == Generality::any;
  /// It may read stacks that are not filtered.
  static constexpr bool samples_exactly = reads_any_stack || Kind == Generality::layers;
  /// It may light by `Cast::illumination`, and cast the guide's rays.
  static constexpr bool has_lamps = Kind == Generality::any;
  /// What adds up the steps of material.
  template <class StepIntegrator>
  using Integrator = StepIntegrator;
};

template <class Reader>
struct ReaderWithLamps : Reader {
  static constexpr bool has_lamps = true;
};

/// `Cast::volume`, from among a kernel's arguments if it can be. The index should then be a constant.
template <class Reader>
LAMINA_HD const Volume& volume_of(const Cast& cast, int index) {
  return Reader::has_inline_volumes && index > 0 ? cast.first_others[index - 1] : cast.volume(index);
}

template <class Reader>
LAMINA_HD Reduction reduction_of(const Volume& volume) {
  return Reader::takes_only_maxima ? Reduction::maximum : volume.reduction;
}

/// For a stack that is known to be filtered.
template <class Reader>
struct FilteringReader : Reader {
  static constexpr bool samples_exactly = false;
};

/// Whether a volume is one that `Generality::plain` can sample, where a ray is known to be within its box.
inline bool is_plain(const Cast& cast, const Volume& volume) {
  const Field& field = volume.field;
  const bool has_extras = volume.mask.has_voxels() || volume.has_caps || volume.gradient_opacity.count > 0 ||
                          field.fetch_error > 0 || !is_nan(field.padding) ||
                          (cast.needs_exact_values && is_extreme(volume.reduction));
  const bool is_clipped = cast.method == Method::projection && volume.needs_clipping;
  return field.has_voxels() && field.is_on_main_grid && field.sampling == Sampling::uniform && !has_extras &&
         !is_clipped && volume.appearance != Appearance::labels;
}

/// The least that a kernel must be able to draw for this cast.
inline Generality generality_of(const Cast& cast) {
  const Volume& main = cast.main;
  if (cast.volume_count > 1 || !main.field.has_voxels() || main.needs_clipping ||
      (cast.method != Method::projection && main.appearance != Appearance::material))
    return Generality::any;
  const bool has_plain_map = cast.map.cells == nullptr || main.bricks_are_cells;
  return is_plain(cast, main) && has_plain_map ? Generality::plain : Generality::one_volume;
}

/// Where the rows that are drawn go. Any may be null.
struct Output {
  std::uint32_t* pixels = nullptr;
  float* depths_mm = nullptr;
  /// A plane of those rows for each `Volume::value_plane`.
  float* values = nullptr;
  /// For the denoiser's guide: the sums of its rays' premultiplied light, and of their t times their alpha.
  Rgba* guides = nullptr;
  float* guide_depths = nullptr;
};

}  // namespace lamina::ray
