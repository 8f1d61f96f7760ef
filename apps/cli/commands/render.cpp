// `lamina render`: renders one scan to a picture or a movie, and prints pixel queries and timings.
#include "commands/render.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/explain.hpp"
#include "commands/render_job.hpp"
#include "commands/scan_statistics.hpp"
#include "lamina/cores.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "options/session_inputs.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

void print_picks(const RenderArguments& arguments, const Stack& stack, const Scene& scene, const Layers& layers) {
  for (const std::string& pixel : arguments.picks) {
    print_pick(stack, scene, layers, from_flag("--pick", [&] { return parse_pixel(pixel, scene.size); }));
  }
  for (const std::string& pixel : arguments.explained_pixels) {
    print_explanation(stack, scene, layers,
                      from_flag("--explain-pixel", [&] { return parse_pixel(pixel, scene.size); }));
  }
}

FileSet files_read(const RenderArguments& arguments, const LoadedScan& scan) {
  FileSet files;
  scan.input.add_all_files(files);
  for (const Input& layer : scan.loaded_layers.inputs) layer.add_all_files(files);
  scan.loaded_layers.add_label_files(files);
  for (const std::string& file : arguments.scene_files()) files.add(file);
  return files;
}

// When loading, opening the renderer and rendering ended, counted from the command's start.
struct StageEndTimes {
  double loaded_ms = 0;
  double opened_ms = 0;
  double ended_ms = 0;
};

void print_timings(const RenderArguments& arguments, const RenderSummary& summary, const Stack& stack,
                   const Scene& scene, const StageEndTimes& times) {
  const auto print_time = [](std::string_view stage, double ms, std::string_view remark) {
    fmt::print("{:<9} {:>8.2f} ms{}{}\n", stage, ms, remark.empty() ? "" : "  ", remark);
  };
  const FrameReport& report = summary.report;
  fmt::print("back end  {} ({})\n", to_string(report.backend), report.reason);
  if (report.upload) {
    fmt::print("strategy  {} ({})\n", to_string(report.upload->strategy), report.upload->reason);
  } else {
    fmt::print("strategy  none ({} threads read the slices in place)\n",
               arguments.speed.threads > 0 ? std::min(arguments.speed.threads, usable_cores()) : usable_cores());
  }
  const Extent extent = stack.extent();
  print_time("load", times.loaded_ms,
             fmt::format("{} x {} x {} {}", extent.width, extent.height, extent.depth, to_string(stack.voxel_type())));
  if (report.upload) {
    print_time("open GPU", times.opened_ms - times.loaded_ms, "beyond the load; once for a process");
    const UploadReport& upload = *report.upload;
    print_time("upload", upload.total_ms,
               upload.bytes_in == 0
                   ? "nothing; an earlier picture or panel has sent the scan"
                   : fmt::format("{} as {} on the bus; held back by {}", detail::bytes_text(upload.bytes_in),
                                 detail::bytes_text(upload.bytes_on_wire), upload.bottleneck));
  }
  if (report.slabs > 0)
    fmt::print("slabs     {} (the scan is larger than the GPU's memory; their uploads are part of the render)\n",
               report.slabs);
  if (report.pyramid) {
    fmt::print("level     {} of 0 to {} ({} of chunks were fetched)\n", report.pyramid->level,
               report.pyramid->level_count - 1, detail::bytes_text(shared_chunk_cache().fetched_bytes()));
  }
  print_time("prepare", report.prepare_ms, "the map of empty space");
  print_time("render", report.cast_ms,
             fmt::format("{} x {} {}{}{}", summary.size.width, summary.size.height, to_string(scene.mode),
                         arguments.figure.contact_sheet       ? ", the 3D view only"
                         : arguments.figure.panels.size() > 1 ? ", the last panel only"
                                                              : "",
                         arguments.is_sequence() ? ", all frames" : ""));
  print_time("write", summary.write_ms, detail::printable(arguments.output.value_or("")));
  print_time("total", times.ended_ms, "");
}

}  // namespace

void run_render(const RenderArguments& arguments, const std::shared_ptr<Team>& team) {
  const detail::Stopwatch clock;
  const bool wants_picture = arguments.output || arguments.depth;
  if (!wants_picture && !arguments.stats && arguments.picks.empty() && arguments.explained_pixels.empty())
    throw UsageError("--output is required");
  // MPI ranks other than 0 render their part, but write no file and print nothing.
  const bool is_root = !team || team->rank() == 0;
  std::optional<MessageCapture> silence;
  if (!is_root) silence.emplace();
  const RenderJob job(arguments, team);
  job.check_output_mode();
  const RenderArguments no_files;
  RenderOutput output(is_root ? arguments : no_files);

  std::future<Renderer> renderer_future;
  if (wants_picture) renderer_future = job.open_renderer();
  const detail::PaneContent* saved = job.session_content();
  const LoadedScan scan =
      job.load(open_with_session_defaults(job.input_choice(), saved != nullptr ? &saved->volume : nullptr,
                                          arguments.speed.threads),
               arguments.layers);
  StageEndTimes times{.loaded_ms = clock.ms()};
  const RenderPlan planned = job.plan(scan);
  RenderOutput::check_no_input_is_replaced(arguments, files_read(arguments, scan), planned.picture_count());
  print_picks(arguments, scan.stack, planned.scene, scan.drawn_layers());
  if (arguments.stats) {
    if (const std::size_t channels = scan.volumes.channels.size(); channels > 1)
      note(fmt::format("--stats measures the first of the {} channels that show; --channel picks another", channels));
    const std::vector<std::string> rows = statistics_rows(scan, planned.scene, arguments.speed.threads);
    write_text(*arguments.stats,
               fmt::format("{}\r\n{}{}", statistics_header(), fmt::join(rows, "\r\n"), rows.empty() ? "" : "\r\n"));
  }
  if (!wants_picture) return output.finish(planned.scene);

  const Renderer renderer = renderer_future.get();
  times.opened_ms = clock.ms();
  const RenderSummary summary = job.render(scan, planned, renderer, output);
  times.ended_ms = clock.ms();
  if (const std::optional<LevelReport>& shown = summary.report.pyramid; shown && shown->level > shown->sharp_level) {
    note(fmt::format("drew level {}; the pixels could show level {}, which needs a --cache above {}", shown->level,
                     shown->sharp_level, detail::bytes_text(shared_chunk_cache().bound_bytes())));
  } else if (shown && shown->level > 0 && RenderOutput::writes_values(arguments)) {
    note(fmt::format("the values are those of level {}; --level 0 takes the finest", shown->level));
  }
  if (arguments.timings && is_root) {
    print_timings(arguments, summary, scan.stack, planned.scene, times);
  } else if (arguments.speed.backend == "auto") {
    note(summary.backend_text());
  }
}

}  // namespace lamina::cli
