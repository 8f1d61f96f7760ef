#include "cuda/gpu_caster.hpp"

#include "cuda/slab_stream.hpp"
#include "plan/path_plan.hpp"

namespace lamina::detail {
namespace {

// Paths in one launch: a tenth of a second or so, after which a display can refresh and a render can be cancelled.
constexpr std::int64_t paths_per_batch = 1 << 25;

bool is_streamed(const RenderRequest& request, const FieldPlan& field) {
  return request.slabs && std::ranges::count(request.slabs->streamed, &field) > 0;
}

// A member of a team has only its share of the main stack on the GPU.
bool is_share(const RenderRequest& request, const FieldPlan& field) {
  return request.slabs && field.input == &request.plan.main();
}

SliceRange resident_slices(const RenderRequest& request, const FieldPlan& field) {
  if (!is_share(request, field)) return {0, field.tables->layout.size.z};
  return slices_read(request.plan, field, request.slabs.value().own);
}

}  // namespace

Snapshot GpuCaster::Resident::share_of(const Snapshot& whole, SliceRange held) {
  if (!share || share->version != whole.version() || share->held != held)
    share = {whole.version(), held, stack_within(whole, held)};
  return share->stack.snapshot();
}

GpuCaster::GpuCaster(const Device& device, const RendererOptions& options)
    : skip_(options.skip_empty_space),
      uploader_(device, {.strategy = options.strategy, .threads = options.threads}),
      queue_(std::make_shared<WorkQueue>(device)),
      scene_(queue_),
      evictor_(queue_->pool->out_of_memory.add(std::bind_front(&StackCache<Resident>::evict_one, &cache_), nullptr,
                                               queue_->pool)) {}

std::shared_ptr<FrameStorage> GpuCaster::cast(const RenderRequest& request) {
  queue_->gpu->check_usable();
  std::vector<StackId> in_use;
  request.plan.for_each_field([&](std::size_t /*volume*/, bool /*is_mask*/, const FieldPlan& field) {
    in_use.push_back(field.input->stack.id());
  });
  const auto attempt = [&] {
    const std::lock_guard lock(mutex_);
    return try_cast(request);
  };
  return queue_->pool->out_of_memory.run(attempt, in_use);
}

UploadReport GpuCaster::upload(const Stack& stack) {
  queue_->gpu->check_usable();
  const Snapshot snapshot = stack.snapshot();
  const auto attempt = [&] {
    const std::lock_guard lock(mutex_);
    return uploader_.upload(snapshot, cache_.of(stack, queue_)->volume);
  };
  return queue_->pool->out_of_memory.run(attempt, std::array{stack.id()}).report();
}

void GpuCaster::trace_paths(const RenderRequest& request, const DeviceFrame& frame) {
  const CastPlan& plan = request.plan;
  const ray::Cast& cast = scene_.cast();
  const ray::Output& output = scene_.output();
  const std::int64_t pixels = std::int64_t{cast.width} * cast.height;
  PathMemory memory{.planes = frame.path_planes, .pixels = output.pixels};
  std::optional<FrameBuffer> scratch;
  if (plan.denoises()) {
    scratch.emplace(*queue_, pixels * sizeof(ray::LightEstimate));
    scratch->set_busy_until(frame.drawn);
    memory.scratch = scratch->data<ray::LightEstimate>();
  }
  if (const auto* earlier = request.if_whole<DeviceFrame>(request.refined)) {
    memory.refined = &earlier->path_record.value();
    queue_->gpu->copy({memory.planes.light, earlier->path_planes.light, bytes_to_refine(plan, *memory.refined)},
                      queue_->stream.get());
    earlier->keep_until(frame.drawn);
  }
  if (const auto* previous = request.if_whole<DeviceFrame>(request.previous)) {
    memory.previous = &previous->path_record.value();
    memory.previous_planes = previous->path_planes;
    previous->keep_until(frame.drawn);
  }
  if (output.depths_mm != nullptr) scene_.launch_rays(depth_cast(cast), {.depths_mm = output.depths_mm});

  // A small picture does not fill the GPU, so its batches are no quicker for being smaller.
  const auto batch_samples = static_cast<int>(
      std::clamp<std::int64_t>(paths_per_batch / pixels / (generality_of(cast) == Generality::plain ? 1 : 4), 1, 64));
  int queued_samples = 0;
  const auto trace = [&](const ray::PathBatch& batch) {
    if (queued_samples >= batch_samples && request.stop.stop_possible()) {
      queue_->stream.drain();
      queued_samples = 0;
    }
    request.check_not_cancelled();
    scene_.launch_paths(batch);
    queued_samples += batch.end - batch.first;
  };
  const auto guide = [&] {
    scene_.launch_rays(guide_cast(plan, cast),
                       {.guides = memory.planes.guides, .guide_depths = memory.planes.guide_depths});
  };
  run_path_passes(
      plan, memory,
      {trace, guide, [&](const ray::PathImagePass& pass) { scene_.launch_image_pass(pass); }, batch_samples});
}

void GpuCaster::launch(const RenderRequest& request, const DeviceFrame& frame) {
  if (request.plan.samples > 0) return trace_paths(request, frame);
  if (request.slabs && !request.slabs->partials.empty()) return cast_resident_partials(*queue_, request, scene_);
  scene_.launch_rays(scene_.cast(), scene_.output());
}

std::shared_ptr<FrameStorage> GpuCaster::try_cast(const RenderRequest& request) {
  struct Upload {
    std::size_t volume;
    bool is_mask;
    const FieldPlan& field;
    SliceRange held;
    std::shared_ptr<Resident> resident;
    Ticket ticket;
  };

  const CastPlan& plan = request.plan;
  CudaStream stream = queue_->stream.get();
  std::deque<Upload> uploads;
  const auto upload = [&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    if (is_streamed(request, field)) return;
    std::shared_ptr<Resident> resident = cache_.of(field.input->stack, queue_);
    const Snapshot& whole = field.input->snapshot;
    const SliceRange held = resident_slices(request, field);
    Ticket ticket =
        uploader_.upload(is_share(request, field) ? resident->share_of(whole, held) : whole, resident->volume);
    uploads.push_back({volume, is_mask, field, held, std::move(resident), std::move(ticket)});
  };
  // A main stack with no slices is uploaded too, for the frame's report.
  upload(0, false, plan.volumes.front().image);
  plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    if (volume > 0 || is_mask) upload(volume, is_mask, field);
  });
  auto frame = std::make_shared<DeviceFrame>(
      queue_, Size{plan.cast.width, plan.cast.height},
      DeviceFrame::Contents{request.depth, plan.value_planes, plan.samples > 0, plan.denoises()});
  const bool skips = skip_ && plan.skips;
  const bool streams = request.slabs && !request.slabs->streamed.empty();
  try {
    scene_.begin(plan, frame->on_device());
    DeviceLight* light = plan.shadow_casters && !request.slabs ? &uploads.front().resident->light : nullptr;
    if (plan.illumination)
      scene_.illuminate(*plan.illumination, light != nullptr ? light->reserve(plan) : nullptr, request.light_cells);
    for (const Upload& each : uploads) {
      each.resident->field.bind(each.field, each.ticket.texture(), each.held, scene_.field(each.volume, each.is_mask));
      each.ticket.enqueue_wait(stream);
    }
    request.check_not_cancelled();
    frame->began.record(stream);
    for (const Upload& each : uploads) {
      ray::Field& field = scene_.field(each.volume, each.is_mask);
      if (skips && each.field.has_voxels()) each.resident->field.bricks_for(field).update(each.field, each.held, field);
    }
    if (streams) {
      frame->prepared.record(stream);
      frame->uploads = [report = stream_slabs(queue_, uploader_, request, skips, scene_)] { return report; };
    } else {
      scene_.publish(plan, skips ? &uploads.front().resident->occupancy : nullptr, uploads.front().held);
      if (light != nullptr) light->update(plan, scene_.cast());
      frame->prepared.record(stream);
      launch(request, *frame);
    }
    for (const Upload& each : uploads) each.ticket.protect_until_done(stream);
    // Last, or the upload after a finished frame could find the array still in use, and allocate a second.
    frame->drawn->record(stream);
  } catch (...) {
    // No event guards the arrays and the frame against what was queued so far.
    queue_->stream.drain();
    throw;
  }
  if (!streams)
    frame->uploads = [report = deferred_report(uploads.front().ticket)] { return FrameReport{.upload = report()}; };
  return frame;
}

}  // namespace lamina::detail
