#include "batch/series_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "batch/case_patterns.hpp"
#include "batch/gallery.hpp"
#include "lamina/detail/ascii.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "mapped_files.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

bool looks_like_mask(const SeriesInfo& info) {
  const std::string name = detail::lower_case(info.description);
  const auto is_in_name = [&](const char* word) { return name.find(word) != std::string::npos; };
  return !info.labels.empty() ||
         (info.modality.empty() && std::ranges::any_of(std::array{"mask", "seg", "label"}, is_in_name));
}

}  // namespace

void LoadedSeries::check_files_are_intact() const {
  // Truncation within a file's last page raises no SIGBUS, so compare the sizes too.
  std::optional<std::filesystem::path> damaged = files.find_truncated();
  for (const std::filesystem::path& file : failed_mappings_since(earlier_failed_mappings)) {
    // The file may belong to the series being prefetched. A deleted file cannot be identified, so it counts as ours.
    if (std::error_code ignored; !damaged) damaged = exists(file, ignored) ? files.find(file) : file;
  }
  if (damaged) {
    throw FileError(fmt::format("{} was cut short or became unreadable while in use; try again once it is whole",
                                damaged->string()));
  }
}

double run_and_record(SeriesResult& result, const std::function<void()>& work) {
  const detail::Stopwatch clock;
  const MessageCapture notes;
  try {
    work();
  } catch (const std::bad_alloc&) {
    result.error = "out of memory";
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  result.warnings.insert(result.warnings.end(), notes.lines.begin(), notes.lines.end());
  return clock.ms();
}

std::optional<LoadedSeries> SeriesLoader::next() {
  if (current_ == nullptr) current_ = take_study_();
  if (current_ == nullptr) return std::nullopt;
  // A session suits one scan at best. A warning on each of the others would hide the warnings that matter.
  if (job_.session_content() != nullptr && current_->study->has_others && !std::exchange(has_warned_of_session_, true))
    warn("the session was saved with one scan, so its view and cuts may not fit every study");
  LoadedSeries loaded{.pending = current_, .earlier_failed_mappings = failed_mapping_count()};
  loaded.result.load_ms = run_and_record(loaded.result, [&] {
    if (!input_) open(*loaded.pending->study);
    const std::size_t index = next_index_++;
    loaded.is_only_series = series_.size() == 1;
    loaded.is_last = next_index_ == series_.size() + damaged_file_errors_.size();
    if (index >= series_.size()) throw FileError(damaged_file_errors_[index - series_.size()]);
    const SeriesInfo& info = input_->series()[series_[index]];
    loaded.result.series = arguments_.input.series.value_or(shares_catalog_ ? index : series_[index]);
    loaded.result.description = info.description;
    loaded.result.modality = info.modality;
    loaded.result.size = {info.extent.width, info.extent.height, info.extent.depth};
    const Input input = input_->with(series_[index]);
    input.add_series_files(loaded.files);
    loaded.scan = job_.load(input, layers_, !loaded.pending->study->has_others);
    loaded.scan->loaded_layers.add_label_files(loaded.files);
    for (const Input& layer : loaded.scan->loaded_layers.inputs) layer.add_series_files(loaded.files);
  });
  if (loaded.is_last) {
    input_.reset();
    current_ = nullptr;
  }
  return loaded;
}

void SeriesLoader::open(const Study& study) {
  InputChoice choice = job_.input_choice();
  choice.name = study.input;
  layers_ = for_case(arguments_.layers, study);
  if (std::error_code ignored; std::filesystem::is_directory(study.input, ignored)) {
    std::vector<std::string> inner = layers_.input_names();
    std::erase_if(
        inner, [&](const std::string& name) { return !is_within(name, study.input) || is_within(study.input, name); });
    // --series counts as `lamina info` does, and so counts the overlays too.
    if (choice.series) inner.clear();
    choice.is_ignored = [inner](const std::filesystem::path& file) {
      return is_gallery_file(file) ||
             std::ranges::any_of(inner, [&](const std::string& name) { return is_within(file, name); });
    };
  }
  // A session's window suits only the frame and the unit that the session showed.
  if (const detail::PaneContent* saved = job_.session_content()) {
    choice.suv = choice.suv || saved->volume.suv;
    choice.frame = choice.frame.value_or(saved->volume.frame);
  }
  const std::optional<int> only = choice.series;
  const bool is_known = study.catalog && only.value_or(0) < std::ssize(study.series);
  if (is_known) choice.series = study.series[only.value_or(0)];
  const Input& input = input_.emplace(choice, arguments_.speed.threads, is_known ? study.catalog : std::nullopt);
  next_index_ = 0;
  damaged_file_errors_.clear();
  series_ = only ? std::vector{input.series_index()} : study.series;
  shares_catalog_ = !study.series.empty();
  if (!series_.empty()) return;
  for (int i = 0; i < std::ssize(input.series()); ++i) series_.push_back(i);
  leave_out_overlays(study);
  for (const SkippedFile& file : input.skipped()) {
    if (has_volume_extension(file.path)) damaged_file_errors_.push_back(file.message());
  }
}

// Masks beside a scan, and the series that an overlay takes from the study's own folder, are no scans.
void SeriesLoader::leave_out_overlays(const Study& study) {
  const auto is_study = [&](const std::string& name) {
    return is_within(name, study.input) && is_within(study.input, name);
  };
  const auto is_overlay = [&](int series) {
    if (layers_.fuse && is_study(*layers_.fuse) && series == layers_.fuse_series) return true;
    if (std::ranges::any_of(layers_.labels, is_study) && series == layers_.labels_series) return true;
    return (layers_.mask || !layers_.labels.empty()) && looks_like_mask(input_.value().series()[series]);
  };
  if (!std::ranges::all_of(series_, is_overlay)) std::erase_if(series_, is_overlay);
}

}  // namespace lamina::cli
