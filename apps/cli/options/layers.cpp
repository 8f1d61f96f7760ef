#include "options/layers.hpp"

#include <fmt/format.h>

#include "commands/sanity_checks.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/table_mask.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

Stack load_layer(const Input& input) {
  Stack layer = input.load();
  if (layer.voxel_type() == VoxelType::rgb8)
    throw Unsupported(input.choice().display_name() + " is in colour; give one of numbers");
  input.print_warnings();
  return layer;
}

// A session never opens a file by itself: its overlay is in the main input, or the user names it.
std::optional<Input> open_overlay(const std::optional<InputChoice>& named,
                                  const std::optional<detail::SeriesChoice>& saved, const Input& main,
                                  const std::string& main_id, int threads) {
  if (named)
    return with_scan_spacing(main, open_with_session_defaults(*named, saved ? &*saved : nullptr, threads), threads);
  if (!saved) return std::nullopt;
  // The viewer adds a suffix to the ids of a second input whose names and sizes equal the first input's.
  const auto suffix = [](const std::string& id) { return id.substr(std::min(id.find('-'), id.size())); };
  std::optional<Input> input = suffix(saved->id) == suffix(main_id) ? main.with(*saved) : std::nullopt;
  if (!input)
    throw InvalidArgument("the session shows an overlay that is not in the scan; give its file with this flag");
  return input;
}

void load_label_layers(LoadedLayers& loaded, const LayerArguments& arguments, const detail::PaneContent& saved,
                       const Input& input, const Stack& stack, int threads) {
  const std::vector<InputChoice> choices = arguments.labels_choices(input.choice());
  LabelInputs inputs(arguments.label_table, threads);
  if (saved.labels && choices.size() <= 1 && (choices.empty() || !is_structure_set(choices.front().name))) {
    const auto named = choices.empty() ? std::nullopt : std::optional(choices.front());
    inputs.add(open_overlay(named, saved.labels, input, saved.volume.id, threads).value());
  } else {
    for (const InputChoice& choice : choices) inputs.add(choice, &input);
  }
  if (inputs.empty()) return;
  loaded.layers.set_label_maps(loaded.label_inputs.emplace_back(inputs).load(&input, stack));
  const Stack labels = loaded.layers.labels.value();
  // Other types hold only whole numbers of 16 bits, unless they are rescaled.
  if (labels.pyramid() && labels.voxel_type() != VoxelType::float32) return;
  if (has_other_values_than_labels(overview_of(labels, labels.pyramid() ? 1 << 22 : INT64_MAX))) {
    warn(fmt::format(
        "--labels: only whole numbers are labels, up to {}, and this volume has others; --fuse shows any values",
        max_label));
  }
}

// Loads the stack or the mask of the next entry of `Layers::volumes`.
Stack load_volume_part(LoadedLayers& loaded, const Input& part, const Input& main, bool is_mask) {
  loaded.inputs.push_back(part);
  const bool is_time_varying = !part.choice().frame && matching_frame(part, main);
  if (is_time_varying) loaded.time_varying_volumes.push_back({loaded.layers.volumes.size(), part, is_mask});
  const Input shown = is_time_varying ? part.at_frame(matching_frame(part, main).value()) : part;
  if (is_mask) return load_layer(shown);
  Stack stack = shown.load();
  shown.print_warnings();
  return stack;
}

}  // namespace

std::optional<int> matching_frame(const Input& overlay, const Input& main) {
  if (main.frame_count() > 1 && overlay.frame_count() == main.frame_count()) return main.frame();
  if (main.info().times() == 1 || overlay.info().times() != main.info().times()) return std::nullopt;
  return overlay.info().frame_of(main.info().time_of(main.frame()), 0);
}

Input open_with_session_defaults(const InputChoice& choice, const detail::SeriesChoice* saved, int threads) {
  Input input(choice, threads);
  if (saved == nullptr || choice.series) return input;
  if (auto found =
          input.with({saved->id, choice.frame || choice.time ? input.frame() : saved->frame, choice.suv || saved->suv}))
    return *found;
  warn(fmt::format("the session was saved for a series that {} does not have", choice.display_name()));
  return input;
}

Input with_scan_spacing(const Input& scan, const Input& layer, int threads) {
  InputChoice choice = layer.choice();
  choice.spacing = scan.choice().spacing;
  if (!choice.spacing) return layer;
  if (layer.series()[layer.series_index()].extent == scan.series()[scan.series_index()].extent)
    return Input(choice, threads);
  warn(fmt::format("--spacing is not applied to {}, which has another size; the two may not line up",
                   choice.display_name()));
  return layer;
}

