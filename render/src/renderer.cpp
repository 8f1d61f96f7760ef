#include "lamina/renderer.hpp"

#include <array>
#include <atomic>

#include "dispatch.hpp"
#include "lamina/detail/text.hpp"
#include "plan/path_plan.hpp"
#include "plan/pyramid_parts.hpp"
#include "scene/resolve.hpp"

namespace lamina {
namespace {

using detail::fork_count;
using detail::text;

}  // namespace

struct Renderer::State {
  // Remembered, so that an automatic scene costs nothing while the stack stays as it is.
  struct CachedSummary {
    std::mutex mutex;
    Version version = 0;
    detail::ValueSummary summary;
  };

  struct CachedTables {
    std::mutex mutex;
    std::shared_ptr<const detail::SliceTables> tables;
  };

  explicit State(const RendererOptions& chosen) : options(chosen), dispatcher(chosen) {}

  // In a forked child, the parent's threads may hold any of the locks below, and have left any cache half changed.
  static void destroy(State* state) {
    while (state != nullptr && state->forks != fork_count()) state = state->child_state;
    delete state;
  }

  [[nodiscard]] State& for_this_process() {
    if (forks == fork_count()) return *this;
    if (child_state == nullptr) {
      auto fresh = std::make_unique<State>(options);
      if (State* none = nullptr; child_state.compare_exchange_strong(none, fresh.get())) return *fresh.release();
    }
    return child_state.load()->for_this_process();
  }

  detail::ValueSummary summary(const detail::InputStack& input, Team* team) {
    const Snapshot& snapshot = input.snapshot;
    // Members may count their versions differently, and must all take part.
    if (team != nullptr) return detail::summarize_values(snapshot, options.threads, team);
    const std::shared_ptr<CachedSummary> known = summaries.of(input.stack);
    const std::lock_guard lock(known->mutex);
    if (known->version != snapshot.version()) known->summary = detail::summarize_values(snapshot, options.threads);
    known->version = snapshot.version();
    return known->summary;
  }

  std::shared_ptr<const detail::SliceTables> tables_of(const detail::InputStack& input) {
    const std::shared_ptr<CachedTables> cached = tables.of(input.stack);
    const std::lock_guard lock(cached->mutex);
    if (!cached->tables || cached->tables->version != input.snapshot.layout_version())
      cached->tables = std::make_shared<const detail::SliceTables>(input.snapshot);
    return cached->tables;
  }

  // Finds the earlier frame that a cinematic one can use, and returns what later ones must know of this one.
  [[nodiscard]] detail::PathRecord link_paths(const Scene& scene, const detail::InputVolumes& inputs,
                                              const detail::FrameStorage* refine, const detail::FrameStorage* previous,
                                              detail::CastPlan& plan, detail::RenderRequest& request) const {
    detail::ContentKey content(scene, inputs);
    content.scene.cinematic.samples = 1;
    content.scene.cinematic.denoise = true;
    const auto record_of = [&](const detail::FrameStorage* frame) -> const detail::PathRecord* {
      if (frame == nullptr || !frame->path_record) return nullptr;
      return frame->path_record->renderer == identity && frame->path_record->content == content ? &*frame->path_record
                                                                                                : nullptr;
    };
    const detail::PathRecord* coarse = record_of(refine);
    const detail::PathRecord* last = record_of(previous);
    double samples_with_history = plan.samples;
    ray::Illumination& light = plan.illumination.value();
    if (coarse != nullptr && !coarse->has_history && coarse->camera == scene.camera && coarse->size == scene.size &&
        coarse->samples < plan.samples) {
      request.refined = refine;
    } else if (last != nullptr && last->guide_rays > 0 && plan.denoises()) {
      request.previous = previous;
      samples_with_history += detail::history_decay(plan, *last) * last->samples_with_history;
      // Other paths, or the frames would all have the same noise.
      light.first_path = last->illumination.first_path + last->samples;
    }
    return {std::move(content),
            identity,
            scene.camera,
            scene.size,
            plan.samples,
            plan.guide_rays,
            request.previous != nullptr,
            samples_with_history,
            plan.cast.source,
            light};
  }

