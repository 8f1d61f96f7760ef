#pragma once

#include "lamina/figure.hpp"
#include "lamina/statistics.hpp"

// Decides what each panel of a figure shows.
namespace lamina::detail {

/// A scene, with the stacks that it shows.
struct Subject {
  Stack stack;
  Scene scene;
  Layers layers;
};

struct PanelPlan {
  /// Its content is never `automatic`.
  Panel panel;
  /// `resolved`, and at the panel's size.
  Scene scene;
  /// Such as "PET/CT", in a figure that has a fused stack.
  std::string modalities;
  /// The name of the channel that it shows alone, or "Merge" beside such panels.
  std::string channels;
  bool is_microscopy = false;

  [[nodiscard]] bool is_plane() const {
    return panel.kind >= Panel::Kind::axial && panel.kind <= Panel::Kind::sagittal;
  }
  [[nodiscard]] std::string title() const;

  /// A movie's camera as this panel uses it.
  [[nodiscard]] Camera moved_camera(Camera camera) const;

  /// Picks the stacks that this panel draws from those of the whole figure.
  [[nodiscard]] std::pair<Stack, Layers> stacks_of(const Stack& stack, const Layers& layers) const;
};

/// A channel that a scene shows.
struct ShownChannel {
  /// As `Panel::channel`.
  int place = 0;
  ChannelInfo info;
  Color color;
};

[[nodiscard]] std::vector<ShownChannel> shown_channels(const Subject& subject);

/// The visible labels, with their values in the PET if there is one, and else in the scan. A team has no values, as
/// each member has only a part of the scan.
[[nodiscard]] Statistics measure_for_figure(const Subject& subject, const Team* team);

/// The ratio of height to width at which the panels leave the least space unused.
[[nodiscard]] double panel_aspect(std::span<const Panel> panels, const Subject& subject);

/// `sizes` has each panel's size, and `labels` comes from `measure_for_figure`.
[[nodiscard]] std::vector<PanelPlan> plan_panels(const Figure& figure, std::span<const Size> sizes,
                                                 const Subject& subject, const Statistics& labels, Team* team);

}  // namespace lamina::detail