Layers LoadedLayers::at_frame(const Input& scan, const Stack& scan_stack) const {
  Layers result = layers;
  if (!label_inputs.empty() && label_inputs.front().follows_frames_of(scan)) {
    // The warnings are those of the first frame again.
    const MessageCapture silence;
    result.set_label_maps(label_inputs.front().load(&scan, scan_stack));
  }
  for (const auto& [layer, input] : time_varying) result.*layer = input.load(matching_frame(input, scan).value());
  for (const TimeVaryingVolume& part : time_varying_volumes) {
    const Stack stack = part.input.load(part.frame_offset ? scan.frame() + *part.frame_offset
                                                          : matching_frame(part.input, scan).value());
    if (part.is_mask) {
      result.volumes[part.index].mask = stack;
    } else {
      result.volumes[part.index].stack = stack;
    }
  }
  for (std::size_t i = 0; i < further_channels; ++i) result.volumes[i].mask = result.mask;
  return result;
}

LoadedLayers load_layers(const LayerArguments& arguments, const detail::PaneContent* saved, const Input& input,
                         const Stack& stack, int threads) {
  const detail::PaneContent content = saved != nullptr ? *saved : detail::PaneContent{};
  LoadedLayers loaded;
  Layers& layers = loaded.layers;
  const auto add_layer = [&](LoadedLayers::Layer layer, std::optional<Input> overlay) {
    if (!overlay) return;
    if (layer != &Layers::fused) overlay = overlay->as_labels();
    loaded.inputs.push_back(*overlay);
    const std::optional<int> frame = matching_frame(*overlay, input);
    if (frame) loaded.time_varying.emplace_back(layer, *overlay);
    layers.*layer = load_layer(frame ? overlay->at_frame(*frame) : *overlay);
  };
  const char* flag = "--mask";
  try {
    if (const auto mask = arguments.mask_choice(input.choice()))
      add_layer(&Layers::mask, with_scan_spacing(input, Input(*mask, threads), threads));
    flag = "--labels";
    load_label_layers(loaded, arguments, content, input, stack, threads);
    flag = "--reference";
    if (!arguments.reference.empty()) {
      LabelInputs& reference = loaded.label_inputs.emplace_back(arguments.label_table, threads);
      for (const InputChoice& choice : arguments.reference_choices(input.choice())) reference.add(choice, &input);
      loaded.reference = reference.load(&input, stack);
    }
    flag = "--fuse";
    add_layer(&Layers::fused,
              open_overlay(arguments.fuse_choice(input.choice()), content.fused, input, content.volume.id, threads));
    flag = "--remove-table";
    if (arguments.remove_table || (content.remove_table && !arguments.mask)) layers.mask = table_mask(stack, threads);
    flag = "--scene";
    for (const Lasso& lasso : content.lassos)
      layers.mask = lasso_mask(overview_of(stack, max_overview_voxels), lasso, layers.mask, threads);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", flag, error.what()));
  }
  // Only this frame's mask has the lasso cuts, so it must not be reloaded for other frames.
  if (!content.lassos.empty())
    std::erase_if(loaded.time_varying, [](const auto& entry) { return entry.first == &Layers::mask; });
  return loaded;
}

void load_volumes(LoadedLayers& loaded, const VolumeArguments& arguments, std::span<const int> frame_offsets,
                  const std::vector<VolumeStyle>& styles, const Input& input, int threads) {
  std::vector<VolumeLayer>& volumes = loaded.layers.volumes;
  loaded.further_channels = arguments.further_channels();
  for (std::size_t i = 1; i < frame_offsets.size(); ++i) {
    loaded.time_varying_volumes.push_back({volumes.size(), input, false, frame_offsets[i]});
    volumes.push_back({input.load(input.frame() + frame_offsets[i]), loaded.layers.mask});
  }
  const auto open = [&](const InputChoice& choice) {
    return with_scan_spacing(input, Input(choice, threads), threads);
  };
  for (const VolumeArgument& volume : arguments.volumes) {
    const char* flag = "--volume";
    try {
      const Input source = open(volume.choice(input.choice()));
      const bool is_label_map = styles.at(volumes.size()).labels.has_value();
      VolumeLayer layer{load_volume_part(loaded, is_label_map ? source.as_labels() : source, input, false), {}};
      flag = "--volume-mask";
      if (const auto mask = volume.mask_choice(input.choice()))
        layer.mask = load_volume_part(loaded, open(*mask).as_labels(), input, true);
      volumes.push_back(std::move(layer));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", flag, error.what()));
    }
  }
}

}  // namespace lamina::cli
