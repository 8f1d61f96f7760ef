// `lamina convert`: writes a scan in another file format, and on another grid if asked.
#include "commands/convert.hpp"

#include <algorithm>

#include "commands/volume_output.hpp"
#include "lamina/cores.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/save.hpp"
#include "options/input.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

Stack load_like(const InputChoice& choice, const ConvertArguments& arguments) {
  return naming_flag("--like", [&] {
    const Input like(choice, arguments.threads);
    check_is_kept("OUT", arguments.output, like);
    like.print_default_series();
    return like.load();
  });
}

// A structure set becomes a label map on the grid of --like.
Stack load_contours(const ConvertArguments& arguments, std::optional<ResampleOptions> resampling) {
  const std::optional<InputChoice> like = arguments.resample.like_choice(arguments.input);
  if (!like) throw UsageError("contours have no voxels; give their scan with --like");
  resampling.value().like = load_like(*like, arguments);
  const LabelResult contours = load_labels(arguments.input.name, {.scan = resampling->like});
  for (const std::string& warning : contours.warnings) warn(warning);
  if (contours.maps.size() > 1)
    warn("structures overlap, and a voxel has one label: mostly that of the smaller structure");
  if (resampling->interpolation == Interpolation::automatic) resampling->interpolation = Interpolation::nearest;
  return resample(flattened(contours.maps), *resampling).stack;
}

// Loads one frame at a time, so that only the results add up in memory.
std::vector<Stack> load_resampled(const Input& input, const std::vector<int>& numbers, ResampleOptions options) {
  options.max_bytes = std::max<std::uint64_t>(1, usable_memory_bytes() / 2 / numbers.size());
  std::vector<Stack> frames;
  for (const int number : numbers) {
    const ResampleResult result = resample(input.load(number), options);
    frames.push_back(result.stack);
    if (frames.size() > 1) continue;
    for (const std::string& warning : result.warnings) warn(warning);
    // A file has one grid, even if the frames lie in different places.
    options.like = result.stack;
    options.spacing_mm.reset();
    options.extent.reset();
    options.orientation.clear();
  }
  return frames;
}

ConvertedFrames chosen_frames(const InputChoice& choice) {
  return choice.frame ? ConvertedFrames::one : choice.time ? ConvertedFrames::one_time : ConvertedFrames::all;
}

SaveOptions save_options(const ConvertArguments& arguments) {
  SaveOptions options{.threads = arguments.threads};
  if (arguments.zarr_version) options.zarr_version = parse_zarr_version(*arguments.zarr_version);
  return options;
}

void write_frames(const ConvertArguments& arguments, const std::vector<Stack>& frames) {
  write_volume(arguments.output, save_options(arguments), frames);
}

void convert_series(const ConvertArguments& arguments, std::optional<ResampleOptions> resampling) {
  const Input opened(arguments.input, arguments.threads);
  const Input input = resampling && resampling->interpolation == Interpolation::labels ? opened.as_labels() : opened;
  check_is_kept("OUT", arguments.output, input);
  input.print_warnings();
  const ConvertedFrames frames = chosen_frames(arguments.input);
  if (resampling) {
    resampling->threads = arguments.threads;
    if (const auto like = arguments.resample.like_choice(arguments.input))
      resampling->like = load_like(*like, arguments);
    return write_frames(arguments,
                        load_resampled(input, frames_to_convert(input.info(), frames, input.frame()), *resampling));
  }
  if (!input.catalog()) return write_frames(arguments, {input.load()});
  write_volume(arguments.output, save_options(arguments), [&](const SaveOptions& options) {
    LoadOptions loading = input.load_options();
    loading.progress = options.progress;
    return convert(input.catalog().value(), arguments.output, {loading, frames, options});
  });
}

}  // namespace

void run_convert(const ConvertArguments& arguments) {
  const std::optional<ResampleOptions> resampling = arguments.resample.options();
  if (arguments.zarr_version) {
    from_flag("--zarr-version", [&] { return parse_zarr_version(*arguments.zarr_version); });
    if (!has_zarr_ending(arguments.output)) warn("--zarr-version has no effect but on a .ome.zarr folder");
  }
  check_volume_output("OUT", arguments.output);
  if (std::error_code ignored; std::filesystem::equivalent(arguments.input.name, arguments.output, ignored)) {
    throw UsageError("OUT is INPUT itself, whose header would be lost; give another name");
  }
  if (is_structure_set(arguments.input.name)) return write_frames(arguments, {load_contours(arguments, resampling)});
  convert_series(arguments, resampling);
}

}  // namespace lamina::cli
