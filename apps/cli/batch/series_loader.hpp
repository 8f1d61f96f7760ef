#pragma once

#include <functional>
#include <optional>

#include "batch/study_record.hpp"
#include "commands/render_job.hpp"

namespace lamina::cli {

/// A study that this run must draw.
struct PendingStudy {
  const Study* study;
  std::string fingerprint;
  /// Its place among the studies that the progress bar counts.
  std::int64_t number = 0;
};

/// A series that `SeriesLoader` has loaded for rendering, or the error that prevented that.
struct LoadedSeries {
  const PendingStudy* pending = nullptr;
  SeriesResult result;
  /// Unset after an error.
  std::optional<LoadedScan> scan;
  /// The files of the scan and its overlays.
  FileSet files;
  /// `failed_mapping_count()` before the load.
  std::size_t earlier_failed_mappings = 0;
  /// Which back end rendered the series, and why.
  std::string backend;
  /// Whether this is the only series of its study, and whether it is the last.
  bool is_only_series = true;
  bool is_last = true;

  /// Throws `FileError` if a mapped file was truncated or became unreadable, and so was read as zeros.
  void check_files_are_intact() const;
};

/// Runs `work`, stores its warnings and any exception's message in `result`, and returns the milliseconds it took.
double run_and_record(SeriesResult& result, const std::function<void()>& work);

/// Loads each series of the studies in order. For one thread at a time. The constructor's arguments must outlive it.
class SeriesLoader {
 public:
  /// `take_study` gives the next study, which must outlive its series, or null after the last.
  SeriesLoader(const RenderArguments& arguments, const RenderJob& job, std::function<const PendingStudy*()> take_study)
      : arguments_(arguments), job_(job), take_study_(std::move(take_study)) {}

  /// Returns nothing after the last series.
  [[nodiscard]] std::optional<LoadedSeries> next();

 private:
  void open(const Study& study);
  void leave_out_overlays(const Study& study);

  const RenderArguments& arguments_;
  const RenderJob& job_;
  std::function<const PendingStudy*()> take_study_;
  const PendingStudy* current_ = nullptr;
  std::optional<Input> input_;
  /// The current study's own overlays.
  LayerArguments layers_;
  // `next` returns the current study's series first, and then one error for each damaged file.
  std::vector<int> series_;
  /// Whether `series_` are the study's share of a folder that has several studies.
  bool shares_catalog_ = false;
  std::vector<std::string> damaged_file_errors_;
  std::size_t next_index_ = 0;
  bool has_warned_of_session_ = false;
};

}  // namespace lamina::cli
