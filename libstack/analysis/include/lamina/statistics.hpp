#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/label_maps.hpp"

// Measures labels; docs/labels.md defines each number. All functions are safe to call from any thread.
namespace lamina {

/// A label's size and place, on its map's own grid. Lengths are in LPS millimetres, or in voxels where
/// `Statistics::has_spacing` is false.
struct LabelShape {
  std::int64_t voxels = 0;
  double volume_mm3 = 0;
  Vec3 centroid_mm;
  /// The box along the patient's axes that encloses the voxels.
  Vec3 low_mm;
  Vec3 high_mm;
  /// A point inside the label and near its centroid, which may itself lie outside, as a ring's does.
  Vec3 inner_point_mm;
};

/// The shares of a label's volume, in percent, for which `DoseStatistics::covering` has the dose.
inline constexpr std::array dose_volume_percents{98, 95, 50, 5, 2};

struct DoseStatistics {
  /// D98, D95 and so on: the dose that so much of the volume gets at least.
  std::array<double, dose_volume_percents.size()> covering{};
  /// The cumulative dose-volume histogram: the share of the volume that gets at least i times `Statistics::dvh_step`.
  std::vector<double> volume_shares;
};

/// The rescaled values of the scan's voxels whose centres lie in a label, each weighted by its volume. NaN and
/// infinities are left out.
struct ValueStatistics {
  std::int64_t voxels = 0;
  double mean = 0;
  /// The standard deviation. As in NumPy, the variance is divided by the count, and not by one less.
  double deviation = 0;
  double min = 0;
  double max = 0;
  double median = 0;
  /// The greatest mean within a sphere of 1 ml that is centred on one of those voxels: SUVpeak, for a PET in SUV.
  std::optional<double> peak;
  std::optional<DoseStatistics> dose;
};

/// Distances between the centres of the boundary voxels of two labels, in both directions together.
struct SurfaceDistances {
  double mean_mm = 0;
  double hausdorff_95_mm = 0;
  double hausdorff_mm = 0;
};

/// How well a label agrees with its counterpart in `StatisticsOptions::reference`.
struct Agreement {
  double dice = 0;
  double reference_volume_mm3 = 0;
  /// Unset if one of the two has no voxel.
  std::optional<SurfaceDistances> distances;
};

struct LabelStatistics {
  LabelInfo info;
  LabelShape shape;
  /// Unset without a scan, and for a label that lies outside it.
  std::optional<ValueStatistics> values;
  /// Unset without a reference, and for a label that neither has.
  std::optional<Agreement> agreement;
};

struct Statistics {
  /// The labels that have a voxel, in ascending order. Labels with no voxel follow, if they have a name or the
  /// reference has them.
  std::vector<LabelStatistics> labels;
  /// The scan's modality and unit.
  std::string modality;
  std::string unit;
  bool has_spacing = true;
  /// The distance between the doses of a histogram; 0 without one.
  double dvh_step = 0;
  /// What may make the numbers mislead, such as a label that reaches outside the scan.
  std::vector<std::string> warnings;
};

struct StatisticsOptions {
  /// The stack whose values are measured, on any grid. Without it, only shapes are measured.
  std::optional<Stack> scan;
  /// A second segmentation to compare with, on any grid. Labels are paired by name if the two share a name, and
  /// otherwise by number.
  LabelMaps reference;
  /// Measures only these; see `choose_labels`.
  std::optional<std::vector<int>> labels;
  /// Whether to find `ValueStatistics::peak`. Unset, it is found for the modality "PT".
  std::optional<bool> peak;
  /// Whether the scan is a dose. Unset, it is a dose if its modality is "RTDOSE". A dose that is coarser than the
  /// labels is interpolated at their voxels.
  std::optional<bool> dose;
  /// The most threads to use; 0 stands for `usable_cores()`. The result does not depend on it.
  int threads = 0;
  std::stop_token stop;
};

/// Reads the stacks only during the call, and on the host. Throws `Unsupported` for colour voxels, and `Cancelled`.
[[nodiscard]] Statistics label_statistics(const LabelMaps& maps, const StatisticsOptions& options = {});

/// An aligned table of the main numbers, for a person.
[[nodiscard]] std::string to_table(const Statistics& statistics);
[[nodiscard]] std::string to_json(const Statistics& statistics);

/// The header and a row for each label. The columns are always the same, and a number that does not apply is empty.
[[nodiscard]] std::string to_csv(const Statistics& statistics);

/// The dose-volume histograms: a row for each dose, and for each label a column of percentages. Throws
/// `InvalidArgument` if the scan was no dose.
[[nodiscard]] std::string histograms_to_csv(const Statistics& statistics);

}  // namespace lamina
