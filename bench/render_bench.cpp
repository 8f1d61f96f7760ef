#include "render_bench.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>

#include "lamina/detail/stopwatch.hpp"
#include "lamina/lamina.hpp"
#include "lamina/png.hpp"
#include "machine.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace lamina::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr double least_psnr_db = 40;

// Times each frame of one turn about the long axis. `before` changes something first.
Timing orbit(const Renderer& renderer, const Stack& stack, Scene scene, int frames,
             const std::function<void(Scene&)>& before = nullptr) {
  std::vector<double> times;
  for (int frame = -1; frame < frames; ++frame) {
    const double angle = 2 * std::numbers::pi * frame / frames;
    scene.camera.direction = {-std::sin(angle), std::cos(angle), 0};
    if (before) before(scene);
    const detail::Stopwatch clock;
    renderer.render(stack, scene).wait();
    if (frame >= 0) times.push_back(clock.ms());
  }
  return summarize(times);
}

double psnr_to_reference(const Renderer& renderer, const Stack& stack, Scene scene) {
  scene.size = {std::max(1, scene.size.width / 8), std::max(1, scene.size.height / 8)};
  scene.camera.direction = {-0.5, 1, -0.2};
  const Frame fast = renderer.render(stack, scene);
  const Frame plain = Renderer({.backend = Backend::reference}).render(stack, scene);
  double squares = 0;
  for (std::size_t i = 0; i < fast.pixels().size(); ++i) squares += std::pow(fast.pixels()[i] - plain.pixels()[i], 2);
  const double mean = squares / (3.0 * scene.size.width * scene.size.height);
  return std::min(99.0, 10 * std::log10(255 * 255 / mean));
}

Json measure_scene(std::string_view name, Stack& stack, const Renderer& renderer, const RenderSettings& settings) {
  const Scene scene = reference_scene(name, stack, settings.size.value());
  const int frames = settings.frames.value();
  const double psnr = psnr_to_reference(renderer, stack, scene);
  if (psnr < least_psnr_db)
    throw Error(fmt::format("{} is only {:.1f} dB from the reference; please report this", name, psnr));
  if (settings.picture_folder) {
    write_png(std::filesystem::path(*settings.picture_folder) / fmt::format("{}.png", name),
              renderer.render(stack, scene));
  }

  const Timing steady = orbit(renderer, stack, scene, frames);
  const Renderer textbook({.backend = renderer.backend(), .threads = settings.threads, .skip_empty_space = false});
  const auto nudge = [](Scene& edited) {
    edited.transfer_function.opacity.front().value += 0.01;
    edited.window->level += 0.01;
  };
  return {{"scene", name},
          {"median_ms", steady.median_ms},
          {"p95_ms", steady.p95_ms},
          {"no_skipping_ms", orbit(textbook, stack, scene, frames).median_ms},
          {"after_edit_ms", orbit(renderer, stack, scene, frames, nudge).median_ms},
          {"after_new_voxels_ms",
           orbit(renderer, stack, scene, frames, [&](Scene&) { stack.mark_all_changed(); }).median_ms},
          {"psnr_db", psnr}};
}

void print_table(const Json& json) {
  fmt::print("{}\n\n{} back end, {} x {} pixels, {} x {} x {} voxels, {} frames; milliseconds a frame\n",
             json["machine"].get<std::string>(), json["backend"].get<std::string>(), json["picture"][0].get<int>(),
             json["picture"][1].get<int>(), json["size"][0].get<int>(), json["size"][1].get<int>(),
             json["size"][2].get<int>(), json["frames"].get<int>());
  fmt::print("{:<7}{:>9}{:>9}{:>13}{:>15}{:>18}{:>17}\n", "scene", "median", "p95", "no skipping", "after an edit",
             "after new voxels", "dB to reference");
  for (const Json& row : json["scenes"]) {
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    fmt::print("{:<7}{:>9.2f}{:>9.2f}{:>13.2f}{:>15.2f}{:>18.2f}{:>17.1f}\n", row["scene"].get<std::string>(),
               number("median_ms"), number("p95_ms"), number("no_skipping_ms"), number("after_edit_ms"),
               number("after_new_voxels_ms"), number("psnr_db"));
  }
}

}  // namespace

Scene reference_scene(std::string_view name, const Stack& stack, Size size) {
  Scene scene = preset("bone");
  if (name == "haze") scene.transfer_function.opacity = {{-500, 0}, {-100, 0.004}, {150, 0.008}, {500, 0.3}};
  if (name == "mip") scene.mode = Mode::mip;
  scene.size = size;
  const auto corners = stack.placement().corners_mm();
  const double radius = length(corners.back() - corners.front()) / 2;
  scene.camera.distance_mm = radius / std::sin(scene.camera.field_of_view_deg * std::numbers::pi / 360) / 1.5;
  return scene;
}

void run_render_bench(const Stack& scan, const RenderSettings& chosen) {
  const Renderer renderer({.backend = chosen.backend, .threads = chosen.threads});
  const bool on_gpu = renderer.backend() == Backend::cuda;
  RenderSettings settings = chosen;
  settings.size = chosen.size.value_or(on_gpu ? Size{1920, 1080} : Size{512, 512});
  settings.frames = chosen.frames.value_or(on_gpu ? 36 : 6);
  const Extent extent{scan.extent().width, scan.extent().height, settings.slices};
  Stack stack = make_stack(scan, {.extent = extent});

  Json json = {{"format_version", 1},
               {"machine", cli::machine_summary()},
               {"backend", to_string(renderer.backend())},
               {"size", {extent.width, extent.height, extent.depth}},
               {"picture", {settings.size->width, settings.size->height}},
               {"frames", *settings.frames}};
  for (const std::string_view name : {"bone", "haze", "mip"})
    json["scenes"].push_back(measure_scene(name, stack, renderer, settings));
  if (settings.json) {
    fmt::print("{}\n", json.dump(2));
  } else {
    print_table(json);
  }
}

}  // namespace lamina::bench
