#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/voxel.hpp"

namespace lamina {

/// The range of values shown from black to white: `level - width / 2` to `level + width / 2`.
struct Window {
  double width = 1;  ///< Above 0.
  double level = 0;

  bool operator==(const Window&) const = default;
};

/// The name and colour of one label of a label map.
struct LabelInfo {
  int label = 1;
  std::string name;
  std::optional<Rgb8> color;

  bool operator==(const LabelInfo&) const = default;
};

/// One channel of an image, such as one dye of a fluorescence microscope, and how its file says to show it.
struct ChannelInfo {
  /// Its place among the image's channels, from 0.
  int index = 0;
  /// May be empty.
  std::string name;
  Rgb8 color{255, 255, 255};
  /// The values from no light to full light. Unset, they are chosen from the voxels.
  std::optional<Window> window;

  bool operator==(const ChannelInfo&) const = default;
};

/// White for a lone channel; magenta and green for two; and for more, red, green, blue, white, cyan and so on.
[[nodiscard]] Rgb8 default_channel_color(int index, int count);

/// The channel's name, or "channel N" if it has none.
[[nodiscard]] std::string name_of(const ChannelInfo& channel);

/// What a stack's values mean. It holds nothing that identifies a patient by name.
struct Metadata {
  /// As DICOM spells it ("CT", "MR", "PT"), or empty if unknown.
  std::string modality;
  /// The unit of rescaled values ("HU", "Bq/ml"), or empty if unknown.
  std::string unit;
  /// The stored number, before rescaling, that marks voxels outside the field of view.
  std::optional<double> padding_value;
  /// The window that the scan's author chose, in rescaled values.
  std::optional<Window> window;
  /// Low values are meant to be shown white.
  bool inverted = false;
  /// DICOM's Frame of Reference UID. Stacks with the same non-empty value share one patient space.
  std::string frame_of_reference;
  /// Empty unless the stack is known to be a label map. Saving never interpolates a label map.
  std::vector<LabelInfo> labels;
  /// False if the file gave no spacing, or no orientation. Annotations then omit lengths, or the patient's sides.
  bool has_spacing = true;
  bool has_orientation = true;
  /// Set for a channel of an image that has several, and for any image from a microscope.
  std::optional<ChannelInfo> channel;

  /// Whether it is a channel with no place in a patient, and so has neither sides nor anatomical planes.
  [[nodiscard]] bool is_microscopy() const { return channel && !has_orientation; }

  bool operator==(const Metadata&) const = default;
};

}  // namespace lamina
