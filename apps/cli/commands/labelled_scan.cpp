#include "commands/labelled_scan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "options/layers.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

LabelledScan load_labelled_scan(const LabelledScanArguments& arguments) {
  // A mistake in a selector shows before the long load.
  from_flag("--only-labels", [&] { return choose_labels({}, arguments.selectors); });
  LabelledScan loaded;
  const LayerArguments& layers = arguments.layers;
  layers.check_label_table();
  std::optional<Input> input;
  if (!layers.labels.empty()) {
    loaded.scan = input.emplace(arguments.input, arguments.threads).load();
    input->print_warnings();
    if (const SeriesInfo& info = input->info(); info.channel_count() > 1 && !arguments.input.frame)
      note(fmt::format("measured the first of {} channels; --frame {} takes the next", info.channel_count(),
                       info.frame_of(info.time_of(input->frame()), 1)));
    input->add_all_files(loaded.files);
  }
  const auto load = [&](const char* flag, const std::vector<InputChoice>& choices, const std::optional<Stack>& grid) {
    return naming_flag(flag, [&] {
      LabelInputs inputs(layers.label_table, arguments.threads);
      for (const InputChoice& choice : choices) inputs.add(choice, input ? &*input : nullptr);
      inputs.add_files(loaded.files);
      return inputs.load(input ? &*input : nullptr, grid);
    });
  };
  loaded.labels = input ? load("--labels", layers.labels_choices(arguments.input), loaded.scan)
                        : load("INPUT", {arguments.input}, {});
  if (const Metadata own = loaded.labels.front().metadata(); !input && own.labels.empty() && !own.modality.empty()) {
    throw InvalidArgument(
        fmt::format("this is a {} scan, and no label map; give --labels, or for a surface --isovalue", own.modality));
  }
  if (!layers.reference.empty())
    loaded.reference =
        load("--reference", layers.reference_choices(arguments.input), loaded.scan.value_or(loaded.labels.front()));
  if (arguments.selectors.empty()) return loaded;

  // A label that only the reference has can be chosen too.
  std::vector<LabelInfo> known = labels_in(loaded.labels);
  const std::size_t own_count = known.size();
  for (const LabelInfo& label : labels_in(loaded.reference)) {
    const auto is_same = [&](const LabelInfo& own) {
      return own.label == label.label || (!own.name.empty() && own.name == label.name);
    };
    if (std::ranges::none_of(std::span(known).first(own_count), is_same)) known.push_back(label);
  }
  loaded.chosen = chosen_labels("--only-labels", known, arguments.selectors);
  return loaded;
}

}  // namespace lamina::cli
