// Handlers that render for a file: a figure, and a turntable movie.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <span>

#include "lamina/annotations.hpp"
#include "lamina/motion.hpp"
#include "lamina/movie.hpp"
#include "lamina/png.hpp"
#include "lamina/presets.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr int max_movie_side = 4096;
constexpr int max_movie_frames = 1440;
// More passes would not make the progress bar any smoother.
constexpr int max_passes = 48;
// A picture of fewer rays is drawn at once.
constexpr std::int64_t min_banded_rays = 1 << 21;
constexpr std::int64_t min_cpu_band_rays = 1 << 18;
// The denoiser reads fewer rows than this beyond a pixel.
constexpr int denoiser_margin_rows = 32;

// Draws a large or slow picture in passes, so that it can report progress, and other frames can use the GPU in between.
class PassRenderer {
 public:
  PassRenderer(const Renderer& renderer, const Stack& stack, const Layers& layers, const std::stop_token& stop)
      : renderer_(renderer), stack_(stack), options_{.layers = layers, .stop = stop} {}

  /// `scene` must be `resolved`, so that all bands share its camera and its windows. `report` may be empty.
  [[nodiscard]] Bitmap render(const Scene& scene, const std::function<void(double)>& report) const {
    const int height = scene.size.height;
    const int rows = band_rows(scene, report != nullptr);
    const int margin = scene.mode == Mode::cinematic && rows < height ? denoiser_margin_rows : 0;
    const std::size_t row_bytes = std::size_t{4} * scene.size.width;
    Bitmap picture{scene.size};
    picture.rgba.reserve(row_bytes * height);
    for (int top = 0; top < height; top += rows) {
      const int count = std::min(rows, height - top);
      // The last band may overlap the one before it, as a camera cannot be shifted by very many heights.
      const int first = std::max(0, std::min(top, height - rows) - margin);
      const Scene band = rows < height ? band_of(scene, first, std::min(height, top + rows + margin) - first) : scene;
      const Frame frame = render_samples(band, [&](double share) {
        if (report) report((top + share * count) / height);
      });
      const std::span<const std::uint8_t> pixels = frame.pixels().subspan((top - first) * row_bytes, count * row_bytes);
      picture.rgba.insert(picture.rgba.end(), pixels.begin(), pixels.end());
    }
    return picture;
  }

 private:
  [[nodiscard]] bool has_gpu() const { return renderer_.backend() == Backend::cuda; }

  [[nodiscard]] int band_rows(const Scene& scene, bool has_progress) const {
    const auto [width, height] = scene.size;
    const bool can_shift = !scene.xray_pose && scene.camera.shift_up == 0 && scene.camera.zoom < 1e3;
    // Each band of a pyramid would choose its own level.
    if (!has_progress || !can_shift || stack_.pyramid()) return height;
    // Cinematic reports progress by its samples, so it needs bands only for a frame that is too large to be refined.
    if (scene.mode == Mode::cinematic)
      return std::int64_t{width} * height <= max_device_pixels ? height
                                                               : static_cast<int>(max_device_pixels / 2 / width);
    const std::int64_t rays = std::int64_t{width} * height * scene.supersampling * scene.supersampling;
    const std::int64_t bands =
        rays < min_banded_rays ? 1 : rays / (has_gpu() ? max_device_pixels / 4 : min_cpu_band_rays);
    const int count = static_cast<int>(std::clamp<std::int64_t>(bands, 1, max_passes));
    return (height + count - 1) / count;
  }

  [[nodiscard]] static Scene band_of(const Scene& scene, int top, int rows) {
    Scene band = scene;
    band.size.height = rows;
    band.outline_width_px = outline_width_px(scene);
    band.camera.zoom *= 1.0 * scene.size.height / rows;
    band.camera.shift_up = 0.5 - (scene.size.height / 2.0 - top) / rows;
    return band;
  }

  [[nodiscard]] Frame render_samples(const Scene& scene, const std::function<void(double)>& report) const {
    report(0);
    FrameOptions options = options_;
    const std::int64_t pixels = std::int64_t{scene.size.width} * scene.size.height;
    const int samples = scene.cinematic.samples;
    int per_pass = samples;
    if (scene.mode == Mode::cinematic && pixels <= max_device_pixels) {
      per_pass = static_cast<int>(max_device_pixels / pixels);
      if (!has_gpu()) per_pass = std::min(per_pass, std::max(2, samples / max_passes));
    }
    Scene pass = scene;
    pass.cinematic.denoise = false;
    for (int done = per_pass; done < samples; done += per_pass) {
      pass.cinematic.samples = done;
      options.refine = renderer_.render(stack_, pass, options);
      options.refine->wait();
      report(1.0 * done / samples);
    }
    return renderer_.render(stack_, scene, options);
  }

  Renderer renderer_;
  Stack stack_;
  FrameOptions options_;
};

Annotations annotations_of(const Request& request) {
  return {request.fields.flag("scale_bar"), request.fields.flag("color_bar"), request.fields.flag("orientation")};
}

}  // namespace

Response render_figure(ServerContext& context, const Request& request) {
  const Scene asked = size_checked_scene(request, "figure", max_picture_side);
  const LoadedContent loaded = context.load_content(request);
  const Layers layers = loaded.drawn_layers();
  Scene scene = resolved(loaded.drawn_scene(asked), loaded.stack, layers);
  Bitmap picture =
      PassRenderer(context.renderer.get(), loaded.stack, layers, request.stop).render(scene, request.report);
  // The page draws the overlays' colour bars.
  const std::span<const VolumeLayer> channels = loaded.more_channels();
  scene.volumes.resize(channels.size());
  annotate(picture, annotations_of(request), loaded.stack, scene, {.volumes = {channels.begin(), channels.end()}});
  return {{}, encode_png(scene.size, picture.rgba, context.library.threads())};
}

Response render_movie(ServerContext& context, const Request& request) {
  Scene scene = size_checked_scene(request, "movie", max_movie_side);
  const int count = request.fields.integer("frames", 1, max_movie_frames);
  const LoadedContent loaded = context.load_content(request);
  const Layers layers = loaded.drawn_layers();
  scene = resolved(loaded.drawn_scene(scene), loaded.stack, layers);
  const PassRenderer renderer(context.renderer.get(), loaded.stack, layers, request.stop);
  const MovieFormat format = request.fields.flag("is_gif") ? MovieFormat::gif : MovieFormat::mp4;
  const auto write = [&](const std::filesystem::path& path) {
    MovieWriter movie(path, scene.size, {.format = format, .stop = request.stop});
    int drawn = 0;
    for (const Camera& camera : turntable(scene, loaded.stack.placement(), request.fields.point("axis"), count)) {
      request.report(1.0 * drawn++ / count);
      scene.camera = camera;
      Bitmap picture = renderer.render(scene, {});
      annotate(picture, annotations_of(request), loaded.stack, scene, layers);
      movie.add(picture.rgba);
    }
    movie.finish();
  };
  return {{}, context.drops.written_bytes("", write)};
}

}  // namespace lamina::viewer