  const std::shared_ptr<const void> identity = std::make_shared<char>();
  RendererOptions options;
  detail::Dispatcher dispatcher;
  detail::StackCache<CachedSummary> summaries;
  detail::StackCache<CachedTables> tables;
  detail::StackCache<detail::EditedPart> edited_parts;
  const int forks = fork_count();
  std::atomic<State*> child_state = nullptr;
};

Renderer::Renderer(const RendererOptions& options) {
  static_cast<void>(parse_backend(to_string(options.backend)));
  if (options.threads < 0) {
    throw InvalidArgument(text("a renderer cannot use ", options.threads, " threads; 0 stands for all cores"));
  }
  state_.reset(new State(options), State::destroy);
}

Backend Renderer::backend() const { return state_->for_this_process().dispatcher.backend(); }

const std::string& Renderer::reason() const { return state_->for_this_process().dispatcher.reason(); }

std::optional<Device> Renderer::device() const { return state_->for_this_process().dispatcher.device(); }

const std::shared_ptr<Team>& Renderer::team() const { return state_->options.team; }

std::optional<UploadReport> Renderer::upload(const Stack& stack) const {
  return state_->for_this_process().dispatcher.upload(stack);
}

Frame Renderer::render(const Stack& stack, const Scene& scene, const FrameOptions& options) const {
  State& state = state_->for_this_process();
  detail::InputVolumes inputs = detail::take_snapshots(stack, options.layers, scene);
  // It keeps writers out, also of the voxels of a proxy.
  const Snapshot whole = inputs.front().image.snapshot;
  std::vector<std::string> warnings = detail::find_warnings(scene, inputs);
  Scene full = scene;
  const std::optional<LevelReport> level = detail::read_pyramid_parts(
      full, inputs,
      {state.options.threads, options.stop, options.may_reduce, options.finest_level, &state.edited_parts});
  if (level && level->stride > 1) {
    warnings.push_back(text("even the coarsest level is too large for the cache, so only one voxel in ", level->stride,
                            " is drawn along an axis; crop it, enlarge the cache, or convert it to get more levels"));
  }
  full = detail::resolve(full, inputs, [&](const detail::InputStack& input) {
    return state.summary(input, input.stack.id() == stack.id() ? state.options.team.get() : nullptr);
  });
  const bool is_cinematic = scene.mode == Mode::cinematic;
  const bool may_reduce = is_cinematic || (options.may_reduce && scene.mode != Mode::slice);
  const auto proxy = may_reduce ? state.dispatcher.proxy(inputs, full) : std::nullopt;
  const int reduction = proxy ? proxy->reduction : 1;
  if (proxy) inputs.front().image = detail::placed(proxy->stack, proxy->stack.snapshot(), scene.transform);
  full.step_mm = full.step_mm.value() * reduction;
  // The members of a team hold the slices that the scene's own step reads.
  if (!state.options.team) full.step_mm = detail::slice_step_mm(full, inputs).value_or(*full.step_mm);

  // Each member of a team draws a part of every output that any member wants.
  std::array wanted{options.depth ? 1.0 : 0.0, options.values ? 1.0 : 0.0};
  if (state.options.team) state.options.team->keep_largest(wanted);
  const bool draws_depth = wanted[0] > 0;
  const bool draws_values = wanted[1] > 0;

  detail::CastPlan plan = detail::make_cast_plan(
      full, inputs,
      {state.options.backend == Backend::reference, draws_depth, draws_values, options.poses, options.far_depth_mm,
       [&](const detail::InputStack& input) { return state.tables_of(input); }});
  detail::RenderRequest request{plan, draws_depth, options.stop};
  const auto storage_of = [](const std::optional<Frame>& frame) { return frame ? frame->source_.get() : nullptr; };
  std::optional<detail::PathRecord> paths;
  if (is_cinematic)
    paths = state.link_paths(full, inputs, storage_of(options.refine), storage_of(options.previous), plan, request);
  request.check_not_cancelled();

  const std::shared_ptr<detail::FrameStorage> source = state.dispatcher.cast(plan, request);
  source->base_report.warnings = std::move(warnings);
  source->base_report.pyramid = level;
  source->base_report.reduction = reduction;
  if (is_cinematic && reduction > 1) {
    source->base_report.warnings.push_back(
        text("the stack is larger than the GPU, and cinematic cannot be split; it shows one voxel in ", reduction,
             " along each axis. A crop box that fits is drawn in full"));
  }
  source->has_depth = options.depth;
  source->value_planes = options.values ? plan.value_planes : 0;
  if (source->path_planes.light != nullptr) source->path_record = std::move(paths);
  return {plan.size, source};
}

}  // namespace lamina
