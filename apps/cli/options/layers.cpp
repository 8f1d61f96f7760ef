#include "options/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "lamina/load_labels.hpp"
#include "lamina/table_mask.hpp"
#include "options/session_inputs.hpp"
#include "program.hpp"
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

// Whether any value is not a whole number, or is above `max_label`. Reads only one voxel in 16.
bool has_other_values_than_labels(const Stack& stack) {
  const Snapshot snapshot = stack.snapshot();
  const auto [width, height, depth] = snapshot.extent();
  for (int z = 0; z < depth; ++z) {
    for (int y = z % 4; y < height; y += 4) {
      for (int x = y / 4 % 4; x < width; x += 4) {
        const double value = snapshot.value({x, y, z});
        if (value > std::floor(value) || value > max_label) return true;
      }
    }
  }
  return false;
}

void warn_of_other_overlay(std::string_view flag, const std::string& name, std::string_view noun) {
  warn(fmt::format("{}: {} is not the {} that the session was saved with", flag, name, noun));
}

// A session never opens a file by itself: its overlay is in the main input, or the user names it.
std::optional<Input> open_overlay(const std::optional<InputChoice>& named,
                                  const std::optional<detail::SeriesChoice>& saved, const Input& main,
                                  const std::string& main_id, int threads) {
  if (named)
    return with_scan_spacing(main, open_with_session_defaults(*named, saved ? &*saved : nullptr, threads), threads);
  if (!saved) return std::nullopt;
  std::optional<Input> input = overlay_in(main, *saved, main_id);
  if (!input)
    throw InvalidArgument("the session shows an overlay that is not in the scan; give its file with this flag");
  return input;
}

void load_label_layers(LoadedLayers& loaded, const LayerArguments& arguments, const Input& input, const Stack& stack,
                       int threads) {
  const detail::PaneContent& saved = loaded.content;
  std::vector<InputChoice> choices = arguments.labels_choices(input.choice());
  if (const auto contours = saved.labels && choices.empty() ? saved_contours_in(input, saved.labels->id) : std::nullopt)
    choices.push_back(*contours);
  LabelInputs inputs(arguments.label_table, threads);
  std::optional<Input> only;
  if (saved.labels && choices.size() <= 1 && (choices.empty() || !is_structure_set(choices.front().name))) {
    const auto named = choices.empty() ? std::nullopt : std::optional(choices.front());
    only = open_overlay(named, saved.labels, input, saved.volume.id, threads);
    inputs.add(only.value());
  } else {
    for (const InputChoice& choice : choices) inputs.add(choice, &input);
  }
  if (inputs.empty()) return;
  const LabelMaps maps = loaded.label_inputs.emplace_back(inputs).load(&input, stack);
  loaded.layers.set_label_maps(maps);
  if (saved.labels && loaded.checks_session && !are_saved_labels(saved.labels->id, maps, choices, only))
    warn_of_other_overlay("--labels", (only ? only->choice() : choices.front()).display_name(), "segmentation");
  const Stack& labels = maps.front();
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

// Loads one of a session's further fused volumes, from the --volume that names it or else from the scan's input.
VolumeLayer load_saved_volume(LoadedLayers& loaded, const VolumeArgument& volume, const detail::SeriesChoice& saved,
                              const Input& main, int threads) {
  const auto named = volume.input.empty() ? std::nullopt : std::optional(volume.choice(main.choice()));
  const Input source = open_overlay(named, saved, main, loaded.content.volume.id, threads).value();
  if (loaded.checks_session && !source.is_saved_as(saved.id))
    warn_of_other_overlay("--volume", source.choice().display_name(), "fused volume");
  const Stack stack = load_volume_part(loaded, source, main, false);
  loaded.saved_sources.push_back({saved.id, source, stack});
  return {stack};
}

std::optional<Stack> load_region_source(const LoadedLayers& loaded, const std::optional<detail::RegionChoice>& region,
                                        const Input& main) {
  if (!region) return std::nullopt;
  const detail::SeriesChoice& saved = region->source;
  for (const auto& [id, input, stack] : loaded.saved_sources) {
    if (id != saved.id) continue;
    return input.frame() == saved.frame && input.choice().suv == saved.suv ? stack : input.with_values_of(saved).load();
  }
  if (const std::optional<Input> input = overlay_in(main, saved, loaded.content.volume.id)) return input->load();
  throw InvalidArgument("the session's region was grown on a series that is neither in the scan nor fused with it");
}

}  // namespace

std::optional<int> matching_frame(const Input& overlay, const Input& main) {
  if (main.info().frames > 1 && overlay.info().frames == main.info().frames) return main.frame();
  if (main.info().times() == 1 || overlay.info().times() != main.info().times()) return std::nullopt;
  return overlay.info().frame_of(main.info().time_of(main.frame()), 0);
}

Input with_fused_series(const Input& scan, const Input& fused) {
  const std::vector<SeriesInfo>& series = fused.series();
  if (fused.choice().series || series.size() == 1 || scan.info().uid.empty() || fused.info().uid != scan.info().uid)
    return fused;
  const auto is_other_pet = [&](const SeriesInfo& one) { return one.modality == "PT" && one.uid != scan.info().uid; };
  if (std::ranges::count_if(series, is_other_pet) == 1)
    return fused.with(static_cast<int>(std::ranges::find_if(series, is_other_pet) - series.begin()));
  warn("--fuse: the scan is fused with itself; --fuse-series picks another series");
  return fused;
}

