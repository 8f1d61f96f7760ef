#pragma once

#include "lamina/label_maps.hpp"
#include "ray/field.hpp"

// One entry of a frame's list of volumes: a field, its mask, and how its values look.
namespace lamina::ray {

/// Larger values look like this one.
inline constexpr float largest_value = 1e37F;

/// A range of values over which colour and opacity are linear.
struct Segment {
  Rgba first;
  Rgba slope;  // for each unit of value
  /// The value at which it has `first`: `low`, if that is finite.
  float anchor = 0;
  /// It holds from `low` up to, but without, `high`.
  float low = 0;
  float high = 0;
  /// 1 unless it is transparent throughout. As a float it also fills the padding, which nvcc would copy byte by byte.
  float is_visible = 0;
};

/// A piecewise linear transfer function, evaluated exactly: a table would blur a one-value spike in a wide range.
struct Transfer {
  /// In ascending order, from minus infinity to infinity.
  const Segment* segments = nullptr;
  int count = 0;
  /// The first segment that is not transparent.
  int first_visible = 0;
  /// Encloses all values that are not transparent.
  Range visible;

  /// The segment that holds `value`, or `first_visible` if that is later.
  [[nodiscard]] LAMINA_HD const Segment* find(float value) const {
    const Segment* first = segments + first_visible;
    if (value < first->high) return first;
    return first + 1 + count_leading(count - first_visible - 2, [&](int i) { return first[i + 1].high <= value; });
  }
};

/// The low end of a transfer function, up to where a group of steps stops `faint_alpha` of the light. It is a sum of a
/// few ramps, which needs no search and no branch.
struct FaintTransfer {
  static constexpr int max_ramps = 3;

  Rgba first;
  /// Each ramp adds its change over the values from its low end on.
  Rgba changes[max_ramps];
  float lows[max_ramps] = {};
  float per_value[max_ramps] = {};
  /// The greatest value that it holds for.
  float high = -infinity;
};

/// Material that stops less of the light than this in a group of steps is classified for the group as a whole.
inline constexpr float faint_alpha = 0.02F;
/// Such a group has one gradient if it gives less than this share of a pixel, and else two. The errors of the many
/// groups along a ray add up, and the heaviest groups count most.
inline constexpr float faint_weight = 0.005F;

/// The usual `Volume::shared_weight`. With it, the bones of a noisy CT stay 50 dB from the reference.
inline constexpr float shared_gradient_weight = 0.03F;

/// A window and its colour map.
struct Palette {
  static constexpr int max_stops = 9;

  Range window;
  bool is_inverted = false;
  std::uint8_t count = 2;
  /// Evenly spaced.
  Float3 stops[max_stops];
};

/// The filter that gives labels smooth normals. It is several voxels wide, so that their steps do not show, and wider
/// still within slices that are far apart. To save reads it has 4 x 4 taps in each slice, at whole voxels, and those of
/// odd slices lie between those of even ones: a body-centred lattice.
struct LabelFilter {
  /// The outer share of the reach, over which a tap's weight falls from 1 to 0.
  static constexpr float falling_share = 4.0F / 7;

  /// In columns, rows and slices. The first two are multiples of 4.
  Float3 reach;
  /// Takes the taps' moments to a gradient.
  Float3 scale;
};

/// Each label's colour and opacity.
struct LabelTable {
  static constexpr int cycle = default_label_color_count;

  /// One for each label below `count`, and then `cycle` more, which the other labels take in turn.
  const Rgba* styles = nullptr;
  int count = 0;
  bool is_outlined = false;
  LabelFilter filter;
};

enum class Appearance : std::uint8_t {
  /// Lit material, by a transfer function; or through a window.
  material,
  /// Unlit light, which adds to that of other channels.
  channel,
  /// Unlit colours over the material.
  fusion,
  /// Lit labels over the material.
  labels,
};

LAMINA_HD bool emits(Appearance appearance) {
  return appearance == Appearance::channel || appearance == Appearance::fusion;
}

/// What a slice or a projection makes of the samples along a ray.
enum class Reduction : std::uint8_t { maximum, minimum, mean, integral, first_label, label_in_plane };

/// The members are ordered to leave few gaps, since four volumes must fit among a kernel's arguments.
struct Volume {
  Field field;
  Field mask;
  Appearance appearance = Appearance::material;
  /// Its box is smaller than the frame's, so rays must be clipped to it.
  bool needs_clipping = false;
  /// Its voxels are so large that it is sampled once for a group of steps.
  bool is_coarse = false;
  /// In 3D, lights flat what a ray meets at its very start, which is the face of a cut through a solid.
  bool has_caps = false;
  /// Of a channel or a fusion.
  float opacity = 1;
  /// The values that can change the picture, ascending and disjoint.
  const Range* visible = nullptr;
  int visible_count = 0;

  // In 3D.
  /// A step's length, in the distances that opacities refer to.
  float step_length = 1;
  Transfer transfer;
  FaintTransfer faint;
  /// In its alpha. It has no segments if there is none.
  Transfer gradient_opacity;
  /// Scales a gradient so that a length of 1 is too faint to count as a surface.
  float gradient_scale = 1;
  /// Takes the length of such a gradient to values for each millimetre.
  float gradient_per_mm = 1;
  /// The steps of a group share one gradient until they give this share of a pixel. With 0, each step has its own.
  float shared_weight = 0;
  /// Of a channel, in every mode.
  float gamma = 1;
  LabelTable labels;
  Palette palette;

  // In a slice or a projection.
  /// Values beyond this range count as its ends, so that bricks which cannot change the picture are skipped.
  Range value_limits;
  /// An integral is of max(0, value * `density_slope` + `density_intercept`).
  float density_slope = 1;
  float density_intercept = 0;
  /// Its place among the planes of `Output::values`, or -1.
  int value_plane = -1;
  Reduction reduction = Reduction::maximum;
  /// One of its bricks answers for the point at which a ray reads the occupancy map; and the bricks are that map's
  /// cells.
  bool bricks_cover_cell = false;
  bool bricks_are_cells = false;
};

LAMINA_HD bool is_extreme(Reduction reduction) { return reduction <= Reduction::minimum; }

LAMINA_HD bool is_sum(Reduction reduction) { return reduction == Reduction::mean || reduction == Reduction::integral; }

/// A minimum is the maximum of the negated values.
LAMINA_HD float sign_of(Reduction reduction) { return reduction == Reduction::minimum ? -1 : 1; }

/// No sample can beat this one, times the sign.
LAMINA_HD float ceiling_of(Reduction reduction, Range value_limits) {
  return reduction == Reduction::minimum ? -value_limits.low : value_limits.high;
}

}  // namespace lamina::ray
