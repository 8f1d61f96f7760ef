#include "lamina/renderer.hpp"

#include "cpu/cpu_caster.hpp"
#include "cuda/gpu_caster.hpp"
#include "lamina/detail/text.hpp"
#include "resolve.hpp"

namespace lamina {
namespace {

using detail::text;

// Remembered, so that an automatic scene costs nothing while the stack stays as it is.
struct KnownSummary {
  std::mutex mutex;
  Version version = 0;
  detail::ValueSummary summary;
};

}  // namespace

struct Renderer::State {
  explicit State(const RendererOptions& chosen) : options(chosen), backend(chosen.backend), cpu(chosen) {}

  void open_gpu() {
    try {
      const Device device = options.device ? *options.device : Device::open();
      gpu = std::make_unique<detail::GpuCaster>(device, options);
      backend = Backend::cuda;
      reason = device.info().name;
    } catch (const DeviceError& error) {
      if (options.backend == Backend::cuda) throw;
      backend = Backend::cpu;
      // The cause without the remedy, which `survey_gpus` has.
      const std::string_view what = error.what();
      reason = what.substr(0, what.find(';'));
    }
  }

  detail::ValueSummary summary(const Stack& stack, const Snapshot& snapshot) {
    const std::shared_ptr<KnownSummary> known = summaries.of(stack);
    const std::lock_guard lock(known->mutex);
    if (known->version != snapshot.version()) known->summary = detail::summarize_values(snapshot, options.threads);
    known->version = snapshot.version();
    return known->summary;
  }

  RendererOptions options;
  Backend backend;
  std::string reason = "as asked";
  detail::CpuCaster cpu;
  std::unique_ptr<detail::GpuCaster> gpu;
  detail::StackCache<KnownSummary> summaries;
};

Renderer::Renderer(const RendererOptions& options) : state_(std::make_shared<State>(options)) {
  static_cast<void>(parse_backend(to_string(options.backend)));
  if (options.threads < 0) {
    throw InvalidArgument(text("a renderer cannot use ", options.threads, " threads; 0 stands for all cores"));
  }
  if (options.backend == Backend::automatic || options.backend == Backend::cuda) state_->open_gpu();
}

Backend Renderer::backend() const { return state_->backend; }

const std::string& Renderer::reason() const { return state_->reason; }

Frame Renderer::render(const Stack& stack, const Scene& scene) const {
  State& state = *state_;
  const Snapshot snapshot = stack.snapshot();
  const detail::CastPlan plan = detail::make_cast_plan(
      detail::resolve(scene, snapshot, [&] { return state.summary(stack, snapshot); }), snapshot);
  if (!state.gpu) return {scene.size, state.cpu.cast(stack, snapshot, plan), state.backend, state.reason};
  try {
    return {scene.size, state.gpu->cast(stack, snapshot, plan), Backend::cuda, state.reason};
  } catch (const InvalidArgument&) {
    throw;
  } catch (const Error& error) {
    if (state.options.backend == Backend::cuda) throw;
    return {scene.size, state.cpu.cast(stack, snapshot, plan), Backend::cpu, error.what()};
  }
}

}  // namespace lamina
