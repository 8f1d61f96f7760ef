#pragma once

#include <memory>

#include "lamina/device.hpp"
#include "lamina/device_volume.hpp"
#include "lamina/stack.hpp"
#include "lamina/ticket.hpp"

namespace lamina {
namespace detail {
struct UploaderState;
}

struct UploadOptions {
  Strategy strategy = Strategy::automatic;
  /// The most host threads to use; 0 for `usable_cores()`.
  int threads = 0;
  /// Tells `automatic` that other work needs the GPU's cores, so that it prefers the copy engines.
  bool gpu_is_busy = false;
  /// Fills `UploadReport::trace`, which slows an upload a little.
  bool trace = false;
};

/// Sends stacks to one GPU. Cheap to copy, and safe to use from any thread.
///
/// All uploaders of a device share one ring of pinned memory, under 48 MiB whatever the stack, and their uploads run in
/// the order of the calls. With `Strategy::automatic`, an uploader and its copies learn from their own timings, so keep
/// one; to learn, a few of the first uploads of each size, and one in fifty later on, may try a close rival.
class Uploader {
 public:
  /// On the first usable GPU. Throws `DeviceUnavailable`, `OutOfDeviceMemory`, or `InvalidArgument` for bad options.
  explicit Uploader(const UploadOptions& options = {});
  explicit Uploader(const Device& device, const UploadOptions& options = {});

  // With no move operations, a handle is never empty.
  Uploader(const Uploader&) = default;
  Uploader& operator=(const Uploader&) = default;
  ~Uploader() = default;

  [[nodiscard]] const Device& device() const;

  /// Starts sending the parts of `stack` that `volume` does not have yet, and returns without waiting for them.
  ///
  /// Leave the slices alive and unchanged until `Ticket::wait_source_free()` returns; `Stack::edit()` waits for that by
  /// itself. Throws `Unsupported` if the stack is past the GPU's limit or a forced strategy cannot carry it,
  /// `InvalidArgument` if the volume is on another device or a slice is in GPU memory, and `OutOfDeviceMemory` or
  /// another `DeviceError`.
  [[nodiscard]] Ticket upload(const Stack& stack, DeviceVolume& volume) const;
  /// The same, for a snapshot that you also read yourself.
  [[nodiscard]] Ticket upload(const Snapshot& snapshot, DeviceVolume& volume) const;
  /// The same, in the order of your stream: work already queued on it sees the old voxels, and later work the new ones.
  /// The slices must be complete at the call. Blocks while they are staged, as `cudaMemcpyAsync` does.
  [[nodiscard]] Ticket upload(const Stack& stack, DeviceVolume& volume, CudaStream stream) const;

 private:
  std::shared_ptr<detail::UploaderState> state_;
};

}  // namespace lamina
