#include "layers.hpp"

#include <fmt/core.h>

#include "doubts.hpp"
#include "lamina/table_mask.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

Stack load_layer(const Input& input, const std::string& name) {
  Stack layer = input.load();
  if (layer.voxel_type() == VoxelType::rgb8) throw Unsupported(name + " is in colour; give one of numbers");
  input.print_notes();
  return layer;
}

// A session never opens a file by itself: its overlay is in the main input, or the user names it.
std::optional<Stack> load_overlay(const std::optional<InputChoice>& named,
                                  const std::optional<detail::SeriesChoice>& saved, const Input& main,
                                  const std::string& main_id, int threads) {
  if (named) return load_layer(open_as_saved(*named, saved ? &*saved : nullptr, threads), named->name);
  if (!saved) return std::nullopt;
  // The viewer lengthens the ids of a second input whose names and sizes are the first one's.
  const auto ending = [](const std::string& id) { return id.substr(std::min(id.find('-'), id.size())); };
  const std::optional<Input> input = ending(saved->id) == ending(main_id) ? main.with(*saved) : std::nullopt;
  if (!input)
    throw InvalidArgument("the session shows an overlay that is not in the scan; give its file with this flag");
  return load_layer(*input, "the session's overlay");
}

}  // namespace

Input open_as_saved(const InputChoice& choice, const detail::SeriesChoice* saved, int threads) {
  Input input(choice, threads);
  if (saved == nullptr || choice.series) return input;
  if (auto found = input.with({saved->id, choice.frame.value_or(saved->frame), choice.suv || saved->suv}))
    return *found;
  warn(fmt::format("the session was saved for a series that {} does not have", choice.name));
  return input;
}

Layers load_layers(const LayerArguments& arguments, const detail::Content* saved, const Input& input,
                   const Stack& stack, int threads) {
  const detail::Content content = saved != nullptr ? *saved : detail::Content{};
  Layers layers;
  const char* flag = "--mask";
  try {
    if (arguments.mask)
      layers.mask =
          load_layer(Input({.name = *arguments.mask, .series_flag = "a path to its files"}, threads), *arguments.mask);
    flag = "--labels";
    layers.labels = load_overlay(arguments.labels_choice(), content.labels, input, content.volume.id, threads);
    if (layers.labels && has_fractions(*layers.labels)) {
      warn("--labels: only whole numbers are labels, and this volume has others; --fuse shows any values");
    }
    flag = "--fuse";
    layers.fused = load_overlay(arguments.fuse_choice(), content.fused, input, content.volume.id, threads);
    flag = "--remove-table";
    if (arguments.remove_table || (content.remove_table && !arguments.mask)) layers.mask = table_mask(stack, threads);
    flag = "--scene";
    for (const Lasso& lasso : content.lassos) layers.mask = lasso_mask(stack, lasso, layers.mask, threads);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", flag, error.what()));
  }
  return layers;
}

}  // namespace lamina::cli
