#include "render/render_bench.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>

#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/lamina.hpp"
#include "lamina/png.hpp"
#include "machine.hpp"
#include "render/case_bench.hpp"
#include "render/cinematic_bench.hpp"
#include "render/instruction_set.hpp"
#include "render/psnr.hpp"
#include "render/render_output.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace lamina::bench {
namespace {

using Json = nlohmann::ordered_json;

// One turn about the long axis.
std::vector<Camera> orbit_of(Camera camera, int frames) {
  std::vector<Camera> cameras;
  for (int frame = 0; frame < frames; ++frame) {
    const double angle = 2 * std::numbers::pi * frame / frames;
    camera.direction = {-std::sin(angle), std::cos(angle), 0};
    cameras.push_back(camera);
  }
  return cameras;
}

double time_frame(const Renderer& renderer, const Stack& stack, const Scene& scene) {
  const detail::Stopwatch clock;
  renderer.render(stack, scene).wait();
  return clock.ms();
}

class RenderBench {
 public:
  RenderBench(const Stack& stack, const Renderer& renderer, RenderSettings settings)
      : stack_(stack), renderer_(renderer), settings_(std::move(settings)) {}

  [[nodiscard]] Json measure_scene(const std::string& name) {
    const Scene scene = scene_named(name);
    const double psnr = psnr_to_reference(scene);
    if (psnr < min_psnr_db)
      throw Error(fmt::format("{} is only {:.1f} dB from the reference; please report this", name, psnr));
    save(name, renderer_.render(stack_, scene).pixels());

    const Renderer no_skipping(
        {.backend = renderer_.backend(), .threads = settings_.threads, .skip_empty_space = false});
    const Timing steady = orbit(scene, [&](const Scene& view) { return time_frame(renderer_, stack_, view); });
    const Timing unskipped = orbit(scene, [&](const Scene& view) { return time_frame(no_skipping, stack_, view); });
    const Timing edit = orbit(scene, [&](Scene& view) {
      view.transfer_function.opacity.front().value += 0.01;
      view.window->level += 0.01;
      const double first = time_frame(renderer_, stack_, view);
      return first - time_frame(renderer_, stack_, view);
    });
    const Timing renewed = orbit(scene, [&](const Scene& view) {
      stack_.mark_all_changed();
      return time_frame(renderer_, stack_, view);
    });
    return {{"scene", name},
            {"median_ms", steady.median_ms},
            {"p95_ms", steady.p95_ms},
            {"no_skipping_ms", unskipped.median_ms},
            {"edit_extra_ms", edit.median_ms},
            {"after_new_voxels_ms", renewed.median_ms},
            {"psnr_db", psnr}};
  }

  /// `own` is the row that `measure_scene` gave.
  [[nodiscard]] Json measure_peer(VtkMapper mapper, const Json& own) const {
    const std::string name = own["scene"];
    const Scene scene = scene_named(name);
    const VtkResult vtk =
        draw_with_vtk(stack_, {mapper, scene, orbit_of(scene.camera, settings_.frames.value()), settings_.threads});
    if (!vtk.problem.empty()) return {{"scene", name}, {"peer", to_string(mapper)}, {"problem", vtk.problem}};
    save(fmt::format("{}-{}", name, to_string(mapper)), vtk.pixels);
    const double median_ms = summarize(vtk.orbit_ms).median_ms;
    const std::string note =
        mapper == VtkMapper::cpu
            ? fmt::format("VTK {}'s fixed-point mapper, on {} threads", vtk.version,
                          detail::thread_count(settings_.threads))
            : fmt::format(
                  "VTK {}'s GPU mapper, on {}. A compute card or a software OpenGL runs its shaders far slower "
                  "than a graphics card, and is no fair measure of it",
                  vtk.version, vtk.gl_renderer);
    return {{"scene", name},
            {"peer", to_string(mapper)},
            {"median_ms", median_ms},
            {"ratio", median_ms / own["median_ms"].get<double>()},
            {"after_new_voxels_ms", vtk.after_new_voxels_ms},
            {"after_new_voxels_ratio", vtk.after_new_voxels_ms / own["after_new_voxels_ms"].get<double>()},
            {"psnr_db", psnr_db(vtk.pixels, renderer_.render(stack_, scene).pixels())},
            {"note", note}};
  }

 private:
  [[nodiscard]] Scene scene_named(std::string_view name) const {
    return reference_scene(name, stack_, settings_.size.value());
  }

