// `lamina convert`: writes a scan in another file format, and on another grid if asked.
#include <algorithm>

#include "commands/commands.hpp"
#include "lamina/cores.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/output_file.hpp"
#include "lamina/save.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

Stack load_like(const InputChoice& choice, const ConvertArguments& arguments) {
  return naming_flag("--like", [&] {
    const Input like(choice, arguments.threads);
    FileSet files;
    like.add_all_files(files);
    check_not_an_input("OUT", arguments.output, files);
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
std::vector<Stack> load_resampled(const Input& input, int count, ResampleOptions options) {
  options.max_bytes = std::max<std::uint64_t>(1, usable_memory_bytes() / 2 / count);
  std::vector<Stack> frames;
  for (int i = 0; i < count; ++i) {
    const ResampleResult result = resample(input.load(input.frame() + i), options);
    frames.push_back(result.stack);
    if (i > 0) continue;
    for (const std::string& warning : result.warnings) warn(warning);
    // A file has one grid, even if the frames lie in different places.
    options.like = result.stack;
    options.spacing_mm.reset();
    options.extent.reset();
    options.orientation.clear();
  }
  return frames;
}

std::vector<Stack> load_frames(const ConvertArguments& arguments, std::optional<ResampleOptions> resampling) {
  const Input opened(arguments.input, arguments.threads);
  const Input input = resampling && resampling->interpolation == Interpolation::labels ? opened.as_labels() : opened;
  FileSet inputs;
  input.add_all_files(inputs);
  check_not_an_input("OUT", arguments.output, inputs);
  input.print_warnings();
  const int count = arguments.input.frame ? 1 : input.frame_count();
  if (resampling) {
    resampling->threads = arguments.threads;
    if (const auto like = arguments.resample.like_choice(arguments.input))
      resampling->like = load_like(*like, arguments);
    return load_resampled(input, count, *resampling);
  }
  std::vector<Stack> frames;
  frames.reserve(count);
  for (int i = 0; i < count; ++i) frames.push_back(input.load(input.frame() + i));
  return frames;
}

}  // namespace

void run_convert(const ConvertArguments& arguments) {
  from_flag("OUT", [&] { check_save_format(arguments.output); });
  const std::optional<ResampleOptions> resampling = arguments.resample.options();
  check_writable(arguments.output);
  if (std::error_code ignored; std::filesystem::equivalent(arguments.input.name, arguments.output, ignored)) {
    throw UsageError("OUT is INPUT itself, whose header would be lost; give another name");
  }
  const std::vector<Stack> frames = is_structure_set(arguments.input.name)
                                        ? std::vector{load_contours(arguments, resampling)}
                                        : load_frames(arguments, resampling);
  ProgressBar bar;
  const std::vector<std::string> changes =
      save(arguments.output, frames, {.threads = arguments.threads, .progress = bar.callback()});
  bar.clear();
  for (const std::string& change : changes) warn(change);
}

}  // namespace lamina::cli
