#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "change_log.hpp"
#include "lamina/detail/device_voxels.hpp"
#include "lamina/detail/forks.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/snapshot.hpp"

namespace lamina::detail {

/// Identifies the thread and the process that hold a `ReadLease`.
struct LeaseHolder {
  std::thread::id thread;  // no thread for a detached lease
  int forks = 0;           // `fork_count()` when the lease was taken

  bool operator==(const LeaseHolder&) const = default;
};

/// The state behind all `Stack` handles of one stack: its content, its change logs and its reader-writer lock.
///
/// `lock()` guards all that is not const. `content` changes only during an edit, when there is no reader, so readers
/// use it with no lock and no copy.
class StackState {
 public:
  struct Content {
    std::vector<Slice> slices;
    std::vector<bool> allocated;  // whether the stack allocated each slice, which makes it writable
    Geometry geometry;            // with unit axes and every position
    std::optional<Placement> placement;
    Metadata metadata;
    Version layout_version = 1;
  };

  StackState(std::vector<Slice> slices, bool allocated, VoxelType voxel_type, Size slice_size, const Geometry& geometry,
             Metadata metadata);
  ~StackState();

  /// Throws `Unsupported` in a forked child, if another thread was changing the stack at the fork.
  [[nodiscard]] std::unique_lock<std::mutex> lock();
  /// As `lock`, for destructors: returns an empty lock instead of throwing.
  [[nodiscard]] std::unique_lock<std::mutex> lock_if_consistent() noexcept;

  // All of these need the lock.
  [[nodiscard]] Extent extent() const { return {size.width, size.height, static_cast<int>(content.slices.size())}; }
  [[nodiscard]] const Placement& placement();
  [[nodiscard]] Version version() const { return version_; }
  void mark(const Box& box);
  void mark_appended();
  void mark_layout();
  void begin_edit(std::unique_lock<std::mutex>& lock);
  void end_edit();

  const StackId id;
  const VoxelType type;
  const Size size;
  Content content;
  std::shared_ptr<DeviceVoxels> device_voxels;  // set once, before the stack is shared
  std::shared_ptr<const Pyramid> pyramid;       // likewise
  std::vector<std::weak_ptr<std::function<void()>>> destruction_callbacks;

  /// The slices of a pyramid's level 0, which the first call reads. Needs no lock.
  [[nodiscard]] std::span<const Slice> pyramid_slices();

 private:
  friend class ReadLease;

  [[nodiscard]] Version next_version();
  [[nodiscard]] std::vector<ChangeLog>& writable_logs();
  [[nodiscard]] bool is_read_by_this_thread() const;
  void begin_read(std::unique_lock<std::mutex>& lock);
  void reset_after_fork() noexcept;

  std::mutex reading_pyramid_;
  std::optional<Snapshot> whole_level_;

  std::mutex mutex_;
  // The fork counts at which `reset_after_fork` last began and ended.
  std::atomic<int> reset_started_at_ = fork_count();
  std::atomic<int> reset_done_at_ = fork_count();
  bool is_inconsistent_ = false;
  Version version_ = 1;
  std::shared_ptr<std::vector<ChangeLog>> logs_;
  bool logs_shared_ = false;  // with a lease, so copy them before writing

  // A phase-fair reader-writer lock, so that neither side starves. A std::shared_mutex would not do, because an upload
  // may release its read lock on another thread.
  std::condition_variable access_changed_;
  std::vector<LeaseHolder> readers_;
  std::optional<std::thread::id> editor_;
  bool edit_changed_ = false;
  int waiting_editors_ = 0;
  int waiting_readers_ = 0;
  int admitted_readers_ = 0;  // readers that waited through the last edit, and go before the next
  std::uint64_t edits_ended_ = 0;
};

/// The read lock behind a `Snapshot`. Also keeps the version and change logs, which can change without an edit.
class ReadLease {
 public:
  /// Waits for any edit in progress. The lease counts as held by this thread.
  explicit ReadLease(std::shared_ptr<StackState> stack);
  /// Another lease on the same version, held by no thread in particular.
  ReadLease(const ReadLease& other);
  ReadLease& operator=(const ReadLease&) = delete;
  ~ReadLease();

  const std::shared_ptr<StackState> state;
  Version version = 0;
  std::shared_ptr<const std::vector<ChangeLog>> logs;

 private:
  LeaseHolder holder_;
};

}  // namespace lamina::detail
