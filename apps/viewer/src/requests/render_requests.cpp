// Handlers that render: a pane's frame, a thumbnail, an exported figure and a turntable movie.
#include <fstream>

#include "lamina/annotations.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/motion.hpp"
#include "lamina/movie.hpp"
#include "lamina/png.hpp"
#include "lamina/presets.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr int max_pane_side = 8192;
constexpr int max_movie_side = 4096;
constexpr int max_movie_frames = 1440;
constexpr std::int64_t max_figure_pixels = 1 << 27;
constexpr Size thumbnail_size{128, 128};

Scene size_checked_scene(const Request& request, const char* noun, int max_side) {
  Scene scene = scene_from_json(request.fields.object("scene").dump());
  const auto [width, height] = scene.size;
  if (std::max(width, height) > max_side || std::int64_t{width} * height > max_figure_pixels) {
    throw Unsupported(detail::text("a ", noun, " of ", width, " x ", height, " is past the limit of ", max_side,
                                   " pixels a side and ", max_figure_pixels, " in all"));
  }
  return scene;
}

// A GPU renders one frame at a time, so trace cinematic samples in batches, to let other tabs' frames run in between.
Frame render_in_batches(const Renderer& renderer, const LoadedContent& loaded, const Scene& scene,
                        const std::stop_token& stop, const std::function<void(double)>& report) {
  FrameOptions options{.layers = loaded.layers, .stop = stop};
  const std::int64_t pixels = std::int64_t{scene.size.width} * scene.size.height;
  const int samples = scene.cinematic.samples;
  const int batch_samples = scene.mode == Mode::cinematic && pixels <= max_device_pixels
                                ? std::max<int>(1, max_device_pixels / pixels)
                                : samples;
  Scene batch = scene;
  batch.cinematic.denoise = false;
  for (int done = batch_samples; done < samples; done += batch_samples) {
    batch.cinematic.samples = done;
    options.refine = renderer.render(loaded.stack, batch, options);
    options.refine->wait();
    if (report) report(1.0 * done / samples);
  }
  return renderer.render(loaded.stack, scene, options);
}

Bitmap render_annotated(ServerContext& context, const Request& request, const LoadedContent& loaded, const Scene& scene,
                        const std::function<void(double)>& report = {}) {
  const Frame frame = render_in_batches(context.renderer.get(), loaded, scene, request.stop, report);
  Bitmap picture{scene.size, {frame.pixels().begin(), frame.pixels().end()}};
  const Annotations annotations{request.fields.flag("scale_bar"), request.fields.flag("color_bar"),
                                request.fields.flag("orientation")};
  annotate(picture, annotations, loaded.stack, scene, loaded.layers);
  return picture;
}

Json level_json(const std::optional<LevelReport>& report) {
  if (!report) return {};
  return {{"level", report->level}, {"best_level", report->best_level}, {"sharp_level", report->sharp_level}};
}

std::vector<std::byte> read_and_remove(const std::filesystem::path& path) {
  std::vector<std::byte> bytes(file_size(path));
  std::ifstream file(path, std::ios::binary);
  remove(path);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw FileError("cannot read the movie back");
  return bytes;
}

}  // namespace

Response render_frame(ServerContext& context, const Request& request, LastCinematicFrame& last_cinematic) {
  const Scene scene = size_checked_scene(request, "pane", max_pane_side);
  const LoadedContent loaded = context.load_content(request);
  const bool is_cinematic = scene.mode == Mode::cinematic;
  const bool is_moving = request.fields.flag("may_reduce");
  const std::optional<Frame> last = is_cinematic ? last_cinematic.last() : std::nullopt;
  const Frame frame = context.renderer.get().render(
      loaded.stack, scene,
      {.layers = loaded.layers,
       .stop = request.stop,
       .refine = last,
       .may_reduce = is_moving,
       .finest_level = request.fields.has("finest_level") ? request.fields.integer("finest_level", 0, INT32_MAX) : 0,
       .previous = is_moving ? last : std::nullopt});
  if (is_cinematic) last_cinematic.keep(frame);
  const FrameReport report = frame.report();
  const std::span<const std::uint8_t> pixels = frame.pixels();
  const int threads = context.library.threads();
  const detail::Stopwatch encoding;
  std::vector<std::byte> bytes = request.fields.flag("lossless")
                                     ? encode_png(scene.size, pixels, threads)
                                     : detail::encode_quick_jpeg(scene.size, pixels, threads);
  return {{{"backend", to_string(report.backend)},
           {"reason", report.reason},
           {"upload_ms", report.upload && report.upload->bytes_in > 0 ? Json(report.upload->total_ms) : Json()},
           {"render_ms", report.prepare_ms + report.cast_ms},
           {"encode_ms", encoding.ms()},
           {"reduction", report.reduction},
           {"pyramid", level_json(report.pyramid)},
           {"file_warnings", loaded.warnings},
           {"warnings", report.warnings}},
          std::move(bytes)};
}

Response render_thumbnail(ServerContext& context, const Request& request) {
  const Stack stack = context.library.preview(request.fields.string("series"), request);
  Scene scene{.mode = Mode::slice, .size = thumbnail_size};
  if (const std::optional<ChannelInfo> channel = stack.metadata().channel) scene.channel = style_of(*channel);
  scene.camera.look_at_slice(stack.placement(), stack.extent().depth / 2);
  // On the CPU, because one slice is not worth uploading the stack.
  const Frame frame = Renderer({.backend = Backend::cpu, .threads = context.library.threads()})
                          .render(stack, scene, {.stop = request.stop});
  return {{}, encode_png(scene.size, frame.pixels())};
}

Response render_figure(ServerContext& context, const Request& request) {
  const Scene scene = size_checked_scene(request, "figure", max_picture_side);
  return {{},
          encode_png(scene.size,
                     render_annotated(context, request, context.load_content(request), scene, request.report).rgba,
                     context.library.threads())};
}

Response render_movie(ServerContext& context, const Request& request) {
  Scene scene = size_checked_scene(request, "movie", max_movie_side);
  const int count = request.fields.integer("frames", 1, max_movie_frames);
  const LoadedContent loaded = context.load_content(request);
  scene = resolved(scene, loaded.stack, loaded.layers);
  const std::filesystem::path path = context.drops.scratch_file();
  MovieWriter movie(
      path, scene.size,
      {.format = request.fields.flag("is_gif") ? MovieFormat::gif : MovieFormat::mp4, .stop = request.stop});
  int drawn = 0;
  for (const Camera& camera : turntable(scene, loaded.stack.placement(), request.fields.point("axis"), count)) {
    request.report(1.0 * drawn++ / count);
    scene.camera = camera;
    movie.add(render_annotated(context, request, loaded, scene).rgba);
  }
  movie.finish();
  return {{}, read_and_remove(path)};
}

}  // namespace lamina::viewer
