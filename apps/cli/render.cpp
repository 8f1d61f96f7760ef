#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "commands.hpp"
#include "doubts.hpp"
#include "explain.hpp"
#include "lamina/contact_sheet.hpp"
#include "lamina/cores.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/motion.hpp"
#include "lamina/pinned.hpp"
#include "lamina/presets.hpp"
#include "layers.hpp"
#include "program.hpp"
#include "progress_bar.hpp"
#include "render_output.hpp"
#include "scene_builder.hpp"

namespace lamina::cli {
namespace {

using detail::Stopwatch;

constexpr int turntable_frames = 100;

// What changes from one frame of a movie to the next.
enum class Motion : std::uint8_t { turntable, sweep, time };
constexpr detail::Names<Motion, 3> motions{"kind of movie", {"turntable", "sweep", "time"}};

bool wants_picture(const RenderArguments& arguments) { return arguments.output || arguments.depth; }

std::optional<Motion> motion_of(const RenderArguments& arguments) {
  const bool asks = !arguments.picks.empty() || !arguments.explained_pixels.empty();
  if (!wants_picture(arguments) && !asks) throw UsageError("--output is required");
  if (!arguments.movie) return std::nullopt;
  const Motion motion = from_flag("--movie", [&] { return motions.parse(*arguments.movie); });
  if (motion == Motion::time && arguments.frames) throw UsageError("--frames: a time movie has the frames of its scan");
  return motion;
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

// One for each frame of a movie.
std::vector<Camera> cameras_of(Motion motion, const RenderArguments& arguments, const Input& input, const Stack& stack,
                               const Scene& scene, const Vec3& upright) {
  const Placement placement = stack.placement();
  if (motion == Motion::sweep) return sweep(scene, placement, arguments.frames);
  if (motion == Motion::turntable) {
    return turntable(scene, placement, upright, arguments.frames.value_or(turntable_frames));
  }
  if (input.frame_count() == 1) {
    throw InvalidArgument(fmt::format("--movie time: {} has only one time frame", arguments.input.name));
  }
  return std::vector<Camera>(input.frame_count(), fitted(scene.camera, placement, scene.size));
}

// Draws pictures and hands them to the output, and keeps count of the time.
class Painter {
 public:
  Painter(const RenderArguments& arguments, const Renderer& renderer, Layers layers, RenderOutput& output)
      : arguments_(arguments), renderer_(renderer), layers_(std::move(layers)), output_(output) {}

  // Returns the warnings that no earlier picture gave.
  std::vector<std::string> paint(const Stack& stack, const Scene& scene) {
    if (arguments_.contact_sheet) {
      const ContactSheet sheet = contact_sheet(renderer_, stack, scene, layers_, arguments_.annotations);
      const Stopwatch writing;
      output_.add(sheet.picture.rgba);
      return count(sheet.report, writing);
    }
    const Frame frame = renderer_.render(stack, scene, {.layers = layers_, .depth = arguments_.depth.has_value()});
    const FrameReport report = frame.report();
    const Stopwatch writing;
    is_blank_ = is_blank_.value_or(true) && shows_only_background(frame.pixels(), scene);
    if (arguments_.annotations.any()) {
      Bitmap picture{frame.size(), {frame.pixels().begin(), frame.pixels().end()}};
      annotate(picture, arguments_.annotations, stack, scene, layers_);
      output_.add(picture.rgba);
    } else {
      output_.add(frame.pixels());
    }
    output_.add_depth(frame);
    return count(report, writing);
  }

  // The first picture's, with the times of all.
  [[nodiscard]] const FrameReport& report() const { return report_.value(); }
  [[nodiscard]] bool is_blank() const { return is_blank_.value_or(false); }
  [[nodiscard]] double write_ms() const { return write_ms_; }

 private:
  std::vector<std::string> count(FrameReport report, const Stopwatch& writing) {
    write_ms_ += writing.ms();
    if (!report_) return report_.emplace(std::move(report)).warnings;
    report_->prepare_ms += report.prepare_ms;
    report_->cast_ms += report.cast_ms;
    std::vector<std::string>& known = report_->warnings;
    std::erase_if(report.warnings, [&](const std::string& w) { return std::count(known.begin(), known.end(), w) > 0; });
    known.insert(known.end(), report.warnings.begin(), report.warnings.end());
    return report.warnings;
  }

  const RenderArguments& arguments_;
  Renderer renderer_;
  Layers layers_;
  RenderOutput& output_;
  std::optional<FrameReport> report_;
  std::optional<bool> is_blank_;
  double write_ms_ = 0;
};

void answer_pixels(const RenderArguments& arguments, const Stack& stack, const Scene& scene, const Layers& layers) {
  for (const std::string& pixel : arguments.picks) {
    print_pick(stack, scene, layers, from_flag("--pick", [&] { return parse_pixel(pixel, scene.size); }));
  }
  for (const std::string& pixel : arguments.explained_pixels) {
    print_explanation(stack, scene, layers,
                      from_flag("--explain-pixel", [&] { return parse_pixel(pixel, scene.size); }));
  }
}

// Since the command began.
struct Moments {
  double loaded_ms = 0;
  double opened_ms = 0;
  double ended_ms = 0;
};

void print_timings(const RenderArguments& arguments, const Painter& painter, const Stack& stack, const Scene& scene,
                   const Moments& moments) {
  const auto print_time = [](std::string_view stage, double ms, std::string_view remark) {
    fmt::print("{:<9} {:>8.2f} ms{}{}\n", stage, ms, remark.empty() ? "" : "  ", remark);
  };
  const FrameReport& report = painter.report();
  fmt::print("back end  {} ({})\n", to_string(report.backend), report.reason);
  if (report.upload) {
    fmt::print("strategy  {} ({})\n", to_string(report.upload->strategy), report.upload->reason);
  } else {
    fmt::print("strategy  none ({} threads read the slices in place)\n",
               arguments.threads > 0 ? std::min(arguments.threads, usable_cores()) : usable_cores());
  }
  const Extent extent = stack.extent();
  print_time("load", moments.loaded_ms,
             fmt::format("{} x {} x {} {}", extent.width, extent.height, extent.depth, to_string(stack.voxel_type())));
  if (report.upload) {
    print_time("open GPU", moments.opened_ms - moments.loaded_ms, "beyond the load; once for a process");
    print_time("upload", report.upload->total_ms,
               fmt::format("{} as {} on the bus; held back by {}", detail::bytes_text(report.upload->bytes_in),
                           detail::bytes_text(report.upload->bytes_on_wire), report.upload->bottleneck));
  }
  print_time("prepare", report.prepare_ms, "the map of empty space");
  print_time("render", report.cast_ms,
             fmt::format("{} x {} {}{}{}", scene.size.width, scene.size.height, to_string(scene.mode),
                         arguments.contact_sheet ? ", the 3D view only" : "", arguments.movie ? ", all frames" : ""));
  print_time("write", painter.write_ms(), arguments.output.value_or(""));
  print_time("total", moments.ended_ms, "");
}

}  // namespace

void run_render(const RenderArguments& arguments) {
  const Stopwatch clock;
  const std::optional<Motion> motion = motion_of(arguments);
  const RendererOptions options = renderer_options(arguments);
  const SceneBuilder builder(arguments.scene,
                             {.sweep = motion == Motion::sweep,
                              .contact_sheet = arguments.contact_sheet,
                              .labels = arguments.layers.labels.has_value(),
                              .fused = arguments.layers.fuse.has_value()},
                             arguments.pane);
  RenderOutput output(arguments);

  std::future<Renderer> opening;
  if (wants_picture(arguments)) opening = open_renderer(options);
  const detail::Content* saved = builder.saved_content();
  const Input input = open_as_saved(arguments.input, saved != nullptr ? &saved->volume : nullptr, arguments.threads);
  const Stack stack = input.load();
  input.print_notes();
  const Layers layers = load_layers(arguments.layers, saved, input, stack, arguments.threads);
  Moments moments{.loaded_ms = clock.ms()};

  Scene scene = builder.scene_for(stack);
  const std::vector<Camera> cameras =
      motion ? cameras_of(*motion, arguments, input, stack, scene, builder.upright(stack)) : std::vector{scene.camera};
  // This reads the voxels, which one plain picture leaves to the renderer.
  if (motion || arguments.save_scene || arguments.contact_sheet || !arguments.picks.empty() ||
      !arguments.explained_pixels.empty()) {
    scene.camera = cameras.front();
    if (arguments.contact_sheet && !uses_window(scene.mode)) {
      scene.window = resolved({.mode = Mode::slice, .window = scene.window}, stack).window;
    }
    scene = resolved(scene, stack, layers);
  }
  answer_pixels(arguments, stack, scene, layers);
  if (!wants_picture(arguments)) return output.finish(scene);

  const Renderer renderer = opening.get();
  moments.opened_ms = clock.ms();
  // These two read in place, and loaded slices are pageable.
  const bool registers = renderer.backend() == Backend::cuda &&
                         (options.strategy == Strategy::gather || options.strategy == Strategy::batch);
  const auto register_slices = [&](const Stack& slices, std::vector<Registration>& kept) {
    if (registers) kept.emplace_back(Device::open(), slices);
  };
  std::vector<Registration> registrations;
  for (const std::optional<Stack>& each : {std::optional(stack), layers.mask, layers.labels, layers.fused}) {
    if (each) register_slices(*each, registrations);
  }

  Painter painter(arguments, renderer, layers, output);
  const int count = static_cast<int>(cameras.size());
  output.begin(scene, count);
  ProgressBar progress;
  for (int i = 0; i < count; ++i) {
    progress.show(i, count, "frames drawn");
    const bool other_time = motion == Motion::time && i != input.frame();
    const Stack shown = other_time ? input.load(i) : stack;
    std::vector<Registration> for_this_time;
    if (other_time) register_slices(shown, for_this_time);
    Scene now = scene;
    now.camera = cameras[i];
    for (const std::string& warning : painter.paint(shown, now)) {
      progress.clear();
      warn(warning);
    }
  }
  output.finish(scene);
  progress.clear();
  const std::optional<Vec3>& target = scene.camera.target_mm;
  if (arguments.contact_sheet && target && !stack.placement().voxel_at(*target)) {
    warn("the slices meet outside the scan, which " + reach_of(stack.placement()));
  }
  if (painter.is_blank()) {
    warn(fmt::format("the picture shows only its background; --explain-pixel {},{} says why. The scan {}",
                     scene.size.width / 2, scene.size.height / 2, reach_of(stack.placement())));
  }

  moments.ended_ms = clock.ms();
  if (arguments.timings) {
    print_timings(arguments, painter, stack, scene, moments);
  } else if (options.backend == Backend::automatic) {
    note(fmt::format("back end {} ({})", to_string(painter.report().backend), painter.report().reason));
  }
}

}  // namespace lamina::cli
