#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io_job.hpp"
#include "lamina/detail/label_runs.hpp"
#include "lamina/io.hpp"

namespace lamina::detail {

class SliceSources;

/// One volume or time series of any format: its description, its files, and the function that loads it.
struct Series {
  SeriesInfo info;
  /// An error from `load` is reported with the first file's path.
  std::vector<std::filesystem::path> files;
  std::function<LoadResult(const LoadOptions&, IoJob&)> load;
  /// Listed after the main scans, however large: a localizer, a screenshot or a segmentation.
  bool is_secondary = false;
  std::string why_no_suv = "it is not DICOM PET";
  /// Set if `load` can give `overlap_warning`. Returns each label whole, on the grid of the stack that `load` gives.
  std::function<std::map<int, Runs>(const LoadOptions&, IoJob&)> load_runs;
  /// Null for other formats than DICOM.
  std::shared_ptr<SliceSources> dicom;
};

inline constexpr const char* no_spacing_warning = "the file does not state its voxel size; 1 mm stands in for it";
inline constexpr const char* no_slice_distance_warning =
    "the file does not state the distance between its slices; the width of a pixel stands in for it";
inline constexpr const char* no_thickness_warning =
    "the only slice does not state its thickness; 1 mm stands in for it";
inline constexpr const char* overlap_warning = "segments overlap; there the one with the higher number shows";
inline constexpr const char* no_orientation_warning =
    "the file states no patient orientation, so left and right may be swapped";

/// The placement of a geometry that a file states. If that is impossible, throws a `FileError` that begins with
/// `subject`.
[[nodiscard]] Placement checked_placement(const Geometry& geometry, Extent extent, std::string_view subject = "has");

/// Says where slices are tilted, unevenly spaced or missing.
[[nodiscard]] std::vector<std::string> placement_warnings(const Placement& placement);

/// Rebuilds the stack without the slices whose entry in `failures` is not empty, and warns of them, as a blank slice
/// would pass for anatomy. Throws `FileError` if all slices failed.
void drop_failed_slices(LoadResult& result, const std::vector<std::filesystem::path>& files,
                        const std::vector<std::string>& failures);

/// Makes the series report and load with this spacing. Warns if that rescales a spacing that the file states.
void override_spacing(Series& series, const Vec3& spacing_mm);

}  // namespace lamina::detail