  // Takes `time(scene)` for each frame of the orbit, after one to warm up.
  Timing orbit(Scene scene, const std::function<double(Scene&)>& time) const {
    time(scene);
    std::vector<double> times;
    for (const Camera& camera : orbit_of(scene.camera, settings_.frames.value())) {
      scene.camera = camera;
      times.push_back(time(scene));
    }
    return summarize(times);
  }

  [[nodiscard]] double psnr_to_reference(Scene scene) const {
    scene.size = {std::max(1, scene.size.width / 8), std::max(1, scene.size.height / 8)};
    scene.camera.direction = {-0.5, 1, -0.2};
    return psnr_db(renderer_.render(stack_, scene).pixels(),
                   Renderer({.backend = Backend::reference}).render(stack_, scene).pixels());
  }

  void save(std::string_view name, std::span<const std::uint8_t> pixels) const {
    if (!settings_.picture_folder) return;
    write_png(std::filesystem::path(*settings_.picture_folder) / fmt::format("{}.png", name), *settings_.size, pixels);
  }

  Stack stack_;
  Renderer renderer_;
  RenderSettings settings_;
};

// Fills in the settings whose defaults depend on the back end.
RenderSettings with_defaults(RenderSettings settings, bool on_gpu) {
  settings.size = settings.size.value_or(on_gpu ? Size{1920, 1080} : Size{512, 512});
  settings.frames = settings.frames.value_or(on_gpu ? 36 : 6);
  if (!settings.peers) settings.peers = std::vector{on_gpu ? VtkMapper::gpu : VtkMapper::cpu};
  settings.poses = settings.poses.value_or(on_gpu ? 256 : 4);
  if (settings.scenes.empty() && settings.cases.empty() && !settings.fused) {
    settings.scenes = {"bone", "haze", "mip"};
    if (on_gpu) settings.scenes.emplace_back("cinematic");
  }
  return settings;
}

}  // namespace

Scene reference_scene(std::string_view name, const Stack& stack, Size size) {
  Scene scene = preset("bone");
  if (name == "haze") scene.transfer_function.opacity = {{-500, 0}, {-100, 0.004}, {150, 0.008}, {500, 0.3}};
  if (name == "mip") scene.mode = Mode::mip;
  if (name == "cinematic") scene.mode = Mode::cinematic;
  scene.size = size;
  const auto corners = stack.placement().corners_mm();
  const double radius = length(corners.back() - corners.front()) / 2;
  scene.camera.distance_mm = radius / std::sin(scene.camera.field_of_view_deg * std::numbers::pi / 360) / 1.5;
  return scene;
}

void run_render_bench(const Stack& scan, const RenderSettings& chosen) {
  if (chosen.avx2) limit_to_avx2();
  const Renderer renderer({.backend = chosen.backend, .threads = chosen.threads});
  const RenderSettings settings = with_defaults(chosen, renderer.backend() == Backend::cuda);
  const Extent extent{scan.extent().width, scan.extent().height, settings.slices};
  const Stack stack = make_stack(scan, {.extent = extent});
  RenderBench bench(stack, renderer, settings);

  Json json = {{"format_version", 1},
               {"machine", cli::machine_summary()},
               {"backend", to_string(renderer.backend())},
               {"avx2", settings.avx2},
               {"size", {extent.width, extent.height, extent.depth}},
               {"picture", {settings.size->width, settings.size->height}},
               {"frames", *settings.frames},
               {"scenes", Json::array()},
               {"peers", Json::array()}};
  for (const std::string& name : settings.scenes) {
    if (name.starts_with("cinematic")) {
      json[name] = measure_cinematic(name, stack, renderer, settings);
      continue;
    }
    const Json own = bench.measure_scene(name);
    json["scenes"].push_back(own);
    for (const VtkMapper mapper : *settings.peers) json["peers"].push_back(bench.measure_peer(mapper, own));
  }
  std::vector<RenderCase> cases = make_cases(settings.cases, stack, *settings.size, *settings.poses);
  if (settings.fused)
    std::ranges::move(make_fusion_cases(scan, *settings.fused, *settings.size), std::back_inserter(cases));
  json["cases"] = measure_cases(cases, settings);
  if (settings.json) {
    fmt::print("{}\n", json.dump(2));
  } else {
    print_render_tables(json);
  }
  check_case_pictures(json["cases"]);
}

}  // namespace lamina::bench
