#include "render/cinematic_bench.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lamina/detail/stopwatch.hpp"
#include "lamina/png.hpp"
#include "render/case_stacks.hpp"
#include "render/psnr.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr double still_psnr_db = 35;
constexpr double orbit_psnr_db = 32;
// So many that their own noise counts for little.
constexpr int converged_samples = 2048;
constexpr double orbit_step_deg = 1;
constexpr int orbit_frames = 12;

class CinematicBench {
 public:
  CinematicBench(std::string name, const Stack& stack, const Renderer& renderer, const RenderSettings& settings)
      : name_(std::move(name)),
        stack_(stack),
        renderer_(renderer),
        picture_folder_(settings.picture_folder),
        scene_(reference_scene("cinematic", stack, settings.size.value())) {
    if (name_.ends_with("mask")) layers_.mask = body_mask(stack);
    if (name_.ends_with("labels")) layers_.labels = organ_labels(stack);
    Scene converged = scene_;
    converged.cinematic = {.samples = converged_samples, .seed = 1, .denoise = false};
    // On a GPU if there is one, whichever back end is timed.
    const Frame frame = Renderer().render(stack, converged, {.layers = layers_});
    converged_.assign(frame.pixels().begin(), frame.pixels().end());
    save("converged", frame);
  }

  [[nodiscard]] Json still(bool denoises) const {
    Scene scene = scene_;
    scene.cinematic = {.samples = 0, .denoise = denoises};
    std::optional<Frame> frame;
    do {
      scene.cinematic.samples += 1 + scene.cinematic.samples / 8;
      frame = renderer_.render(stack_, scene, {.layers = layers_, .refine = frame});
    } while (psnr_of(*frame) < still_psnr_db && scene.cinematic.samples < converged_samples);
    save(denoises ? "still" : "unfiltered", *frame);
    std::vector<double> times(denoises ? 3 : 1);
    for (double& time : times) {
      const detail::Stopwatch clock;
      renderer_.render(stack_, scene, {.layers = layers_}).wait();
      time = clock.ms();
    }
    return row_of(times, scene, *frame);
  }

  /// It ends at the converged picture's camera.
  [[nodiscard]] Json orbit() const {
    Scene scene = scene_;
    for (scene.cinematic.samples = 1;; scene.cinematic.samples += 1 + scene.cinematic.samples / 4) {
      std::optional<Frame> frame;
      std::vector<double> times(orbit_frames);
      for (int i = 0; i < orbit_frames; ++i) {
        scene.camera = scene_.camera;
        scene.camera.orbit(orbit_step_deg * (i + 1 - orbit_frames));
        const detail::Stopwatch clock;
        frame = renderer_.render(stack_, scene, {.layers = layers_, .previous = frame});
        frame->wait();
        times[i] = clock.ms();
      }
      if (psnr_of(frame.value()) < orbit_psnr_db && scene.cinematic.samples < converged_samples) continue;
      save("orbit", *frame);
      return row_of(times, scene, *frame);
    }
  }

 private:
  [[nodiscard]] double psnr_of(const Frame& frame) const { return psnr_db(frame.pixels(), converged_); }

  [[nodiscard]] Json row_of(const std::vector<double>& times, const Scene& scene, const Frame& frame) const {
    return {
        {"median_ms", summarize(times).median_ms}, {"samples", scene.cinematic.samples}, {"psnr_db", psnr_of(frame)}};
  }

  void save(const std::string& kind, const Frame& frame) const {
    if (picture_folder_) write_png(std::filesystem::path(*picture_folder_) / (name_ + "-" + kind + ".png"), frame);
  }

  std::string name_;
  Stack stack_;
  Renderer renderer_;
  std::optional<std::string> picture_folder_;
  Scene scene_;
  Layers layers_;
  std::vector<std::uint8_t> converged_;
};

}  // namespace

Json measure_cinematic(const std::string& name, const Stack& stack, const Renderer& renderer,
                       const RenderSettings& settings) {
  const CinematicBench bench(name, stack, renderer, settings);
  Json row = bench.still(true);
  row.update({{"converged_samples", converged_samples}, {"unfiltered", bench.still(false)}, {"orbit", bench.orbit()}});
  return row;
}

}  // namespace lamina::bench
