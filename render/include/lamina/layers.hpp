#pragma once

#include <optional>
#include <vector>

#include "lamina/color_map.hpp"
#include "lamina/label_maps.hpp"

namespace lamina {

/// The most entries of `Layers::volumes`.
inline constexpr std::size_t max_volumes = 32;

/// A stack that is drawn beside the main one, on its own grid.
struct VolumeLayer {
  Stack stack;
  /// Hides `stack` where its nearest voxel is 0, and outside itself. It moves with `stack`.
  std::optional<Stack> mask;
};

/// Stacks that are drawn with the main one. Each lies where its own geometry puts it. Nothing shows outside the box
/// that encloses the main stack and `volumes`. Masks, labels, channels and fused stacks cannot have colour voxels.
///
/// A frame takes its snapshots as `snapshots_of` does, so frames cannot deadlock with each other.
struct Layers {
  /// Hides the main stack where its nearest voxel is 0, and outside itself. Labels and the fused stack stay.
  std::optional<Stack> mask;
  /// Whole numbers from 1 to `max_label`; all else is no label. Never interpolated. See `Scene::labels`.
  std::optional<Stack> labels;
  /// A second volume in colour, such as PET on CT. See `Scene::fusion`.
  std::optional<Stack> fused;
  /// More volumes of any kind. `Scene::volumes` has the look and the transform of each, in the same order. Beside a
  /// main stack that is drawn as a channel, a channel that has no entry there is drawn as its `Metadata` says.
  std::vector<VolumeLayer> volumes;
  /// More label maps, for labels that overlap. They are drawn over `labels`, with the same styles. Each counts against
  /// `max_volumes`.
  std::vector<Stack> more_labels;

  /// `labels` and `more_labels` as one list.
  [[nodiscard]] LabelMaps label_maps() const {
    LabelMaps maps = more_labels;
    if (labels) maps.insert(maps.begin(), *labels);
    return maps;
  }

  void set_label_maps(const LabelMaps& maps) {
    labels = maps.empty() ? std::nullopt : std::optional(maps.front());
    more_labels.assign(maps.begin() + (maps.empty() ? 0 : 1), maps.end());
  }
};

/// The colour and opacity of one label.
struct LabelStyle {
  int label = 1;
  /// Unset, the colour in the label map's metadata, or else `default_label_color(label)`.
  std::optional<Color> color;
  /// From 0 to 1; multiplies `Labels::opacity`.
  double opacity = 1;
  bool visible = true;

  bool operator==(const LabelStyle&) const = default;
};

/// How `Layers::labels` looks.
struct Labels {
  /// The opacity of all labels over a slice or a projection. In 3D, their opacity for each
  /// `TransferFunction::opacity_distance_mm`.
  double opacity = 0.5;
  /// Draws only each label's edge, with its style's own opacity. A `Renderer` draws outlines only on slices, and they
  /// follow the voxels' edges. `draw_picture` and figures draw smooth outlines instead, also on projections.
  bool outline = false;
  /// Whether labels that have no style show.
  bool others_visible = true;
  /// At most one style for each label.
  std::vector<LabelStyle> styles;

  bool operator==(const Labels&) const = default;
};

/// The colour of a label that has none of its own. See `color_of`.
[[nodiscard]] Color default_label_color(int label);

/// How `Layers::fused` looks. It is clear at and below its window's low end.
struct Fusion {
  /// Unset, the fused stack's own window, or else one chosen from its values.
  std::optional<Window> window;
  ColorMap color_map = ColorMap::hot;
  /// The opacity over a slice or a projection, reached at a fifth of the window. In 3D the volume glows, with this
  /// opacity for each `TransferFunction::opacity_distance_mm` at the window's high end.
  double opacity = 0.5;

  bool operator==(const Fusion&) const = default;
};

/// Draws a volume as a fluorescence channel: light of one colour, which grows from none to full over the volume's
/// window. An unset window is that of `Metadata::channel`, or else is chosen from the values. The light of several
/// channels adds up, so red and green give yellow.
struct ChannelStyle {
  Color color{1, 1, 1};
  /// In 3D, the opacity for each `TransferFunction::opacity_distance_mm` of the scene at the window's high end. It
  /// grows with the square of the value's place in the window.
  double opacity = 0.05;
  /// The value's place in the window is raised to this power, from 0.1 to 10. Below 1, faint values show more.
  double gamma = 1;
  /// Which channel of a file this style is for, so that `lamina render` can load it. A renderer ignores it.
  std::optional<int> index;

  bool operator==(const ChannelStyle&) const = default;
};

/// The style with the channel's own colour.
[[nodiscard]] ChannelStyle style_of(const ChannelInfo& channel);

}  // namespace lamina
