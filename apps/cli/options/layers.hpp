#pragma once

#include "commands/commands.hpp"
#include "options/label_inputs.hpp"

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

  Layers layers;
  /// The labels that `layers` are compared with.
  LabelMaps reference;
  std::vector<Input> inputs;
  /// Those of the labels, and then those of the reference.
  std::vector<LabelInputs> label_inputs;
  /// The layers with as many time frames as the scan. `at_frame` reloads them.
  std::vector<std::pair<Layer, Input>> time_varying;
  std::vector<TimeVaryingVolume> time_varying_volumes;
  /// The first entries of `Layers::volumes` that are channels of the scan, and so share its mask.
  std::size_t further_channels = 0;

  /// `scan` has chosen the frame, and `scan_stack` is that frame.
  [[nodiscard]] Layers at_frame(const Input& scan, const Stack& scan_stack) const;

  void add_label_files(FileSet& files) const {
    for (const LabelInputs& labels : label_inputs) labels.add_files(files);
  }
};

/// As in the viewer, an overlay with as many frames or time points as the scan shows the same one. Unset for others.
[[nodiscard]] std::optional<int> matching_frame(const Input& overlay, const Input& main);

/// Opens the input. If `saved` is not null, it supplies the series, frame and SUV setting that no flag gives.
[[nodiscard]] Input open_with_session_defaults(const InputChoice& choice, const detail::SeriesChoice* saved,
                                               int threads);

/// Returns `layer` with the scan's --spacing if both have the same size. Otherwise warns, and returns it unchanged.
[[nodiscard]] Input with_scan_spacing(const Input& scan, const Input& layer, int threads);

/// The layers that the flags name, and those of a session if `saved` is not null. `stack` is from `input`.
[[nodiscard]] LoadedLayers load_layers(const LayerArguments& arguments, const detail::PaneContent* saved,
                                       const Input& input, const Stack& stack, int threads);

/// Adds `Layers::volumes`: the scan's channels after the first, and then each --volume. `styles` are the scene's,
/// and `frame_offsets` has that of each channel.
void load_volumes(LoadedLayers& loaded, const VolumeArguments& arguments, std::span<const int> frame_offsets,
                  const std::vector<VolumeStyle>& styles, const Input& input, int threads);

}  // namespace lamina::cli
