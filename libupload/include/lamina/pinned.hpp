#pragma once

#include <cstddef>
#include <memory>

#include "lamina/device.hpp"
#include "lamina/stack.hpp"

namespace lamina {

/// Page-locked host memory that the GPU can read in place, for callers who can choose where their slices live. It is
/// not zeroed, and goes back to the `MemoryPool` with the last copy of the pointer: end your own copies from it first.
/// Throws `OutOfDeviceMemory` or another `DeviceError`.
[[nodiscard]] std::shared_ptr<void> allocate_pinned(const Device& device, std::size_t bytes);

/// Makes `Stack::allocate` take one block of such memory.
[[nodiscard]] Storage pinned_storage(const Device& device);

/// Page-locks the slices that a stack has now, for as long as it lives, so that the GPU can read them in place.
///
/// Locking takes far longer than one upload, so it pays for slices that are sent many times. Slices may share pages,
/// repeat, be read-only, or be pinned already. One that cannot be locked, as when someone else has registered a part of
/// its pages, stays pageable, and `Strategy::automatic` stages it.
///
/// It keeps the slices' owners alive. Slices with no owner must stay allocated until it is destroyed. While it lives,
/// CUDA lets nobody else register the pages that hold them.
class Registration {
 public:
  /// Throws `DeviceError` only if the device itself fails.
  Registration(const Device& device, const Stack& stack);
  Registration(Registration&&) noexcept;
  Registration& operator=(Registration&&) noexcept;
  /// Waits for the device's uploads in progress, then unlocks the pages that it locked. Any thread may destroy it.
  ~Registration();

  /// How many slices the GPU can read in place, including those that were pinned before.
  [[nodiscard]] int pinned_slices() const;
  /// How many stay pageable.
  [[nodiscard]] int pageable_slices() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lamina
