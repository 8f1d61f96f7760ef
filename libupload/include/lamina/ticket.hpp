#pragma once

#include <functional>
#include <memory>

#include "lamina/placement.hpp"
#include "lamina/upload_report.hpp"
#include "lamina/volume_sampler.hpp"

namespace lamina {
class Ticket;

namespace detail {
class UploadJob;
/// `ticket.report()` for later, without keeping the ticket's array alive. For a ticket whose source is free.
[[nodiscard]] std::function<UploadReport()> deferred_report(const Ticket& ticket);
}  // namespace detail

/// An upload in progress. It signals two moments: when the slices may be reused, and when the volume can be sampled.
/// What is said here of a volume holds for a `DeviceBuffer` too, but a buffer has no texture, sampler or placement:
/// those members throw `InvalidArgument`.
///
/// Its members are safe to call from any thread. Members that wait throw the upload's `DeviceError` if it failed; the
/// source is then free as well, and the next upload sends the whole stack. A ticket that was moved from throws
/// `InvalidArgument`.
class Ticket {
 public:
  Ticket(Ticket&&) noexcept;
  Ticket& operator=(Ticket&&) noexcept;
  /// Waits until the source is free, so dropping a ticket is safe. The upload goes on.
  ~Ticket();

  /// Returns once Lamina reads the slices no more. You may then rewrite or free them.
  void wait_source_free() const;
  /// Returns once the volume can be sampled.
  void wait() const;
  /// Whether `wait()` would return, or throw, at once.
  [[nodiscard]] bool is_ready() const;

  /// Makes work that is queued on `stream` after this call wait for the volume. Blocks until the slices are staged in
  /// the ring. So it waits for the GPU's earlier uploads, and for the part of this upload that the ring cannot hold.
  void enqueue_wait(CudaStream stream) const;
  /// The event that marks the volume as ready; null for a stack with no slices. Blocks as `enqueue_wait` does. Lamina
  /// owns the event, which is valid while this ticket lives.
  [[nodiscard]] CudaEvent ready_event() const;
  /// Keeps uploads that start after this call, and the volume's destruction, from touching the array until the work now
  /// queued on `stream` is done. Call it after launching kernels that sample the texture.
  void protect_until_done(CudaStream stream) const;

  /// The volume's texture. Never waits. Valid while this ticket lives, and then until the volume's next upload or end.
  [[nodiscard]] VolumeTexture texture() const;
  /// The texture with its geometry and rescale, valid as long as `texture()`. Throws `Unsupported` for colour voxels.
  [[nodiscard]] VolumeSampler sampler() const;
  /// The stack's placement when it was uploaded. Valid while this ticket lives.
  [[nodiscard]] const Placement& placement() const;
  /// What the upload did, and how long it took. Waits as `wait()` does.
  [[nodiscard]] UploadReport report() const;

 private:
  friend class Uploader;
  friend std::function<UploadReport()> detail::deferred_report(const Ticket& ticket);
  explicit Ticket(std::unique_ptr<detail::UploadJob> job);
  [[nodiscard]] detail::UploadJob& job() const;

  std::unique_ptr<detail::UploadJob> job_;
};

}  // namespace lamina
