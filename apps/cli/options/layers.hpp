#pragma once

#include "lamina/detail/pane_layers.hpp"
#include "options/label_inputs.hpp"
#include "options/layer_flags.hpp"

namespace lamina::cli {

/// The mask, label map, fused scan, channels and volumes of one scan, loaded for its current time frame.
struct LoadedLayers {
  using Layer = std::optional<Stack> Layers::*;

  /// A stack or a mask of `Layers::volumes` that changes with the scan's time frame.
  struct TimeVaryingVolume {
    std::size_t index;
    Input input;
    bool is_mask = false;
    /// Set for a channel of the scan: what is added to the scan's frame.
    std::optional<int> frame_offset;
  };

  /// What was loaded for one of a session's ids.
  struct SavedSource {
    std::string id;
    Input input;
    Stack stack;
  };

  /// As they were loaded, until `arrange` puts them where the session's pane has them.
  Layers layers;
  /// The session's cuts through the overlays, which are applied to `layers` only for drawing.
  detail::OverlayCuts cuts;
  /// The labels that `layers` are compared with.
  LabelMaps reference;
  std::vector<Input> inputs;
  /// The inputs of the labels, and then the inputs of the reference.
  std::vector<LabelInputs> label_inputs;
  /// The layers with as many time frames as the scan. `at_frame` reloads them.
  std::vector<std::pair<Layer, Input>> time_varying;
  std::vector<TimeVaryingVolume> time_varying_volumes;
  /// What the session's pane shows, if there is a session. It lists as many channels as were loaded.
  detail::PaneContent content;
  /// Whether to warn of an overlay that is not the one that the session was saved with.
  bool checks_session = true;
  /// The stacks as they were before `arrange`.
  std::optional<detail::PaneStacks> unarranged;
  /// The series that a session's region may have been grown on.
  std::vector<SavedSource> saved_sources;

  /// Moves, straightens and cuts the scan and `layers` as `content` says, and adds the region. Returns the scan.
  [[nodiscard]] Stack arrange(const Input& scan, const Stack& scan_stack, int threads);
  /// Another frame, arranged alike. `scan` has chosen the frame, and `scan_stack` is that frame.
  [[nodiscard]] detail::PaneLayers at_frame(const Input& scan, const Stack& scan_stack, int threads) const;

  void add_label_files(FileSet& files) const {
    for (const LabelInputs& labels : label_inputs) labels.add_files(files);
  }
};

/// As in the viewer, an overlay with as many frames or time points as the scan shows the same one. Unset for others.
[[nodiscard]] std::optional<int> matching_frame(const Input& overlay, const Input& main);

/// The input of --fuse. If its default series is the scan itself, its one PET series is chosen instead.
[[nodiscard]] Input with_fused_series(const Input& scan, const Input& fused);

/// Returns `layer` with the scan's --spacing if both have the same size. Otherwise warns, and returns it unchanged.
[[nodiscard]] Input with_scan_spacing(const Input& scan, const Input& layer, int threads);

/// The layers that the flags name, and those of a session if `saved` is not null. `stack` is from `input`.
[[nodiscard]] LoadedLayers load_layers(const LayerArguments& arguments, const detail::PaneContent* saved,
                                       bool checks_session, const Input& input, const Stack& stack, int threads);

/// Adds `Layers::volumes`: the scan's channels after the first, and then each of `arguments.volumes`. `styles` are the
/// scene's, and `frame_offsets` are as in `LoadedScan`.
void load_volumes(LoadedLayers& loaded, const VolumeArguments& arguments, std::span<const int> frame_offsets,
                  const std::vector<VolumeStyle>& styles, const Input& input, int threads);

}  // namespace lamina::cli
