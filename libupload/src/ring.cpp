#include "ring.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

using Clock = std::chrono::steady_clock;

// A slot this size stays in its core's cache until the GPU reads it.
constexpr std::size_t largest_slot = 1 << 20;
// Several times what it takes to fill the bus, and little enough to leave the GPU to a render.
constexpr unsigned blocks_per_launch = 128;

// Spins while a slot is about to come free, and sleeps when the GPU is held up by other work.
void pause_since(Clock::time_point start) {
  if (Clock::now() - start > std::chrono::milliseconds(2)) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  } else {
    std::this_thread::yield();
  }
}

}  // namespace

// Threads that call CUDA at once fight over the driver's lock. So whichever thread finds the GPU unattended launches
// everyone's full slots in one kernel, and the others go straight back to staging.
class Ring::Transfer {
 public:
  Transfer(Ring& ring, const ChunkList& chunks, const RingShape& shape, const Target& target, Lanes& lanes)
      : ring_(ring), chunks_(chunks), shape_(shape), target_(target), lanes_(lanes) {}

  void run() {
    run_team(static_cast<int>(std::min<std::size_t>(shape_.threads, chunks_.size())), [this](int member) {
      try {
        stage(member);
      } catch (...) {
        next_chunk_ = chunks_.size();
        throw;
      }
    });
  }

 private:
  enum class State : std::uint8_t { free, full, in_flight };

  struct alignas(64) Slot {
    std::atomic<State> state = State::free;
    OrderTable table;
    std::size_t launch = 0;
  };

  void stage(int member) {
    for (int turn = 0;; ++turn) {
      const int index = member * shape_.slots_per_thread + turn % shape_.slots_per_thread;
      Slot& slot = slots_[index];
      for (const auto start = Clock::now(); slot.state != State::free; pause_since(start)) {
        if (next_chunk_ >= chunks_.size()) return;
        attend();
      }
      const std::size_t chunk = next_chunk_++;
      if (chunk >= chunks_.size()) return;
      slot.table = chunks_.fill(chunk, ring_.memory_.data() + index * shape_.slot_bytes);
      slot.state = State::full;
      ++full_slots_;
      attend();
    }
  }

  // A thread that finds the place taken can leave: its holder looks at the count again after giving the place up.
  // After an exception the place stays taken, so that nothing more is launched.
  void attend() {
    do {
      if (attended_ || attended_.exchange(true)) return;
      launch_full_slots();
      free_finished_slots();
      attended_ = false;
    } while (full_slots_ > 0);
  }

  [[nodiscard]] int slot_count() const { return shape_.threads * shape_.slots_per_thread; }
  [[nodiscard]] const Event& event_of(std::size_t launch) const { return ring_.events_[launch % most_slots]; }

  void launch_full_slots() {
    CopyKernel kernel{.surface = target_.surface,
                      .voxel_bytes = static_cast<int>(voxel_bytes(target_.type)),
                      .texel_bytes = static_cast<int>(texel_bytes(target_.type))};
    unsigned tables = 0;
    unsigned most_jobs = 0;
    for (int i = 0; i < slot_count() && tables < most_tables; ++i) {
      Slot& slot = slots_[i];
      if (slot.state != State::full) continue;
      slot.state = State::in_flight;
      slot.launch = launched_;
      kernel.tables[tables++] = slot.table;
      most_jobs = std::max(most_jobs, slot.table.count * slot.table.parts);
    }
    if (tables == 0) return;
    full_slots_ -= static_cast<int>(tables);
    CudaStream stream = lanes_.next();
    launch(ring_.gpu_, kernel, std::min(most_jobs, blocks_per_launch / tables), tables, stream);
    // Once every chunk is claimed no slot is needed again.
    if (next_chunk_ < chunks_.size()) event_of(launched_++).record(stream);
  }

  void free_finished_slots() {
    const std::size_t before = finished_;
    while (next_chunk_ < chunks_.size() && finished_ < launched_ && event_of(finished_).is_done()) ++finished_;
    for (int i = 0; finished_ > before && i < slot_count(); ++i) {
      if (slots_[i].state == State::in_flight && slots_[i].launch < finished_) slots_[i].state = State::free;
    }
  }

  Ring& ring_;
  const ChunkList& chunks_;
  const RingShape shape_;
  const Target target_;
  Lanes& lanes_;
  std::array<Slot, most_slots> slots_;
  alignas(64) std::atomic<std::size_t> next_chunk_ = 0;
  alignas(64) std::atomic<bool> attended_ = false;
  std::atomic<int> full_slots_ = 0;
  // Only the attending thread uses these, and the lanes.
  std::size_t launched_ = 0;
  std::size_t finished_ = 0;
};

Ring::Ring(const std::shared_ptr<Gpu>& gpu) : gpu_(*gpu), memory_(gpu, Memory::pinned, capacity_bytes) {
  for (int i = 0; i < most_slots; ++i) events_.emplace_back(gpu);
}

RingShape Ring::shape_for(int threads) {
  threads = std::min(threads, most_threads);
  constexpr int slots_per_thread = 3;
  const std::size_t share = capacity_bytes / (threads * slots_per_thread) / 4096 * 4096;
  return {threads, slots_per_thread, std::min(largest_slot, share)};
}

void Ring::send(const ChunkList& chunks, const RingShape& shape, const Target& target, Lanes& lanes) {
  if (chunks.size() > 0) Transfer(*this, chunks, shape, target, lanes).run();
}

}  // namespace lamina::detail
