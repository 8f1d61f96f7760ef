#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/label_maps.hpp"
#include "options/input.hpp"

namespace lamina::cli {

/// Opened label arguments: label maps, folders of masks and RT structure sets, which load as one segmentation.
class LabelInputs {
 public:
  /// `table` is a file of names and colours.
  LabelInputs(std::optional<std::string> table, int threads) : table_(std::move(table)), threads_(threads) {}

  /// Opens the choice, unless it is a structure set. With a scan, it may take that scan's --spacing, and a folder of
  /// DICOM scans stands for the one segmentation among them.
  void add(const InputChoice& choice, const Input* scan);
  void add(const Input& input) { entries_.push_back({input.choice().name, input}); }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// Whether any has as many time frames as the scan, and so shows the same one.
  [[nodiscard]] bool follows_frames_of(const Input& scan) const;

  /// Prints the warnings. `stack` is the frame that `scan` has chosen. Both may be absent, but not for contours.
  [[nodiscard]] LabelMaps load(const Input* scan, const std::optional<Stack>& stack) const;

  void add_files(FileSet& files) const;

 private:
  struct Entry {
    std::string name;
    /// Unset for a structure set.
    std::optional<Input> input;
  };

  std::vector<Entry> entries_;
  std::optional<std::string> table_;
  int threads_;
};

/// Whether the series is a CT, an MR or a PET in DICOM, and so almost surely no label map.
[[nodiscard]] bool is_dicom_scan(const SeriesInfo& series);

/// The input, with the first label image of an OME-Zarr store chosen, unless a flag has chosen a series.
[[nodiscard]] Input with_label_series(const Input& input);

/// The labels that a flag's values choose, with a warning for each that is absent. Throws `UsageError`.
[[nodiscard]] std::vector<int> chosen_labels(std::string_view flag, std::span<const LabelInfo> labels,
                                             std::span<const std::string> selectors);

}  // namespace lamina::cli
