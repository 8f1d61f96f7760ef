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
#include "lamina/detail/forks.hpp"
#include "lamina/snapshot.hpp"

namespace lamina::detail {

/// Who holds a lease.
struct Holder {
  std::thread::id thread;  // of no thread for a detached lease
  int forks = 0;           // that had led to this process when it was taken

  bool operator==(const Holder&) const = default;
};

/// What the handles of one stack share.
///
/// `lock()` guards all that is not const. `content` changes only during an edit, when there is no reader, so readers
/// use it with no lock and no copy.
class StackState {
 public:
  struct Content {
    std::vector<Slice> slices;
    std::vector<bool> allocated;  // by the stack, and so writable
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
  /// For destructors: holds nothing where `lock` would throw.
  [[nodiscard]] std::unique_lock<std::mutex> lock_if_whole() noexcept;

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
  std::vector<std::weak_ptr<std::function<void()>>> destruction_callbacks;

 private:
  friend class ReadLease;

  [[nodiscard]] Version next_version();
  [[nodiscard]] std::vector<ChangeLog>& own_logs();
  [[nodiscard]] bool is_read_by_this_thread() const;
  void begin_read(std::unique_lock<std::mutex>& lock);
  void forget_lost_threads() noexcept;

  std::mutex mutex_;
  // The fork counts at which `forget_lost_threads` last began and ended.
  std::atomic<int> claimed_forks_ = fork_count();
  std::atomic<int> known_forks_ = fork_count();
  bool is_torn_ = false;
  Version version_ = 1;
  std::shared_ptr<std::vector<ChangeLog>> logs_;
  bool logs_lent_ = false;  // to a lease that may still live

  // Readers and writers take turns, so that neither starves. A std::shared_mutex would not do: an upload ends its
  // reading on another thread than it began on.
  std::condition_variable turn_;
  std::vector<Holder> readers_;
  std::optional<std::thread::id> editor_;
  bool edit_changed_ = false;
  int waiting_editors_ = 0;
  int waiting_readers_ = 0;
  int admitted_readers_ = 0;  // waited through the last edit, and go before the next
  std::uint64_t edits_ended_ = 0;
};

/// Keeps edits out of a stack, and holds the parts of it that change even without one.
class ReadLease {
 public:
  /// Waits for its turn, and counts as held by this thread.
  explicit ReadLease(std::shared_ptr<StackState> stack);
  /// Another lease on the same version, held by no thread in particular.
  ReadLease(const ReadLease& other);
  ReadLease& operator=(const ReadLease&) = delete;
  ~ReadLease();

  const std::shared_ptr<StackState> state;
  Version version = 0;
  std::shared_ptr<const std::vector<ChangeLog>> logs;

 private:
  Holder holder_;
};

}  // namespace lamina::detail
