#include "commands/picture_renderer.hpp"

#include <algorithm>
#include <utility>

#include "commands/sanity_checks.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {

std::vector<std::string> PictureRenderer::render(const Stack& stack, const Layers& layers, const Scene& scene,
                                                 std::span<const XrayPose> poses) {
  if (figure_) {
    const Drawing drawing = figure_->draw(stack, layers, arguments_.movie ? std::optional(scene.camera) : std::nullopt);
    const detail::Stopwatch writing;
    output_.add(drawing.picture.rgba);
    return accumulate(drawing.report, writing);
  }
  const bool writes_values = RenderOutput::writes_values(arguments_);
  FrameOptions options{
      .layers = layers, .depth = arguments_.depth.has_value(), .values = writes_values, .poses = poses};
  if (has_outlines(scene, layers)) options.layers.set_label_maps({});
  const Frame frame = draw(stack, scene, options);
  FrameReport report = frame.report();
  const detail::Stopwatch writing;
  if (writes_values) {
    output_.add_values(frame);
  } else if (poses.empty()) {
    add_picture(frame.pixels(), stack, layers, scene, report);
  } else {
    const std::size_t picture_bytes = frame.pixels().size() / poses.size();
    Scene posed = scene;
    for (std::size_t i = 0; i < poses.size(); ++i) {
      posed.xray_pose = poses[i];
      add_picture(frame.pixels().subspan(i * picture_bytes, picture_bytes), stack, layers, posed, report);
    }
  }
  output_.add_depth(frame);
  return accumulate(report, writing);
}

void PictureRenderer::add_picture(std::span<const std::uint8_t> rgba, const Stack& stack, const Layers& layers,
                                  const Scene& scene, FrameReport& report) {
  const bool is_outlined = has_outlines(scene, layers);
  is_blank_ = is_blank_.value_or(true) && !is_outlined && shows_only_background(rgba, scene);
  if (!annotations_.any() && !is_outlined) return output_.add(rgba);
  Bitmap picture{scene.size, {rgba.begin(), rgba.end()}};
  if (is_outlined) {
    for (const std::string& warning : draw_outlines(picture, renderer_, stack, scene, layers)) {
      if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
    }
  }
  annotate(picture, annotations_, stack, scene, layers);
  output_.add(picture.rgba);
}

// Path tracing can take minutes on a CPU, so a single picture is refined in passes, under a progress bar.
Frame PictureRenderer::draw(const Stack& stack, const Scene& scene, FrameOptions options) {
  const int samples = scene.cinematic.samples;
  const bool is_slow = scene.mode == Mode::cinematic && !arguments_.movie && renderer_.backend() != Backend::cuda &&
                       std::int64_t{scene.size.width} * scene.size.height <= max_device_pixels;
  ProgressBar progress;
  const int samples_per_pass = std::max(4, samples / 32);
  Scene pass = scene;
  pass.cinematic.denoise = false;
  for (int done = 0; is_slow && done + samples_per_pass < samples; done += samples_per_pass) {
    progress.show(done, samples, "samples");
    pass.cinematic.samples = done + samples_per_pass;
    options.refine = renderer_.render(stack, pass, {.layers = options.layers, .refine = options.refine});
    earlier_passes_ms_ += options.refine->report().prepare_ms + options.refine->report().cast_ms;
  }
  options.previous = previous_;
  Frame frame = renderer_.render(stack, scene, options);
  if (arguments_.movie && scene.mode == Mode::cinematic) previous_ = frame;
  return frame;
}

std::vector<std::string> PictureRenderer::accumulate(FrameReport report, const detail::Stopwatch& writing) {
  write_ms_ += writing.ms();
  report.cast_ms += std::exchange(earlier_passes_ms_, 0);
  if (!report_) return report_.emplace(std::move(report)).warnings;
  report_->prepare_ms += report.prepare_ms;
  report_->cast_ms += report.cast_ms;
  std::vector<std::string>& known = report_->warnings;
  std::erase_if(report.warnings, [&](const std::string& w) { return std::count(known.begin(), known.end(), w) > 0; });
  known.insert(known.end(), report.warnings.begin(), report.warnings.end());
  return report.warnings;
}

}  // namespace lamina::cli
