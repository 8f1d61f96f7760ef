#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/input_flags.hpp"
#include "options/volume_flags.hpp"

namespace lamina::cli {

/// The flags that name the mask, the label map, the fused scan, and further channels and volumes.
struct LayerArguments {
  std::optional<std::string> mask;
  bool remove_table = false;
  std::vector<std::string> labels;
  std::optional<int> labels_series;
  std::optional<std::string> label_table;
  std::vector<std::string> reference;
  std::optional<std::string> fuse;
  std::optional<int> fuse_series;
  bool fuse_suv = false;
  VolumeArguments volumes;

  /// Calls `visit` with each file, folder or URL of a volume that these flags name. It may change the name.
  template <class Visit>
  void for_each_name(const Visit& visit) {
    if (mask) visit(*mask);
    for (std::string& name : labels) visit(name);
    if (fuse) visit(*fuse);
    for (std::string& name : reference) visit(name);
    for (VolumeArgument& volume : volumes.volumes) {
      visit(volume.input);
      if (volume.flags.contains("--volume-mask")) visit(volume.flags.at("--volume-mask"));
    }
  }

  [[nodiscard]] std::vector<std::string> input_names() const;

  /// These say how to open each flag's inputs, which are read the way that `scan` is.
  [[nodiscard]] std::optional<InputChoice> mask_choice(const InputChoice& scan) const;
  [[nodiscard]] std::vector<InputChoice> labels_choices(const InputChoice& scan) const;
  [[nodiscard]] std::vector<InputChoice> reference_choices(const InputChoice& scan) const;
  [[nodiscard]] std::optional<InputChoice> fuse_choice(const InputChoice& scan) const;

  /// Reads the table, so that a mistake in it shows once, and before a long load.
  void check_label_table() const;
};

}  // namespace lamina::cli
