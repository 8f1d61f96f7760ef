#include "stack_state.hpp"

#include <algorithm>

#include "checks.hpp"
#include "lamina/error.hpp"

namespace lamina::detail {
namespace {

StackId new_id() {
  static std::atomic<StackId> last = 0;
  return ++last;
}

}  // namespace

StackState::StackState(std::vector<Slice> slices, bool allocated, VoxelType voxel_type, Size slice_size,
                       const Geometry& geometry, Metadata metadata)
    : id(new_id()), type(voxel_type), size(slice_size) {
  content.slices = std::move(slices);
  content.allocated.assign(content.slices.size(), allocated);
  content.geometry = content.placement.emplace(geometry, extent()).geometry();
  content.metadata = std::move(metadata);
  logs_ = std::make_shared<std::vector<ChangeLog>>(content.slices.size(), ChangeLog(version_));
}

StackState::~StackState() {
  // A condition variable's destructor would wait for a parent's threads.
  if (reset_done_at_ != fork_count()) reset_after_fork();
  for (const auto& entry : destruction_callbacks) {
    if (const auto callback = entry.lock()) (*callback)();
  }
}

std::unique_lock<std::mutex> StackState::lock() {
  std::unique_lock lock = lock_if_consistent();
  if (!lock) {
    throw Unsupported(
        "another thread was using this stack at the moment when the process was forked; make the stack again");
  }
  return lock;
}

std::unique_lock<std::mutex> StackState::lock_if_consistent() noexcept {
  if (const int forks = fork_count(); reset_done_at_ != forks) {
    if (reset_started_at_.exchange(forks) != forks) {
      reset_after_fork();
      reset_done_at_ = forks;
    }
    while (reset_done_at_ != forks) std::this_thread::yield();
  }
  return is_inconsistent_ ? std::unique_lock<std::mutex>() : std::unique_lock(mutex_);
}

// In a forked child, the parent's threads never end their waits or their work.
void StackState::reset_after_fork() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  is_inconsistent_ = is_inconsistent_ || !lock || (editor_ && editor_ != forking_thread());
  std::construct_at(&access_changed_);
  waiting_editors_ = waiting_readers_ = admitted_readers_ = 0;
}

// Worked out on demand, so that appending n slices takes time in proportion to n.
const Placement& StackState::placement() {
  if (!content.placement) content.placement.emplace(content.geometry, extent());
  return *content.placement;
}

std::span<const Slice> StackState::pyramid_slices() {
  const std::lock_guard lock(reading_pyramid_);
  if (!whole_level_) whole_level_ = pyramid->read({0, {{}, extent()}}, 0, {}).snapshot().detached();
  return whole_level_->slices();
}

Version StackState::next_version() {
  if (!editor_) return ++version_;
  edit_changed_ = true;
  return version_ + 1;
}

std::vector<ChangeLog>& StackState::writable_logs() {
  if (logs_shared_ && !readers_.empty()) logs_ = std::make_shared<std::vector<ChangeLog>>(*logs_);
  logs_shared_ = false;
  return *logs_;
}

void StackState::mark(const Box& box) {
  check_box(box, extent());
  if (box.extent.voxel_count() == 0) return;
  std::vector<ChangeLog>& logs = writable_logs();
  const Version version = next_version();
  const Rect rect{box.first.x, box.first.y, box.extent.width, box.extent.height};
  for (int z = box.first.z; z < box.first.z + box.extent.depth; ++z) {
    if (rect.width == size.width && rect.height == size.height) {
      logs[z].record_whole(version);
    } else {
      logs[z].record(rect, version);
    }
  }
}

void StackState::mark_appended() { writable_logs().emplace_back(next_version()); }

void StackState::mark_layout() { content.layout_version = next_version(); }

bool StackState::is_read_by_this_thread() const {
  return std::any_of(readers_.begin(), readers_.end(),
                     [](const LeaseHolder& holder) { return holder.thread == std::this_thread::get_id(); });
}

void StackState::begin_edit(std::unique_lock<std::mutex>& lock) {
  if (editor_ == std::this_thread::get_id() || is_read_by_this_thread()) {
    throw InvalidArgument("this thread already holds a snapshot or an edit of the stack; end it before calling edit()");
  }
  ++waiting_editors_;
  // A forked child has none of the threads that would end its parent's reads.
  const auto is_ours = [](const LeaseHolder& holder) { return holder.forks == fork_count(); };
  access_changed_.wait(lock, [&] {
    return !editor_ && std::none_of(readers_.begin(), readers_.end(), is_ours) && admitted_readers_ == 0;
  });
  --waiting_editors_;
  editor_ = std::this_thread::get_id();
}

void StackState::end_edit() {
  if (edit_changed_) ++version_;
  edit_changed_ = false;
  editor_.reset();
  ++edits_ended_;
  admitted_readers_ = waiting_readers_;
  waiting_readers_ = 0;
  access_changed_.notify_all();
}

void StackState::begin_read(std::unique_lock<std::mutex>& lock) {
  if (editor_ == std::this_thread::get_id()) {
    throw InvalidArgument("this thread holds an edit of the stack; end it before reading, uploading or rendering");
  }
  // A thread that reads already must not queue behind a writer that is waiting for it.
  if (editor_ || (waiting_editors_ > 0 && !is_read_by_this_thread())) {
    ++waiting_readers_;
    access_changed_.wait(lock, [&, ended = edits_ended_] { return edits_ended_ != ended; });
    if (--admitted_readers_ == 0) access_changed_.notify_all();
  }
}

ReadLease::ReadLease(std::shared_ptr<StackState> stack)
    : state(std::move(stack)), holder_{std::this_thread::get_id(), fork_count()} {
  auto lock = state->lock();
  state->begin_read(lock);
  static_cast<void>(state->placement());
  state->readers_.push_back(holder_);
  version = state->version_;
  logs = state->logs_;
  state->logs_shared_ = true;
}

ReadLease::ReadLease(const ReadLease& other)
    : state(other.state), version(other.version), logs(other.logs), holder_{{}, fork_count()} {
  const auto lock = state->lock();
  state->readers_.push_back(holder_);
}

ReadLease::~ReadLease() {
  const auto lock = state->lock_if_consistent();
  if (!lock) return;
  std::vector<LeaseHolder>& readers = state->readers_;
  readers.erase(std::find(readers.begin(), readers.end(), holder_));
  if (state->waiting_editors_ > 0) state->access_changed_.notify_all();
}

}  // namespace lamina::detail
