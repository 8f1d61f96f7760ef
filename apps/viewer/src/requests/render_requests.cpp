// Handlers that render for the screen: a pane's frame, and a thumbnail.
#include <algorithm>
#include <cmath>
#include <utility>

#include "lamina/bitmap.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/png.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/scene_bounds.hpp"
#include "requests/handlers.hpp"
#include "requests/isolines.hpp"

namespace lamina::viewer {
namespace {

constexpr int max_pane_side = 8192;
constexpr std::int64_t max_scene_pixels = 1 << 27;
constexpr Size thumbnail_size{128, 128};
constexpr std::size_t max_isoline_series = 4;
constexpr std::size_t max_isoline_levels = 32;

Json level_json(const std::optional<LevelReport>& report) {
  if (!report) return {};
  return {{"level", report->level}, {"best_level", report->best_level}, {"sharp_level", report->sharp_level}};
}

Json isolines_json(ServerContext& context, const Request& request, const LoadedContent& loaded, const Scene& scene) {
  Json all = Json::array();
  for (const detail::JsonFields& fields : request.fields.objects("isolines", max_isoline_series)) {
    const std::vector<double> levels = fields.numbers("levels", max_isoline_levels);
    const Stack stack = context.library.load(detail::read_choice(fields.object("series")), request);
    std::vector<Segments> lines(levels.size());
    if (scene.mode == Mode::slice && loaded.stack.extent().depth > 0) {
      const Placement bounds = enclosing_placement(loaded.stack, scene, loaded.drawn_layers());
      const Camera camera = fitted(scene.camera, bounds, scene.size);
      lines =
          trace_isolines(overview_of(stack, max_overview_voxels, request.stop).snapshot(), camera, scene.size, levels);
    }
    // Five digits are finer than any pixel, and a third of the text.
    for (Segments& segments : lines) {
      for (double& share : segments) share = std::round(share * 1e5) / 1e5;
    }
    all.push_back(lines);
  }
  return all;
}

}  // namespace

Scene size_checked_scene(const Request& request, const char* noun, int max_side) {
  Scene scene = scene_from_json(request.fields.object("scene").dump());
  const auto [width, height] = scene.size;
  if (std::max(width, height) > max_side || std::int64_t{width} * height > max_scene_pixels) {
    throw Unsupported(detail::text("a ", noun, " of ", width, " x ", height, " is past the limit of ", max_side,
                                   " pixels a side and ", max_scene_pixels, " in all"));
  }
  return scene;
}

Response render_frame(ServerContext& context, const Request& request, LastCinematicFrame& last_cinematic) {
  const Scene asked = size_checked_scene(request, "pane", max_pane_side);
  const LoadedContent loaded = context.load_content(request);
  const Scene scene = loaded.drawn_scene(asked);
  const Json isolines = isolines_json(context, request, loaded, scene);
  const bool is_cinematic = scene.mode == Mode::cinematic;
  const bool is_moving = request.fields.flag("may_reduce");
  const std::optional<Frame> last = is_cinematic ? last_cinematic.last() : std::nullopt;
  const Frame frame = context.renderer.get().render(
      loaded.stack, scene,
      {.layers = loaded.drawn_layers(),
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
           {"warnings", report.warnings},
           {"isolines", isolines}},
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

}  // namespace lamina::viewer
