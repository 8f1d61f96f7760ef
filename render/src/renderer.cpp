#include "lamina/renderer.hpp"

#include <atomic>

#include "cpu/cpu_caster.hpp"
#include "cuda/gpu_caster.hpp"
#include "lamina/detail/text.hpp"
#include "resolve.hpp"

namespace lamina {
namespace {

using detail::fork_count;
using detail::text;

// Draws a picture that is too large for one piece of GPU memory in bands, and joins them in host memory.
template <class Caster>
std::shared_ptr<detail::FrameSource> cast_in_bands(Caster& caster, detail::CastPlan& plan,
                                                   const detail::CastOrder& order, Size size) {
  const auto count = static_cast<std::size_t>(size.width) * size.height;
  const int rows = count <= max_device_pixels ? size.height : static_cast<int>(max_device_pixels / 4 / size.width);
  plan.cast.top = 0;
  plan.cast.height = rows;
  if (rows == size.height) return caster.cast(order);
  auto whole = std::make_shared<detail::HostFrame>();
  whole->packed.reserve(count);
  whole->depths_mm.reserve(order.depth ? count : 0);
  for (; plan.cast.top < size.height; plan.cast.top += rows) {
    plan.cast.height = std::min(rows, size.height - plan.cast.top);
    const std::shared_ptr<detail::FrameSource> band = caster.cast(order);
    whole->packed.insert(whole->packed.end(), band->pixels().begin(), band->pixels().end());
    whole->depths_mm.insert(whole->depths_mm.end(), band->depths().begin(), band->depths().end());
    const FrameReport times = band->report();
    if (plan.cast.top == 0) whole->times.upload = times.upload;
    whole->times.prepare_ms += times.prepare_ms;
    whole->times.cast_ms += times.cast_ms;
  }
  return whole;
}

void end_rays_at(std::span<const float> far_depth_mm, const Scene& scene, detail::CastPlan& plan) {
  if (far_depth_mm.empty()) return;
  if (std::ssize(far_depth_mm) != std::int64_t{scene.size.width} * scene.size.height) {
    throw InvalidArgument(text("a picture of ", scene.size.width, " x ", scene.size.height, " cannot take ",
                               far_depth_mm.size(), " far depths; give one for each pixel"));
  }
  if (scene.mode == Mode::cinematic)
    throw Unsupported("cinematic takes no far depths, as its light would pass through your geometry; use composite");
  plan.far_depths_mm = far_depth_mm;
  plan.cast.far_mm = far_depth_mm.data();
}

}  // namespace

struct Renderer::State {
  // Remembered, so that an automatic scene costs nothing while the stack stays as it is.
  struct KnownSummary {
    std::mutex mutex;
    Version version = 0;
    detail::ValueSummary summary;
  };

  explicit State(const RendererOptions& chosen) : options(chosen), backend(chosen.backend), cpu(chosen) {
    if (backend == Backend::automatic || backend == Backend::cuda) open_gpu();
  }

  // In a forked child, the parent's threads may hold any of the locks below, and have left any cache half changed.
  static void destroy(State* state) {
    while (state != nullptr && state->forks != fork_count()) state = state->heir;
    delete state;
  }

  [[nodiscard]] State& for_this_process() {
    if (forks == fork_count()) return *this;
    if (heir == nullptr) {
      auto fresh = std::make_unique<State>(options);
      if (State* none = nullptr; heir.compare_exchange_strong(none, fresh.get())) return *fresh.release();
    }
    return heir.load()->for_this_process();
  }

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

  detail::ValueSummary summary(const detail::Subject& subject) {
    const auto& [stack, snapshot] = subject;
    const std::shared_ptr<KnownSummary> known = summaries.of(stack);
    const std::lock_guard lock(known->mutex);
    if (known->version != snapshot.version()) known->summary = detail::summarize_values(snapshot, options.threads);
    known->version = snapshot.version();
    return known->summary;
  }

