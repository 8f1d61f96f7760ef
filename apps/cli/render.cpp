#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "commands.hpp"
#include "lamina/cores.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/pinned.hpp"
#include "lamina/png.hpp"
#include "lamina/presets.hpp"
#include "lamina/renderer.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

using detail::Stopwatch;

// Insisting on the ending keeps a slip from overwriting a scan, whose files often have none.
void check_output(const std::filesystem::path& path) {
  check_writable(path);
  if (std::error_code ignored; is_other(status(path, ignored)) || path == "/dev/stdout") return;
  std::string extension = path.extension().string();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  if (extension != ".png") {
    throw UsageError(fmt::format("-o: pictures are written as PNG{}; end the name in .png, or use /dev/stdout",
                                 extension.empty() ? "" : ", not " + extension));
  }
}

void check_scene_output(const std::filesystem::path& path) {
  check_writable(path);
  if (std::error_code ignored; is_regular_file(path, ignored) || !exists(path, ignored)) {
    if (path.extension() != ".json")
      throw UsageError("--save-scene: scenes are written as JSON; end the name in .json");
  }
}

RendererOptions renderer_options(const RenderArguments& arguments) {
  return {.backend = from_flag("--backend", [&] { return parse_backend(arguments.backend); }),
          .strategy = from_flag("--strategy", [&] { return parse_strategy(arguments.strategy); }),
          .threads = arguments.threads};
}

std::future<Renderer> open_renderer(const RendererOptions& options) {
  // Fail before a long load, where that can be known without a context.
  if (options.backend == Backend::cuda && survey_gpus().devices.empty()) static_cast<void>(Device::open());
  return std::async(std::launch::async, [options] { return Renderer(options); });
}

void save_scene(const std::string& path, const Scene& scene) {
  const std::string json = to_json(scene);
  OutputFile file(path);
  file.write(std::as_bytes(std::span(json)));
  file.commit();
}

void print_report(const FrameReport& report, int threads) {
  fmt::print("back end  {} ({})\n", to_string(report.backend), report.reason);
  if (report.upload) {
    fmt::print("strategy  {} ({})\n", to_string(report.upload->strategy), report.upload->reason);
  } else {
    fmt::print("strategy  none ({} threads read the slices in place)\n", threads);
  }
}

void print_time(std::string_view stage, double ms, std::string_view remark) {
  fmt::print("{:<9} {:>8.2f} ms{}{}\n", stage, ms, remark.empty() ? "" : "  ", remark);
}

}  // namespace

void run_render(const RenderArguments& arguments) {
  const Stopwatch clock;
  const RendererOptions options = renderer_options(arguments);
  const SceneBuilder builder(arguments.scene);
  check_output(arguments.output);
  if (arguments.save_scene) check_scene_output(*arguments.save_scene);

  std::future<Renderer> opening = open_renderer(options);
  const Input input(arguments.input, arguments.threads);
  const Stack stack = input.load();
  input.print_notes();
  const double loaded_ms = clock.ms();
  const Renderer renderer = opening.get();
  const double opened_ms = clock.ms();

  // These two read in place, and loaded slices are pageable.
  std::optional<Registration> registration;
  if (renderer.backend() == Backend::cuda &&
      (options.strategy == Strategy::gather || options.strategy == Strategy::batch)) {
    registration.emplace(Device::open(), stack);
  }
  Scene scene = builder.scene_for(stack.metadata());
  if (arguments.save_scene) scene = resolved(scene, stack);
  const Frame frame = renderer.render(stack, scene);
  const FrameReport report = frame.report();
  const Stopwatch writing;
  write_png(arguments.output, frame);
  const double write_ms = writing.ms();
  if (arguments.save_scene) save_scene(*arguments.save_scene, scene);

  if (!arguments.timings) {
    if (options.backend == Backend::automatic)
      note(fmt::format("back end {} ({})", to_string(report.backend), report.reason));
    return;
  }
  const Extent extent = stack.extent();
  print_report(report, arguments.threads > 0 ? std::min(arguments.threads, usable_cores()) : usable_cores());
  print_time("load", loaded_ms,
             fmt::format("{} x {} x {} {}", extent.width, extent.height, extent.depth, to_string(stack.voxel_type())));
  if (report.upload) {
    print_time("open GPU", opened_ms - loaded_ms, "beyond the load; once for a process");
    print_time("upload", report.upload->total_ms,
               fmt::format("{} as {} on the bus; held back by {}", detail::bytes_text(report.upload->bytes_in),
                           detail::bytes_text(report.upload->bytes_on_wire), report.upload->bottleneck));
  }
  print_time("prepare", report.prepare_ms, "the map of empty space");
  print_time("render", report.cast_ms,
             fmt::format("{} x {} {}", scene.size.width, scene.size.height, to_string(scene.mode)));
  print_time("write", write_ms, arguments.output);
  print_time("total", clock.ms(), "");
}

}  // namespace lamina::cli