Input with_scan_spacing(const Input& scan, const Input& layer, int threads) {
  InputChoice choice = layer.choice();
  choice.spacing = scan.choice().spacing;
  if (!choice.spacing) return layer;
  if (layer.info().extent == scan.info().extent) return Input(choice, threads);
  warn(fmt::format("--spacing is not applied to {}, which has another size; the two may not line up",
                   choice.display_name()));
  return layer;
}

Stack LoadedLayers::arrange(const Input& scan, const Stack& scan_stack, int threads) {
  const detail::PaneLayers pane = naming_flag("--scene", [&] {
    unarranged = {scan_stack, layers, load_region_source(*this, content.region, scan),
                  load_region_source(*this, content.region_cut, scan)};
    return detail::PaneBuilder(threads).build(content, *unarranged);
  });
  layers = pane.layers;
  cuts = pane.cuts;
  return pane.stack;
}

detail::PaneLayers LoadedLayers::at_frame(const Input& scan, const Stack& scan_stack, int threads) const {
  detail::PaneStacks stacks = unarranged.value();
  stacks.volume = scan_stack;
  Layers& result = stacks.layers;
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
  return detail::PaneBuilder(threads).build(content, stacks);
}

LoadedLayers load_layers(const LayerArguments& arguments, const detail::PaneContent* saved, bool checks_session,
                         const Input& input, const Stack& stack, int threads) {
  LoadedLayers loaded{.checks_session = checks_session};
  const detail::PaneContent& content = loaded.content = saved != nullptr ? *saved : detail::PaneContent{};
  loaded.saved_sources.push_back({content.volume.id, input, stack});
  Layers& layers = loaded.layers;
  const auto add_layer = [&](LoadedLayers::Layer layer, Input overlay) {
    if (layer != &Layers::fused) overlay = overlay.as_labels();
    loaded.inputs.push_back(overlay);
    const std::optional<int> frame = matching_frame(overlay, input);
    if (frame) loaded.time_varying.emplace_back(layer, overlay);
    const Input shown = frame ? overlay.at_frame(*frame) : overlay;
    const Stack own = (layers.*layer).emplace(load_layer(shown));
    if (layer != &Layers::fused || !content.fused) return;
    loaded.saved_sources.push_back({content.fused->id, shown, own});
    if (checks_session && !shown.is_saved_as(content.fused->id))
      warn_of_other_overlay("--fuse", shown.choice().display_name(), "fused volume");
  };
  const char* flag = "--mask";
  try {
    if (const auto mask = arguments.mask_choice(input.choice()))
      add_layer(&Layers::mask, with_scan_spacing(input, Input(*mask, threads), threads));
    flag = "--labels";
    load_label_layers(loaded, arguments, input, stack, threads);
    flag = "--reference";
    if (!arguments.reference.empty()) {
      LabelInputs& reference = loaded.label_inputs.emplace_back(arguments.label_table, threads);
      for (const InputChoice& choice : arguments.reference_choices(input.choice())) reference.add(choice, &input);
      loaded.reference = reference.load(&input, stack);
    }
    flag = "--fuse";
    const std::optional<Input> fused =
        open_overlay(arguments.fuse_choice(input.choice()), content.fused, input, content.volume.id, threads);
    if (fused) add_layer(&Layers::fused, content.fused ? *fused : with_fused_series(input, *fused));
    flag = "--remove-table";
    if (arguments.remove_table || (content.remove_table && !arguments.mask)) layers.mask = table_mask(stack, threads);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", flag, error.what()));
  }
  return loaded;
}

void load_volumes(LoadedLayers& loaded, const VolumeArguments& arguments, std::span<const int> frame_offsets,
                  const std::vector<VolumeStyle>& styles, const Input& input, int threads) {
  std::vector<VolumeLayer>& volumes = loaded.layers.volumes;
  loaded.content.more_channels.resize(arguments.further_channels());
  for (std::size_t i = 1; i < frame_offsets.size(); ++i) {
    loaded.time_varying_volumes.push_back({volumes.size(), input, false, frame_offsets[i]});
    volumes.push_back({input.load(input.frame() + frame_offsets[i])});
  }
  const auto open = [&](const InputChoice& choice) {
    return with_scan_spacing(input, Input(choice, threads), threads);
  };
  const std::vector<detail::SeriesChoice>& more_fused = loaded.content.more_fused;
  const auto load = [&](std::size_t i) -> VolumeLayer {
    if (i < more_fused.size()) return load_saved_volume(loaded, arguments.volumes[i], more_fused[i], input, threads);
    const Input source = open(arguments.volumes[i].choice(input.choice()));
    const bool is_label_map = styles.at(arguments.further_channels() + i).labels.has_value();
    return {load_volume_part(loaded, is_label_map ? source.as_labels() : source, input, false)};
  };
  for (std::size_t i = 0; i < arguments.volumes.size(); ++i) {
    // `arrange` adds the region.
    if (loaded.content.region && i == more_fused.size()) continue;
    const VolumeArgument& volume = arguments.volumes[i];
    const char* flag = "--volume";
    try {
      VolumeLayer layer = load(i);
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
