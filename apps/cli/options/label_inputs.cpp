#include "options/label_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/load_labels.hpp"
#include "options/layers.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

// The end of a warning of an unknown label. It is empty if no label has a name.
std::string known_names(std::span<const LabelInfo> labels) {
  constexpr int most_listed = 5;
  std::string names;
  int count = 0;
  for (const LabelInfo& label : labels) {
    if (!label.name.empty() && ++count <= most_listed) names += (count == 1 ? "; the names are " : ", ") + label.name;
  }
  return count > most_listed ? fmt::format("{} and {} more", names, count - most_listed) : names;
}

// An export from a PACS holds a scan beside its segmentation. If the input's largest series is a scan, this chooses its
// one RT structure set or DICOM segmentation instead, or else warns.
InputChoice segmentation_in(const Input& input) {
  InputChoice choice = input.choice();
  if (choice.series || !input.catalog() || !is_dicom_scan(input.info())) return choice;
  std::vector<InputChoice> found;
  for (const std::filesystem::path& file : structure_sets_in(*input.catalog())) found.push_back({file});
  for (int series = 0; series < std::ssize(input.series()); ++series) {
    if (input.series()[series].modality == "SEG") found.push_back(input.with(series).choice());
  }
  if (found.size() == 1) return found.front();
  warn(fmt::format(
      "the labels are taken from a {} scan in {}; give the file of a segmentation, or show a scan with --fuse",
      input.info().modality, choice.display_name()));
  return choice;
}

}  // namespace

bool is_dicom_scan(const SeriesInfo& series) {
  return series.format == "DICOM" && (series.modality == "CT" || series.modality == "MR" || series.modality == "PT");
}

Input with_label_series(const Input& input) {
  const int series = input.catalog() && !input.choice().series ? default_label_series(*input.catalog()) : 0;
  return series > 0 ? input.with(series) : input;
}

void LabelInputs::add(const InputChoice& choice, const Input* scan) {
  if (!choice.is_url() && is_structure_set(choice.name)) return entries_.push_back({choice.name});
  Input input = with_label_series(Input(choice, threads_));
  if (scan != nullptr) {
    const InputChoice own = segmentation_in(input);
    if (own.name != input.choice().name) return entries_.push_back({own.name});
    if (own.series) input = input.with(*own.series);
  }
  add(scan != nullptr ? with_scan_spacing(*scan, input, threads_) : input);
}

bool LabelInputs::follows_frames_of(const Input& scan) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.input && matching_frame(*entry.input, scan); });
}

LabelMaps LabelInputs::load(const Input* scan, const std::optional<Stack>& stack) const {
  std::vector<LabelSource> sources;
  for (const auto& [name, input] : entries_) {
    if (!input) {
      sources.push_back({name});
      continue;
    }
    if (!input->catalog() && entries_.size() > 1) throw UsageError("the phantom cannot be joined with other labels");
    if (!input->catalog()) return {input->load()};
    const std::optional<int> frame = scan != nullptr ? matching_frame(*input, *scan) : std::nullopt;
    if (!frame && !input->choice().time && input->info().frames > 1)
      warn(fmt::format("{} has {} frames, and only one is used", input->choice().display_name(), input->info().frames));
    sources.push_back(
        {input->choice().display_name(), input->catalog(), input->choice().series, frame.value_or(input->frame())});
    if (input->choice().series || !is_mask_folder(*input->catalog())) input->print_warnings();
  }
  ProgressBar bar;
  LoadOptions loading{
      .threads = threads_, .map_large_files = true, .decoder_command = decoder_command(), .progress = bar.callback()};
  if (const std::optional<Input>& first = entries_.front().input) {
    const LoadOptions own = first->load_options();
    std::tie(loading.level, loading.box, loading.as_needed) = std::tie(own.level, own.box, own.as_needed);
  }
  const LabelResult result = load_labels(sources, {.scan = stack,
                                                   .patient_id = scan != nullptr ? scan->info().patient.id : "",
                                                   .table = table_,
                                                   .loading = loading});
  bar.clear();
  for (const std::string& warning : result.warnings) warn(warning);
  return result.maps;
}

void LabelInputs::add_files(FileSet& files) const {
  if (table_) files.add(*table_);
  for (const auto& [name, input] : entries_) input ? input->add_all_files(files) : files.add(name);
}

std::vector<int> chosen_labels(std::string_view flag, std::span<const LabelInfo> labels,
                               std::span<const std::string> selectors) {
  const LabelChoice choice = from_flag(flag, [&] { return choose_labels(labels, selectors); });
  for (const std::string& warning : choice.warnings) warn(fmt::format("{}: {}{}", flag, warning, known_names(labels)));
  return choice.labels;
}

}  // namespace lamina::cli