  std::shared_ptr<detail::FrameSource> cast(detail::CastPlan& plan, const detail::CastOrder& order, Size size) {
    const auto on = [&](auto& caster, Backend taken, std::string why) {
      std::shared_ptr<detail::FrameSource> source = cast_in_bands(caster, plan, order, size);
      source->facts = {.backend = taken, .reason = std::move(why)};
      return source;
    };
    if (!gpu) return on(cpu, backend, reason);
    return on_gpu_or([&] { return on(*gpu, Backend::cuda, reason); },
                     [&](const Error& error) { return on(cpu, Backend::cpu, error.what()); });
  }

  // Only `automatic` falls back, and only for what the CPU could do better.
  template <class OnGpu, class Otherwise>
  auto on_gpu_or(const OnGpu& on_gpu, const Otherwise& otherwise) const -> decltype(on_gpu()) {
    try {
      return on_gpu();
    } catch (const InvalidArgument&) {
      throw;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (options.backend == Backend::cuda) throw;
      return otherwise(error);
    }
  }

  // Unset for a frame that keeps no paths.
  [[nodiscard]] std::optional<detail::PathHistory> history_of(const Scene& scene,
                                                              const detail::Subjects& subjects) const {
    if (scene.mode != Mode::cinematic || std::int64_t{scene.size.width} * scene.size.height > max_device_pixels)
      return std::nullopt;
    detail::PathHistory history{.scene = scene, .renderer = identity};
    history.scene.cinematic.samples = 1;
    for (int role = 0; role < ray::role_count; ++role) {
      if (subjects[role]) history.stacks[role] = {subjects[role]->snapshot.id(), subjects[role]->snapshot.version()};
    }
    return history;
  }

  const std::shared_ptr<const void> identity = std::make_shared<char>();
  RendererOptions options;
  Backend backend;
  std::string reason = "as asked";
  detail::CpuCaster cpu;
  std::unique_ptr<detail::GpuCaster> gpu;
  detail::StackCache<KnownSummary> summaries;
  const int forks = fork_count();
  std::atomic<State*> heir = nullptr;
};

Renderer::Renderer(const RendererOptions& options) {
  static_cast<void>(parse_backend(to_string(options.backend)));
  if (options.threads < 0) {
    throw InvalidArgument(text("a renderer cannot use ", options.threads, " threads; 0 stands for all cores"));
  }
  state_.reset(new State(options), State::destroy);
}

Backend Renderer::backend() const { return state_->for_this_process().backend; }

const std::string& Renderer::reason() const { return state_->for_this_process().reason; }

std::optional<Device> Renderer::device() const {
  const State& state = state_->for_this_process();
  return state.gpu ? std::optional(state.gpu->device()) : std::nullopt;
}

std::optional<UploadReport> Renderer::upload(const Stack& stack) const {
  State& state = state_->for_this_process();
  if (!state.gpu) return std::nullopt;
  return state.on_gpu_or([&] { return std::optional(state.gpu->upload(stack)); },
                         [](const Error& /*error*/) { return std::nullopt; });
}

Frame Renderer::render(const Stack& stack, const Scene& scene, const FrameOptions& options) const {
  State& state = state_->for_this_process();
  const detail::Subjects subjects = detail::take_snapshots(stack, options.layers);
  const Scene full =
      detail::resolve(scene, subjects, [&](const detail::Subject& subject) { return state.summary(subject); });
  detail::CastPlan plan = detail::make_cast_plan(full, subjects);
  end_rays_at(options.far_depth_mm, full, plan);
  std::optional<detail::PathHistory> history = state.history_of(full, subjects);
  const detail::FrameSource* earlier = options.refine ? options.refine->source_.get() : nullptr;
  const bool refines = earlier != nullptr && history && earlier->history == history && earlier->samples < plan.samples;
  const detail::CastOrder order{subjects, plan, options.depth, options.stop, refines ? earlier : nullptr};
  order.check_not_cancelled();

  const std::shared_ptr<detail::FrameSource> source = state.cast(plan, order, scene.size);
  source->facts.warnings = detail::find_warnings(subjects);
  source->has_depth = options.depth;
  source->history = std::move(history);
  source->samples = plan.samples;
  return {scene.size, source};
}

}  // namespace lamina
