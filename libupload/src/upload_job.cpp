#include "upload_job.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "batch.hpp"

namespace lamina::detail {
namespace {

// Staging this much takes about as long as handing the job to another thread and back.
constexpr std::uint64_t largest_inline_upload = 512 << 10;

int count_slices(const std::vector<Region>& regions) {
  int count = 0;
  int last = -1;
  for (const Region& region : regions) count += std::exchange(last, region.z) != region.z ? 1 : 0;
  return count;
}

}  // namespace

std::unique_ptr<UploadJob> UploadJob::start(std::shared_ptr<Engine> engine, const Device& device,
                                            const UploadOptions& options, const Snapshot& snapshot,
                                            std::shared_ptr<VolumeState> volume, const SharedEvent& after) {
  engine->gpu->check_usable();
  std::unique_ptr<UploadJob> job(new UploadJob(std::move(engine), std::move(volume)));
  JobQueue& queue = *job->engine_->queue;
  {
    // Held until the job has its place, so that a volume's uploads run in the order in which they were planned.
    const std::lock_guard lock(job->volume_->mutex);
    job->plan(device, options, snapshot);
    if (after) job->fences_.push_back(after);
    queue.push(*job, snapshot.detached());
    job->queued_ = true;
    job->volume_->commit(job->update_, snapshot);
    if (job->update_.array) ++job->update_.array->live_tickets;
  }
  if (job->report_.bytes_in <= largest_inline_upload && queue.is_next(*job) &&
      (job->update_.is_empty() || job->engine_->is_idle())) {
    queue.wait_submitted(*job);
  }
  queue.start();
  return job;
}

void UploadJob::plan(const Device& device, const UploadOptions& options, const Snapshot& snapshot) {
  const VoxelType type = snapshot.voxel_type();
  update_ = volume_->plan(device, snapshot);
  report_.reason = "nothing changed";
  if (!update_.regions.empty()) {
    sources_ = locate(*engine_->gpu, snapshot, update_.regions);
    const Facts facts = gather_facts(sources_, type, options);
    plan_ = make_plan(facts);
    pinned_count_ =
        std::stable_partition(sources_.begin(), sources_.end(), std::mem_fn(&Source::is_pinned)) - sources_.begin();
    report_ = {.strategy = facts.pinned_bytes > facts.pageable_bytes ? plan_.for_pinned : plan_.for_pageable,
               .reason = plan_.reason,
               .slices = count_slices(update_.regions),
               .bytes_in = facts.pinned_bytes + facts.pageable_bytes,
               .threads = plan_.threads};
  }
  volume_->allocate(update_, device, snapshot);
  texture_ = update_.array ? update_.array->texture(snapshot.extent().depth)
                           : VolumeTexture{.voxel_type = type, .extent = snapshot.extent()};
  if (!update_.is_empty()) fences_ = update_.array->readers();
}

void UploadJob::send() {
  Gpu& gpu = *engine_->gpu;
  Lanes& lanes = engine_->lanes;
  VolumeArray& array = *update_.array;
  engine_->wait_until_idle();
  began_ = std::make_shared<Event>(engine_->gpu, Event::timed);
  for (const SharedEvent& fence : fences_) fence->hold_back(lanes.main());
  if (update_.outgrown) {
    gpu.copy_between_arrays(array.handles.array, update_.outgrown->handles.array,
                            {array.capacity.width, array.capacity.height, update_.outgrown_depth}, lanes.main());
  }
  lanes.fork(*began_);

  const std::span<const Source> pinned = std::span(sources_).first(pinned_count_);
  const RingShape shape = Ring::shape_for(plan_.threads);
  ChunkList chunks(array.type, shape.slot_bytes, shape.threads);
  if (plan_.for_pinned != Strategy::batch) {
    chunks.add(plan_.for_pinned, pinned);
  } else if (!pinned.empty()) {
    gpu.copy_to_array(batch_copies(pinned, array.type), array.handles.array, lanes.next());
  }
  chunks.add(plan_.for_pageable, std::span(sources_).subspan(pinned_count_));
  engine_->ring.send(chunks, shape, {array.handles.surface, array.type}, lanes);

  lanes.join();
  auto ready = std::make_shared<Event>(engine_->gpu, Event::timed);
  ready->record(lanes.main());
  array.set_written(ready);
  engine_->set_busy_until(ready);
  if (update_.outgrown) update_.outgrown->add_reader(ready);
  ready_ = std::move(ready);
}

bool UploadJob::submit() noexcept {
  try {
    if (volume_->failures != update_.failures) {
      throw DeviceError("an earlier upload to this volume failed, and this one built on it; upload again");
    }
    if (!update_.is_empty()) {
      send();
    } else if (update_.array) {
      ready_ = update_.array->written();
    }
    return pinned_count_ > 0 && (plan_.for_pinned == Strategy::gather || plan_.for_pinned == Strategy::batch);
  } catch (...) {
    // What was queued still uses the ring, the arrays and the caller's slices.
    engine_->lanes.drain();
    if (volume_->failures == update_.failures) ++volume_->failures;
    failure_ = std::current_exception();
    return false;
  }
}

bool UploadJob::has_ended() noexcept {
  try {
    return !ready_ || ready_->is_done();
  } catch (const std::exception&) {
    wait_until_ended();
    return true;
  }
}

void UploadJob::wait_until_ended() noexcept { ready_->drain(); }

UploadJob::~UploadJob() {
  if (!queued_ || engine_->gpu->is_inherited()) return;
  engine_->queue->wait_source_free(*this);
  if (update_.array) --update_.array->live_tickets;
}

void UploadJob::wait_source_free() {
  if (!engine_->gpu->is_inherited()) engine_->queue->wait_source_free(*this);
  engine_->gpu->check_usable();
  if (failure_) std::rethrow_exception(failure_);
}

void UploadJob::wait() {
  wait_source_free();
  if (ready_) ready_->wait();
}

bool UploadJob::is_ready() {
  return engine_->gpu->is_inherited() || (engine_->queue->is_submitted(*this) && has_ended());
}

void UploadJob::enqueue_wait(CudaStream stream) {
  if (engine_->gpu->is_inherited()) engine_->gpu->check_usable();
  engine_->queue->wait_submitted(*this);
  if (failure_) std::rethrow_exception(failure_);
  if (ready_) ready_->hold_back(stream);
}

void UploadJob::protect_until_done(CudaStream stream) const {
  if (!update_.array) return;
  auto done = std::make_shared<Event>(engine_->gpu);
  done->record(stream);
  update_.array->add_reader(std::move(done));
}

std::function<UploadReport()> UploadJob::deferred_report() {
  wait_source_free();
  return [planned = report_, began = began_, ready = ready_] {
    UploadReport report = planned;
    if (ready) ready->wait();
    if (began) report.total_ms = ready->ms_since(*began);
    return report;
  };
}

}  // namespace lamina::detail
