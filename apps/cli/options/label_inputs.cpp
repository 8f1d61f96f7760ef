#include "options/label_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/load_labels.hpp"
#include "options/layers.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {

void LayerArguments::check_label_table() const {
  if (label_table) naming_flag("--label-table", [&] { return read_label_table(*label_table); });
}

void LabelInputs::add(const InputChoice& choice, const Input* scan) {
  if (!choice.is_url() && is_structure_set(choice.name)) return entries_.push_back({choice.name});
  const Input input(choice, threads_);
  add(scan != nullptr ? with_scan_spacing(*scan, input, threads_) : input);
}

bool LabelInputs::follows_frames_of(const Input& scan) const {
  return std::ranges::any_of(
      entries_, [&](const Entry& entry) { return entry.input && has_matching_frames(*entry.input, scan); });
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
    const bool follows_scan = scan != nullptr && has_matching_frames(*input, *scan);
    if (!follows_scan && input->frame_count() > 1)
      warn(fmt::format("{} has {} frames, and only one is used", input->choice().display_name(), input->frame_count()));
    sources.push_back({input->choice().display_name(), input->catalog(), input->choice().series,
                       follows_scan ? scan->frame() : input->frame()});
    if (input->choice().series || !is_mask_folder(*input->catalog())) input->print_warnings();
  }
  ProgressBar bar;
  const LabelResult result = load_labels(sources, {.scan = stack,
                                                   .table = table_,
                                                   .loading = {.threads = threads_,
                                                               .map_large_files = true,
                                                               .decoder_command = decoder_command(),
                                                               .progress = bar.callback()}});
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
  for (const std::string& warning : choice.warnings) warn(fmt::format("{}: {}", flag, warning));
  return choice.labels;
}

}  // namespace lamina::cli
